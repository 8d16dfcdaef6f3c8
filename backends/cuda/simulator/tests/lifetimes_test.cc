// What pending work keeps alive, and what a fault ends.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "backends/cuda/simulator/tests/fixture.h"

namespace davit::cuda::simulator {
namespace {

using Lifetimes = SimulatedDevice;

template <typename T>
void Destroy(T& object) {
  const T ended = std::move(object);
}

TEST_F(Lifetimes, AGraphKeepsItsBuffersAndItsEvictedPipeline) {
  const Device small = Device::open("cuda", {.pipeline_cache_entries = 1});
  const Queue replays = small.create_queue();
  const Buffer result = small.create_buffer(12);
  Buffer source = small.create_buffer(12);
  replays.write(source, Rising(3));
  Pipeline evicted = AddPipeline(small);
  PreparedList list =
      small.prepare(CommandList().dispatch(evicted, Adding(1, 3), {source, result}));
  Destroy(source);
  Destroy(evicted);
  small.create_pipeline(AddProgram(), {.fast_math = true});
  small.trim();
  replays.write(small.create_buffer(12), Words(3, 99));

  replays.submit(list);
  Destroy(list);
  small.trim();
  EXPECT_EQ(replays.read<uint32_t>(result), Rising(3, 1));
  EXPECT_TRUE(Launches().back().from_graph);
}

TEST_F(Lifetimes, AReplayKeepsTheBuffersThatAnUpdateHasReplaced) {
  Buffer source = BufferOf(Rising(3));
  const Buffer result = BufferOf(Words(3));
  const Buffer other = BufferOf(Words(3));
  const Queue writer = device().create_queue();
  PreparedList list =
      device().prepare(CommandList().dispatch(add(), Adding(1, 3), {source, result}));
  Hold(static_cast<CUstream>(queue().stream()));
  queue().submit(list);
  list.set_bindings(0, {other, result});
  Destroy(source);
  writer.write(device().create_buffer(12), Words(3, 99));
  ReleaseAll();
  EXPECT_EQ(queue().read<uint32_t>(result), Rising(3, 1));
}

TEST_F(Lifetimes, ABufferThatAnotherQueueUsesIsReusedOnlyOnceItsWorkHasEnded) {
  Buffer used = BufferOf(Rising(3));
  const Buffer result = BufferOf(Words(3));
  const uint64_t address = used.address();
  const Queue other = device().create_queue();
  Hold(static_cast<CUstream>(other.stream()));
  const Ticket ticket = other.submit(CommandList().copy(used, result));
  Destroy(used);
  const Buffer second = BufferOf(Words(3, 99));
  EXPECT_NE(second.address(), address);
  ReleaseAll();
  ticket.wait();
  EXPECT_EQ(other.read<uint32_t>(result), Rising(3));
  EXPECT_EQ(device().create_buffer(12).address(), address);
}

TEST_F(Lifetimes, ABufferThatAnotherDeviceUsesOutlivesItsOwnDevice) {
  const Buffer result = BufferOf(Words(3));
  {
    const Device peer = Device::open(device().backend(), {.ordinal = 1});
    const Buffer far = peer.create_buffer(12);
    peer.create_queue().write(far, Rising(3));
    Hold(static_cast<CUstream>(queue().stream()));
    queue().submit(CommandList().copy(far, result));
  }
  ReleaseAll();
  EXPECT_EQ(queue().read<uint32_t>(result), Rising(3));
}

TEST_F(Lifetimes, AQueueCopiesBetweenHostMemoryAndAnotherDevice) {
  const Device peer = Device::open(device().backend(), {.ordinal = 1});
  const Buffer far = peer.create_buffer(12);
  const Buffer source = BufferOf(Rising(3), Memory::kHost);
  const Buffer result = BufferOf(Words(3), Memory::kManaged);
  queue().run(CommandList().copy(source, far).copy(far, result));
  EXPECT_EQ(queue().read<uint32_t>(result), Rising(3));
}

TEST_F(Lifetimes, DevicesThatAreNoPeersStillCopyToEachOther) {
  Configure({.peer_access = false});
  const Backend backend = Backend::open("cuda");
  const Device first = Device::open(backend);
  const Device second = Device::open(backend, {.ordinal = 1});
  const Buffer source = first.create_buffer(4);
  const Buffer target = second.create_buffer(4);
  first.create_queue().run(CommandList().fill(source, uint32_t{7}).copy(source, target));
  EXPECT_EQ(second.create_queue().read<uint32_t>(target), Words{7});
}

TEST_F(Lifetimes, ImportedMemoryGoesBackOnlyOnceItsWorkHasEnded) {
  const Buffer lender = device().create_buffer(4);
  const auto owner = std::make_shared<int>();
  Buffer imported = device().import_buffer(lender.address(), 4, Memory::kDevice, owner);
  HoldAll();
  const Ticket ticket = queue().submit(CommandList().fill(imported, uint8_t{1}));
  Destroy(imported);
  EXPECT_FALSE(ticket.wait_for(std::chrono::milliseconds(1)));
  EXPECT_EQ(owner.use_count(), 2);
  ReleaseAll();
  Close();
  EXPECT_EQ(owner.use_count(), 1);
}

class Faults : public SimulatedDevice {
 protected:
  Ticket SubmitWildKernel() const {
    const Pipeline wild = device().create_pipeline(AddProgram(), {.unchecked = true});
    return queue().submit(
        CommandList().dispatch(wild, Adding(1, 1), {BufferRange(), BufferRange()}));
  }
};

TEST_F(Faults, AreStickyAndNameTheKernelThatWasRunning) {
  const Buffer buffer = BufferOf(Words(1));
  const Program finished = Program::from_source(
      "#version 450\nlayout(binding = 0) buffer B { uint word; };\nvoid main() { word = 1u; }",
      "finished.comp");
  queue().run(CommandList().dispatch(device().create_pipeline(finished), {.grid = {1}}, {buffer}));
  const PreparedList list = device().prepare(CommandList().fill(buffer, uint8_t{0}));

  const Ticket ticket = SubmitWildKernel();
  const std::string loss = "cuda: Simulated GPU 0 was lost while running add.comp: ";
  ExpectError(Code::kAborted, loss, [&] { ticket.wait(); });
  ExpectError(Code::kAborted, loss, [&] { queue().submit(CommandList()); });
  ExpectError(Code::kAborted, loss, [&] { queue().submit(list); });
  ExpectError(Code::kAborted, loss, [&] { device().create_buffer(0); });
  ExpectError(Code::kAborted, loss, [&] { device().create_queue(); });
  ExpectError(Code::kAborted, loss, [&] { device().budget(); });
  ExpectError(Code::kAborted, loss, [&] { dispatch_async(add(), Adding(1, 1), {Words(1)}).get(); });
}

TEST_F(Faults, InAGraphNameItsKernel) {
  const Pipeline wild = device().create_pipeline(AddProgram(), {.unchecked = true});
  const PreparedList list =
      device().prepare(CommandList().dispatch(wild, Adding(1, 1), {BufferRange(), BufferRange()}));
  ExpectError(Code::kAborted, "while running add.comp", [&] { queue().run(list); });
}

TEST_F(Faults, LeaveDestructorsQuiet) {
  const Ticket ticket = SubmitWildKernel();
  EXPECT_EQ(ErrorOf([&] { ticket.wait(); }).code(), Code::kAborted);
  testing::internal::CaptureStderr();
  Close();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Faults, ReachEveryCallback) {
  HoldAll();
  auto at_fault = OutcomeOf(SubmitWildKernel());
  auto after_fault = OutcomeOf(queue().submit(CommandList()));
  ReleaseAll();
  for (const std::optional<Error>& failure : {at_fault.get(), after_fault.get()}) {
    EXPECT_THAT(failure ? failure->what() : "success", testing::HasSubstr("add.comp"));
  }
}

TEST_F(Faults, SpareTheOtherDevice) {
  const Pipeline spared = AddPipeline(Device::open(device().backend(), {.ordinal = 1}));
  EXPECT_EQ(ErrorOf([&] { SubmitWildKernel().wait(); }).code(), Code::kAborted);
  const Words input = Rising(3);
  EXPECT_EQ(dispatch(spared, Adding(1, 3), {input})[0].to_vector<uint32_t>(), Rising(3, 1));
}

}  // namespace
}  // namespace davit::cuda::simulator
