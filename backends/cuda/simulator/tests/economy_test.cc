// What work costs in calls to the driver and in memory.

#include <chrono>
#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "backends/cuda/simulator/tests/fixture.h"

namespace davit::cuda::simulator {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

class Economy : public SimulatedDevice {
 protected:
  Ticket SubmitFill(const Buffer& buffer, uint8_t byte = 0) const {
    return queue().submit(CommandList().fill(buffer.range(0, 1), byte));
  }

  // Soon the work makes nothing, 20 times in a row. When the pools reach their peak depends on how
  // threads share the work, and on which paths are tried.
  static void ExpectSteady(const std::function<void()>& work) {
    for (int attempt = 0; attempt < 10; ++attempt) {
      ClearRecords();
      for (int round = 0; round < 20; ++round) work();
      ASSERT_THAT(Violations(), testing::IsEmpty());
      if (AllocatingCalls() == 0) return;
    }
    ADD_FAILURE() << "it keeps allocating: " << testing::PrintToString(CallCounts());
  }
};

TEST_F(Economy, SteadyDispatchesAllocateNothing) {
  for (const uint32_t count : {1 << 10, 1 << 17, 1 << 19}) {
    const Words input(count);
    Words output(count);
    Words other(count);
    const Dispatch item = {&add(), Adding(1, 1), {input}, {output}};
    ExpectSteady([&] { dispatch_into(add(), item.launch, {input}, {output}); });
    ExpectSteady([&] { dispatch_into({item, {&add(), item.launch, {input}, {other}}}); });
  }
}

TEST_F(Economy, SteadyAllocationLeavesTheDriversAllocatorAlone) {
  const auto allocate = [&] {
    for (const Memory memory : {Memory::kDevice, Memory::kHost, Memory::kManaged}) {
      for (const uint64_t bytes : {uint64_t{4}, kMebibyte}) device().create_buffer(bytes, memory);
    }
  };
  ExpectSteady(allocate);
  EXPECT_THAT(CallCounts(), testing::Each(testing::Key(testing::StartsWith("cuCtx"))));
}

TEST_F(Economy, SteadyTransfersAndReplaysAllocateNothing) {
  Words words(kMebibyte);
  const Buffer buffer = BufferOf(words);
  const PreparedList list = device().prepare(CommandList().fill(buffer.range(0, 4), uint8_t{1}));
  ExpectSteady([&] {
    queue().write(buffer, words);
    queue().submit(list);
    queue().read(buffer, words);
  });
}

TEST_F(Economy, AnUpdateChangesTheGraphInPlace) {
  const Buffer first = BufferOf(Rising(3));
  const Buffer second = BufferOf(Words(3));
  CommandList commands;
  for (int pair = 0; pair < 5; ++pair) {
    commands.dispatch(add(), Adding(1, 3), {first, second});
    commands.dispatch(add(), Adding(1, 3), {second, first});
  }
  PreparedList list = device().prepare(commands);
  queue().submit(list);
  const Buffer third = BufferOf(Words(3));
  ClearRecords();
  list.set_launch(0, Adding(11, 3)).set_bindings(9, {second, third});
  queue().run(list);
  EXPECT_EQ(AllocatingCalls(), 0U);
  EXPECT_EQ(CallCount("cuGraphExecKernelNodeSetParams"), 2U);
  EXPECT_EQ(CallCount("cuGraphLaunch"), 1U);
  EXPECT_EQ(CallCount("cuLaunchKernel"), 0U);
  EXPECT_EQ(queue().read<uint32_t>(third), Rising(3, 30));
}

TEST_F(Economy, RoundsAndIndirectGridsAreOneLaunchAndNoWait) {
  const Buffer state = BufferOf(Rising(3));
  const Buffer grid = BufferOf({1, 1, 1});
  LaunchPlan launch = {.parameters = Adding(1, 3).parameters, .fixpoint_iterations = 1000};
  CommandList commands;
  commands.dispatch_indirect(add(), launch, {state, state}, grid);
  launch.grid = {1};
  commands.dispatch(add(), launch, {state, state});
  queue().run(commands);
  ClearRecords();
  queue().submit(commands);
  EXPECT_EQ(Launches().size(), 2U);
  EXPECT_EQ(CallCount("cuStreamSynchronize") + CallCount("cuEventSynchronize"), 0U);
  EXPECT_EQ(queue().read<uint32_t>(state), Rising(3, 4000));
}

TEST_F(Economy, ABatchSpreadsItsMissesOverStreams) {
  const Words input(kMebibyte / 4);
  LaunchPlan launch = Adding(1, 1);
  launch.element_count = input.size();
  dispatch(std::vector<Dispatch>(8, {.pipeline = &add(), .launch = launch, .inputs = {input}}));
  std::set<CUstream> streams;
  for (const Launch& each : Launches()) streams.insert(each.stream);
  EXPECT_GT(streams.size(), 1U);
}

TEST_F(Economy, AHigherPriorityIsALowerNumberToTheDriver) {
  const uint32_t highest = device().info().max_queue_priority;
  const Queue urgent = device().create_queue({.priority = highest});
  int priority = 0;
  HostContext().Do([&] { StreamGetPriority(static_cast<CUstream>(urgent.stream()), &priority); });
  EXPECT_LT(priority, 0);
  EXPECT_EQ(priority, -static_cast<int>(highest));
}

TEST_F(Economy, SubmitAndWaitRecordsNoEventAndALongBurstFew) {
  const Buffer buffer = device().create_buffer(4);
  for (int round = 0; round < 100; ++round) SubmitFill(buffer).wait();
  EXPECT_EQ(CallCount("cuEventRecord"), 0U);
  for (int round = 0; round < 320; ++round) SubmitFill(buffer);
  EXPECT_LE(CallCount("cuEventRecord"), 10U);
}

TEST_F(Economy, AHostThatWaitsForOlderTicketsDoesNotWaitForNewerWork) {
  const Buffer buffer = device().create_buffer(1, Memory::kHost);
  Ticket older = SubmitFill(buffer, 0);
  for (uint8_t byte = 1; byte < 200; ++byte) {
    const Ticket newer = SubmitFill(buffer, byte);
    older.wait();
    ASSERT_EQ(buffer.host<uint8_t>()[0], byte - 1);
    older = newer;
  }
  EXPECT_LE(CallCount("cuEventCreate"), 2U);
}

TEST_F(Economy, AnUnmarkedTicketEndsNoSoonerThanItsWork) {
  const Buffer buffer = device().create_buffer(1, Memory::kHost);
  HoldAll();
  std::vector<Ticket> tickets;
  tickets.reserve(100);
  for (uint8_t byte = 0; byte < 100; ++byte) tickets.push_back(SubmitFill(buffer, byte));
  EXPECT_FALSE(tickets[97].is_complete());
  EXPECT_FALSE(tickets[97].wait_for(std::chrono::microseconds(1)));
  ReleaseAll();
  tickets[97].wait();
  EXPECT_GE(buffer.host<uint8_t>()[0], 97);
}

TEST_F(Economy, ResourcesAreReleasedThoughTheHostNeverWaits) {
  const Buffer small = device().create_buffer(4);
  for (int round = 0; round < 64; ++round) SubmitFill(small);
  const uint64_t allocations = LiveObjects()["device memory"];
  SubmitFill(device().create_buffer(device().info().memory_bytes / 2));  // Too large to keep idle.
  EXPECT_EQ(LiveObjects()["device memory"], allocations + 1);
  for (int round = 0; round <= 64; ++round) {
    SubmitFill(small);
    RunAll();
  }
  EXPECT_EQ(LiveObjects()["device memory"], allocations);
}

class ScarceMemory : public Simulated {
 protected:
  static Device OpenWith(uint64_t bytes) {
    Configure({.memory_bytes = bytes});
    return Device::open("cuda");
  }
};

TEST_F(ScarceMemory, RunningOutTakesBackIdleAndDestroyedBuffers) {
  const Device device = OpenWith(1024 * kMebibyte);
  const Queue queue = device.create_queue();
  device.create_buffer(32 * kMebibyte);
  {
    const Buffer in_use = device.create_buffer(512 * kMebibyte);
    queue.submit(CommandList().fill(in_use.range(0, 4), uint8_t{0}));
  }
  const Buffer all = device.create_buffer(1024 * kMebibyte);
  EXPECT_EQ(UsedBytes(0), all.size());
}

TEST_F(ScarceMemory, RunningOutTrimsThePoolAndTriesJustOnceMore) {
  const Device device = OpenWith(1024 * kMebibyte);
  const Buffer most = device.create_buffer(768 * kMebibyte);
  ClearRecords();
  ExpectError(Code::kResourceExhausted, "536870912 bytes of device memory",
              [&] { device.create_buffer(512 * kMebibyte); });
  EXPECT_EQ(CallCount("cuMemAllocFromPoolAsync"), 2U);
  EXPECT_GE(CallCount("cuMemPoolTrimTo"), 1U);
  EXPECT_EQ(device.create_buffer(128 * kMebibyte).size(), 128 * kMebibyte);
}

TEST_F(ScarceMemory, IdleMemoryStaysUnderItsBudgetWithTheOldestFreedFirst) {
  const Device device = OpenWith(1024 * kMebibyte);  // The budget is 64 MiB.
  for (const uint64_t size : {32, 24, 16, 65}) device.create_buffer(size * kMebibyte);
  ClearRecords();
  for (const uint64_t size : {24, 16}) device.create_buffer(size * kMebibyte);
  EXPECT_EQ(AllocatingCalls(), 0U);
  device.create_buffer(32 * kMebibyte);
  EXPECT_EQ(AllocatingCalls(), 1U);
}

TEST_F(ScarceMemory, TheBudgetIsTrueAndTrimGivesAllBack) {
  const Device device = OpenWith(1024 * kMebibyte);
  const Buffer kept = device.create_buffer(16 * kMebibyte);
  device.create_buffer(32 * kMebibyte);
  const MemoryBudget budget = device.budget();
  EXPECT_EQ(budget.used_bytes, 16 * kMebibyte);
  EXPECT_EQ(budget.idle_bytes, 32 * kMebibyte);
  EXPECT_EQ(budget.available_bytes, 1008 * kMebibyte);
  device.trim();
  EXPECT_EQ(UsedBytes(0), 16 * kMebibyte);
}

}  // namespace
}  // namespace davit::cuda::simulator
