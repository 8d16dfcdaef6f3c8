#include "backends/null/executor/grid.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "absl/status/status.h"
#include "backends/null/executor/test_kernel.h"
#include "base/thread_pool.h"

namespace davit::null {
namespace {

TEST(NullGrid, EveryInvocationRunsOnceAtItsOwnPosition) {
  constexpr uint32_t kInvocations = 5 * 7 * 90 * 2 * 3 * 4;
  Words out(kInvocations + 1);
  RunText(R"(
    workgroup_size 2 3 4
    buffer @out slot 0
    %gx:i32 = group_id i32(0)
    %gy:i32 = group_id i32(1)
    %gz:i32 = group_id i32(2)
    %nx:i32 = group_count i32(0)
    %ny:i32 = group_count i32(1)
    %x:i32 = local_id i32(0)
    %y:i32 = local_id i32(1)
    %z:i32 = local_id i32(2)
    %1:i32 = mul %gz, %ny
    %2:i32 = add %1, %gy
    %3:i32 = mul %2, %nx
    %4:i32 = add %3, %gx
    %5:i32 = mul %4, i32(4)
    %6:i32 = add %5, %z
    %7:i32 = mul %6, i32(3)
    %8:i32 = add %7, %y
    %9:i32 = mul %8, i32(2)
    %i:i32 = add %9, %x
    %before:i32 = atomic.add @out[%i * 4 + 0] within 4 in_device i32(1)
    exit $0
  )",
          {Bound(out)}, {.launch = {.grid = {5, 7, 90}}, .threads = 3});
  EXPECT_EQ(out, Tabulate(kInvocations + 1, [](uint32_t i) { return i < kInvocations ? 1 : 0; }));
}

TEST(NullGrid, AtomicsLoseNothingBetweenThreadsAndRacesHarmNothing) {
  Words data(66);
  RunText(R"(
    workgroup_size 64 1 1
    buffer @data slot 0
    %lane:i32 = local_id i32(0)
    %group:i32 = group_id i32(1)
    %a:i32 = atomic.add @data[256] within 260 in_device i32(1)
    %b:i32 = atomic.umax @data[260] within 264 in_device %group
    %raced:i32 = load @data[%lane * 4 + 0] within 4
    %more:i32 = add %raced, i32(1)
    store @data[%lane * 4 + 0] within 4 %more
    exit $0
  )",
          {Bound(data)}, {.launch = {.grid = {1, 8000, 1}}, .threads = 4});
  EXPECT_EQ(data[64], 64 * 8000);
  EXPECT_EQ(data[65], 7999);
  EXPECT_GE(data[0], 1);
  EXPECT_LE(data[0], 8000);
}

TEST(NullGrid, AWorkgroupMaySpinOnAnEarlierOne) {
  for (const uint32_t threads : {1, 2}) {
    Words chain(41);
    chain[0] = 1;
    RunText(R"(
      buffer @chain slot 0
      %group:i32 = group_id i32(0)
      %before:i32 = loop $1 () {
        %seen:i32 = load @chain[%group * 4 + 0] within 4 in_device acquire
        %ready:bool = ne %seen, i32(0)
        if $2 %ready {
          exit $1 %seen
        } else {
          exit $2
        }
        repeat $1
      }
      %after:i32 = add %before, i32(2)
      fence in_device acquire_release
      store @chain[%group * 4 + 4] within 8 in_device release %after
      exit $0
    )",
            {Bound(chain)}, {.launch = {.grid = {40, 1, 1}}, .threads = threads});
    EXPECT_EQ(chain, Tabulate(41, [](uint32_t i) { return 2 * i + 1; }));
  }
}

TEST(NullThreadPool, HelpersJoinAndAreWaitedFor) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> started = 0;
    std::atomic<int> ended = 0;
    const auto meet = [&] {
      while (started < 2) std::this_thread::yield();
    };
    pool.Share(/*helpers=*/8, meet, [&] {
      ++started;
      meet();
      ++ended;
    });
    EXPECT_EQ(ended, 2);
  }
}

TEST(NullThreadPool, TheCountComesFromTheEnvironment) {
  setenv("DAVIT_THREADS", "3", /*overwrite=*/1);
  EXPECT_EQ(ConfiguredThreadCount().value_or(0), 3);
  for (const char* wrong : {"0", "-1", "many", "100000"}) {
    setenv("DAVIT_THREADS", wrong, /*overwrite=*/1);
    EXPECT_EQ(ConfiguredThreadCount().status().code(), absl::StatusCode::kInvalidArgument);
  }
  unsetenv("DAVIT_THREADS");
  EXPECT_GE(ConfiguredThreadCount().value_or(0), 1);
}

}  // namespace
}  // namespace davit::null
