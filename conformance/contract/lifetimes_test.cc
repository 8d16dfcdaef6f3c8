// Objects that outlive their parents, and handles that outlive their objects.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

#include "conformance/contract/fixture.h"
#include "conformance/suite.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Lifetimes = Contract;

TEST_F(Lifetimes, ObjectsMayBeDestroyedInAnyOrder) {
  std::array order = {0, 1, 2, 3};
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    DavitBackend backend = nullptr;
    DavitDevice device = nullptr;
    DavitBuffer buffer = nullptr;
    DavitQueue queue = nullptr;
    const DavitDeviceDesc device_desc{.size = sizeof(device_desc), .ordinal = DAVIT_DEFAULT_DEVICE};
    const DavitBufferDesc buffer_desc{.size = sizeof(buffer_desc), .bytes = 64};
    const DavitQueueDesc queue_desc{.size = sizeof(queue_desc)};
    check(api_.backend_open(BackendUnderTest().c_str(), &backend));
    check(api_.device_open(backend, &device_desc, &device));
    check(api_.buffer_create(device, &buffer_desc, &buffer));
    check(api_.queue_create(device, &queue_desc, &queue));
    const std::array<std::function<DavitError*()>, 4> destroy = {
        [&] { return api_.backend_close(backend); }, [&] { return api_.device_close(device); },
        [&] { return api_.buffer_destroy(buffer); }, [&] { return api_.queue_destroy(queue); }};
    for (const int next : order) ASSERT_NO_THROW(check(destroy.at(next)()));
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Lifetimes, DestroyingNullDoesNothing) {
  EXPECT_EQ(api_.backend_close(nullptr), nullptr);
  EXPECT_EQ(api_.device_close(nullptr), nullptr);
  EXPECT_EQ(api_.buffer_destroy(nullptr), nullptr);
  EXPECT_EQ(api_.pipeline_destroy(nullptr), nullptr);
  EXPECT_EQ(api_.queue_destroy(nullptr), nullptr);
}

TEST_F(Lifetimes, BuffersAndQueuesWorkAfterTheirDeviceIsClosed) {
  const Buffer buffer = Upload(Words{1, 2});
  device_ = Device::open(BackendUnderTest());
  queue_.run(CommandList().fill(buffer.range(4), 9U));
  EXPECT_EQ(Download(buffer), (Words{1, 9}));
}

TEST_F(Lifetimes, APipelineOutlivesItsProgramAndItsDevice) {
  Need(DAVIT_CAP_SPIRV);
  const Pipeline affine = device_.create_pipeline(Program::from_source(KernelSource("affine")));
  Reopen({});
  EXPECT_EQ(OutputOf(affine, AffineLaunch(2, 2, 1), {Words{3, 4}}), (Words{7, 9}));
}

TEST_F(Lifetimes, AStaleBufferIsAnErrorEvenOnceItsPlaceIsReused) {
  const BufferRange stale = device_.create_buffer(4);
  const Buffer successor = Upload(Words{1});
  DavitBufferInfo info{.size = sizeof(info)};
  EXPECT_TRUE(Refused(api_.buffer_info(stale.buffer, &info)));
  EXPECT_TRUE(Refused(api_.buffer_destroy(stale.buffer)));
  EXPECT_TRUE(Refused([&] { queue_.write(stale, Words{2}); }));
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().fill(stale, 2U)); }));
  EXPECT_EQ(Download(successor), Words{1});
}

TEST_F(Lifetimes, StaleBackendsDevicesAndQueuesAreErrors) {
  DavitBackend backend = device_.backend().handle();
  DavitDevice device = device_.handle();
  const Ticket ticket = queue_.submit(CommandList());
  Reopen({});
  uint32_t count = 0;
  EXPECT_TRUE(Refused(api_.device_count(backend, &count)));
  EXPECT_TRUE(Refused(api_.backend_close(backend)));
  EXPECT_TRUE(Refused(api_.device_counters(device, nullptr, 0, &count)));
  EXPECT_TRUE(Refused(api_.device_close(device)));
  EXPECT_TRUE(Refused(api_.queue_destroy(ticket.queue)));
  EXPECT_TRUE(Refused([&] { ticket.wait(); }));
  EXPECT_TRUE(Refused([&] { queue_.submit(CommandList(), {ticket}); }));
}

TEST_F(Lifetimes, AStalePipelineIsAnErrorEvenBesideItsTwin) {
  const Pipeline twin = Build("step");
  const Buffer state = Upload(Words{1});
  CommandList commands;
  commands.dispatch(Build("step"), StepLaunch(1, 1), {state});
  EXPECT_TRUE(Refused([&] { queue_.run(commands); }));
  EXPECT_TRUE(Refused(api_.pipeline_destroy(commands.raw()[0].pipeline)));
  queue_.run(CommandList().dispatch(twin, StepLaunch(1, 1), {state}));
  EXPECT_EQ(Download(state), Words{4});
}

TEST_F(Lifetimes, AHandleOfAnotherKindOrOfNothingIsAnError) {
  const Buffer buffer = Upload(Words{1});
  int unrelated = 0;
  EXPECT_TRUE(Refused(api_.queue_destroy(reinterpret_cast<DavitQueue>(buffer.handle()))));
  EXPECT_TRUE(Refused(api_.buffer_destroy(reinterpret_cast<DavitBuffer>(&unrelated))));
  EXPECT_EQ(Download(buffer), Words{1});
}

TEST_F(Lifetimes, BuffersAndTicketsOfAnotherDeviceAreErrors) {
  // Not even peers reach a device of another backend handle.
  const Device other = Device::open(BackendUnderTest());
  const Buffer foreign = other.create_buffer(4);
  const Queue foreign_queue = other.create_queue();
  const Buffer own = Upload(Words{1});
  EXPECT_TRUE(Refused([&] { queue_.write(foreign, Words{2}); }));
  EXPECT_TRUE(Refused([&] { Download(foreign); }));
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().copy(foreign, own)); }));
  EXPECT_TRUE(
      Refused([&] { queue_.submit(CommandList(), {foreign_queue.submit(CommandList())}); }));
}

TEST_F(Lifetimes, APipelineOfAnotherDeviceIsAnError) {
  const Pipeline own = Build("step");
  const Pipeline foreign = Device::open(device_.backend()).create_pipeline(KernelNamed("step"));
  const Buffer state = Upload(Words{1});
  const Words input = {1};
  EXPECT_TRUE(
      Refused([&] { queue_.run(CommandList().dispatch(foreign, StepLaunch(1, 1), {state})); }));
  EXPECT_TRUE(Refused([&] {
    dispatch({{&own, StepLaunch(1, 1), {input}}, {&foreign, StepLaunch(1, 1), {input}}});
  }));
}

TEST_F(Lifetimes, SubmittedWorkKeepsItsBuffersFromBeingReused) {
  const Words words = RandomWords(500'000);
  const Queue other = device_.create_queue();
  const Buffer target = device_.create_buffer(4 * words.size());
  {
    const Buffer source = Upload(words);
    CommandList commands;
    for (int i = 0; i < 8; ++i) commands.copy(source, target);
    queue_.submit(commands);
  }
  const Buffer successor = device_.create_buffer(target.size());
  other.run(CommandList().fill(successor, 0U));
  EXPECT_TRUE(Same(Download(target), words));
}

TEST_F(Lifetimes, SubmittedWorkKeepsItsPipelines) {
  if (device_.has(DAVIT_CAP_PIPELINE_CACHE)) Reopen({.pipeline_cache_entries = 1});
  const Buffer state = Upload(Words{1});
  {
    const Pipeline slow = Build("slow");
    const Pipeline step = Build("step");
    queue_.submit(CommandList()
                      .dispatch(slow, SlowLaunch(), {state})
                      .dispatch(step, StepLaunch(1, 2), {state}));
  }
  const Pipeline evicts_them = Build("sparse");
  EXPECT_EQ(Download(state), Words{(Slow(1) * 3) + 2});
}

TEST_F(Lifetimes, DestroyingAQueueWaitsForItsWork) {
  const Buffer buffer = Upload(Words(1'000'000));
  device_.create_queue().submit(CommandList().fill(buffer, 1U).fill(buffer, 2U).fill(buffer, 3U));
  EXPECT_TRUE(Same(Download(buffer), Words(1'000'000, 3)));
}

TEST_F(Lifetimes, AQueueMayBeDestroyedWhileAnotherWaitsOnIt) {
  const Buffer buffer = Upload(Words(1'000'000));
  {
    const Queue first = device_.create_queue();
    const Ticket filled = first.submit(CommandList().fill(buffer, 6U));
    queue_.submit(CommandList().fill(buffer.range(buffer.size() - 4), 7U), {filled});
  }
  EXPECT_EQ(Download(buffer.range(buffer.size() - 8)), (Words{6, 7}));
}

}  // namespace
}  // namespace davit::conformance
