#include "backends/null/executor/batching.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "backends/null/executor/random_kernel.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/text.h"

namespace davit::null {
namespace {

using Extent = std::array<uint32_t, 3>;

// `body` has %lane, %group and %id, each counted over all three axes, and %x, which is @in[%id]. It
// gives %result.
std::string BatchedKernel(Extent size, absl::string_view body) {
  return absl::Substitute(R"(
    workgroup_size $0 $1 $2
    buffer @in slot 0
    buffer @out slot 1
    workgroup @tile size $4
    private @own size 16
    %lx:i32 = local_id i32(0)
    %ly:i32 = local_id i32(1)
    %lz:i32 = local_id i32(2)
    %l1:i32 = mul %lz, i32($1)
    %l2:i32 = add %l1, %ly
    %l3:i32 = mul %l2, i32($0)
    %lane:i32 = add %l3, %lx
    %gx:i32 = group_id i32(0)
    %gy:i32 = group_id i32(1)
    %gz:i32 = group_id i32(2)
    %nx:i32 = group_count i32(0)
    %ny:i32 = group_count i32(1)
    %g1:i32 = mul %gz, %ny
    %g2:i32 = add %g1, %gy
    %g3:i32 = mul %g2, %nx
    %group:i32 = add %g3, %gx
    %first:i32 = mul %group, i32($3)
    %id:i32 = add %first, %lane
    %x:i32 = load @in[%id * 4 + 0] within 4
    $5
    store @out[%id * 4 + 0] within 4 %result
    exit $$0)",
                          size[0], size[1], size[2], size[0] * size[1] * size[2],
                          4 * size[0] * size[1] * size[2], body);
}

Batching BatchingOf(absl::string_view text) {
  const auto module = ir::Parse(text);
  EXPECT_TRUE(module.ok()) << module.status();
  return module.ok() ? ChooseBatching(*module, 256) : Batching();
}

// No grid is whole batches. The words past the last invocation's must stay as they are.
void ExpectBatchesChangeNothing(absl::string_view body) {
  for (const auto& [size, grid] : std::vector<std::array<Extent, 2>>{{{{1, 1, 1}, {300, 1, 1}}},
                                                                     {{{5, 1, 1}, {37, 2, 1}}},
                                                                     {{{3, 2, 2}, {2, 19, 1}}},
                                                                     {{{32, 1, 1}, {1, 2, 11}}},
                                                                     {{{8, 5, 1}, {7, 1, 1}}},
                                                                     {{{64, 1, 1}, {5, 1, 1}}}}) {
    const std::string text = BatchedKernel(size, body);
    EXPECT_GT(BatchingOf(text).groups, 1) << text;
    const uint32_t count = size[0] * size[1] * size[2] * grid[0] * grid[1] * grid[2];
    const Words untouched(count + 256, 7);
    const std::vector<Words> after = ExpectAllWaysAgree(
        text, {RandomWords(count + 256, 1), untouched}, {.grid = {grid[0], grid[1], grid[2]}});
    EXPECT_NE(after[1], untouched);
  }
}

TEST(NullBatching, EachInvocationKeepsItsPositionAndALastBatchMayBePartial) {
  ExpectBatchesChangeNothing("%1:i32 = shl %lane, i32(16)\n%result:i32 = xor %1, %group");
}

TEST(NullBatching, EachWorkgroupHasItsOwnMemoryWithItsOwnBounds) {
  ExpectBatchesChangeNothing(R"(
    %zero:i32 = load @tile[%lane * 4 + 0] within 4
    barrier
    %next:i32 = add %lane, i32(1)
    store @tile[%next * 4 + 0] within 4 %x
    barrier
    %count:i32 = atomic.add @tile[0] within 4 in_workgroup i32(3)
    barrier
    %any:i32 = urem %x, i32(70)
    %seen:i32 = load @tile[%any * 4 + 0] within 4
    %same:i32 = load @tile[0] within 4
    %1:i32 = add %seen, %same
    %result:i32 = add %1, %zero)");
}

TEST(NullBatching, WorkgroupsMayReachDifferentNumbersOfBarriers) {
  ExpectBatchesChangeNothing(R"(
    %rounds:i32 = urem %group, i32(4)
    %result:i32 = loop $1 (%round:i32 = i32(0), %value:i32 = %x) {
      %done:bool = eq %round, %rounds
      if $2 %done {
        exit $1 %value
      } else {
        exit $2
      }
      store @tile[%lane * 4 + 0] within 4 %value
      barrier
      %other:i32 = xor %lane, %round
      %seen:i32 = load @tile[%other * 4 + 0] within 4
      barrier
      %sum:i32 = add %value, %seen
      %again:i32 = add %round, i32(1)
      repeat $1 %again, %sum
    })");
}

TEST(NullBatching, ASubgroupNeverSpansTwoWorkgroups) {
  ExpectBatchesChangeNothing(R"(
    %lanes:i32 = ballot true
    %sum:i32 = reduce add %x, i32(32)
    %through:i32 = scan add %x
    %other:i32 = shuffle.down %x, i32(3)
    %1:i32 = add %lanes, %sum
    %2:i32 = xor %through, %other
    %result:i32 = sub %1, %2)");
}

TEST(NullBatching, EachInvocationHasItsOwnPrivateMemory) {
  ExpectBatchesChangeNothing(R"(
    %to:i32 = urem %x, i32(5)
    %from:i32 = urem %id, i32(5)
    store @own[%to * 4 + 0] within 4 %x
    %result:i32 = load @own[%from * 4 + 0] within 4)");
}

// These loops read what the kernel writes, so Kernel would not choose to batch them.
TEST(NullBatching, WorkgroupsOfOneBatchMayTakeAnyPaths) {
  constexpr std::array<uint32_t, 6> kSizes = {1, 3, 20, 32, 40, 64};
  constexpr uint32_t kGroups = 7;
  ThreadPool pool(1);
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const bool with_subgroups = seed % 2 == 0;
    const uint32_t lanes = kSizes[seed / 2 % kSizes.size()];
    const std::string text = RandomKernel(seed, with_subgroups).WriteForGrid(lanes);
    ir::Module module = ir::Parse(text).value();
    Words apart(size_t{kGroups + 1} * lanes);
    Words together = apart;
    RunModule(module, {Bound(apart)}, {.launch = {.grid = {kGroups, 1, 1}}, .as_written = true});

    const uint32_t seat = std::max(std::bit_ceil(lanes), with_subgroups ? kSubgroupSize : 1);
    BatchWorkgroups(module, {.groups = 4, .seat = seat}, /*axis=*/0);
    Code code = LowerToSteps(module).value();
    code.batch[0] = 4;
    const std::array buffers = {Bound(together)};
    ASSERT_EQ(RunGrid(code, {.grid = {kGroups, 1, 1}, .buffers = buffers}, pool), absl::OkStatus());
    ASSERT_EQ(together, apart) << text;
  }
}

TEST(NullBatching, ThreadsMayAllBeTheFirstToNeedAVersion) {
  const std::string text = BatchedKernel({1, 1, 1}, "%result:i32 = add %x, %id");
  const auto kernel = Kernel::Create(ir::Parse(text).value(), HostInstructionSet()).value();
  const auto launch_along = [&](size_t axis) {
    Words in(8, 100);
    Words out(8);
    const std::array buffers = {Bound(in), Bound(out)};
    Launch launch = {.buffers = buffers};
    launch.grid[axis] = 8;
    ThreadPool pool(1);
    EXPECT_EQ(kernel->Run(launch, pool), absl::OkStatus());
    EXPECT_EQ(out, Tabulate(8, [](uint32_t i) { return 100 + i; }));
  };
  std::vector<std::thread> threads;
  threads.reserve(6);
  for (size_t i = 0; i < 6; ++i) threads.emplace_back(launch_along, i % 3);
  for (std::thread& thread : threads) thread.join();
}

TEST(NullBatching, SeatsAreAsSmallAsTheKernelAllows) {
  const Batching plain = BatchingOf(BatchedKernel({3, 2, 1}, "%result:i32 = add %x, %x"));
  EXPECT_EQ(plain.seat, 8);
  EXPECT_EQ(plain.groups, 32);
  EXPECT_EQ(BatchingOf(BatchedKernel({3, 2, 1}, "%result:i32 = scan add %x")).seat, 32);
  EXPECT_EQ(BatchingOf(BatchedKernel({65, 1, 1}, "%result:i32 = add %x, %x")).groups, 1);
}

TEST(NullBatching, WorkgroupsThatMightWaitForEachOtherRunApart) {
  for (const char* read : {"load @out[0] within 4", "load @in[0] within 4 in_device",
                           "atomic.xchg @in[0] within 4 in_device i32(1)"}) {
    const std::string spin = absl::StrCat("%result:i32 = loop $1 () {\n%seen:i32 = ", read, R"(
        %ready:bool = ne %seen, i32(0)
        if $2 %ready {
          exit $1 %seen
        } else {
          exit $2
        }
        repeat $1
      })");
    EXPECT_EQ(BatchingOf(BatchedKernel({1, 1, 1}, spin)).groups, 1) << read;
  }
}

// Each of eight workgroups reads a word and then counts it up, which is a race. Run as one, all
// read it first.
TEST(NullBatching, ALaunchOfSmallWorkgroupsIsBatchedUnlessItIsCooperative) {
  for (const bool cooperative : {false, true}) {
    Words count(1);
    RunText(R"(
      buffer @count slot 0
      %seen:i32 = load @count[0] within 4
      %more:i32 = add %seen, i32(1)
      store @count[0] within 4 %more
      exit $0)",
            {Bound(count)}, {.launch = {.grid = {8, 1, 1}, .cooperative = cooperative}});
    EXPECT_EQ(count[0], cooperative ? 8 : 1);
  }
}

}  // namespace
}  // namespace davit::null
