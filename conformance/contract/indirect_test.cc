// Dispatches whose grid is read from a buffer.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Indirect : public BothWays {
 protected:
  void SetUp() override { Need(DAVIT_CAP_INDIRECT_DISPATCH); }

  Words CensusOf(const Pipeline& census, const Words& grid, Memory memory = Memory::kDevice) const {
    const Buffer tally = Upload(Words(8));
    const Buffer source = Upload(grid, memory);
    Perform(CommandList().dispatch_indirect(census, {}, {tally}, source));
    return Download(tally);
  }

  void ExpectTiles(bool ragged) const {
    const Pipeline tiles = Build("tiles", {.constants = {{"kRagged", ragged}}});
    const uint32_t groups = MoreThanResident(tiles);
    Words expected = RandomWords(size_t{128} * groups);
    const Buffer values = Upload(expected);
    const Buffer grid = Upload(Words{groups, 1, 1});
    Perform(CommandList().dispatch_indirect(tiles, {}, {values}, grid));
    for (uint32_t group = 0; group < groups; ++group) {
      uint32_t* const first = &expected[size_t{128} * group];
      uint32_t* const last = first + (ragged ? group * 37 % 129 : 128);
      std::reverse(first, last);
      std::for_each(first, last, [](uint32_t& value) { value += 3; });
    }
    EXPECT_TRUE(Same(Download(values), expected));
  }
};

TEST_P(Indirect, TheKernelSeesTheGridOnEveryAxisHoweverTall) {
  const Pipeline census = Build("census");
  for (const Words& grid : {Words{1, 1, 1},
                            {7, 5, 3},
                            {1, 1, 9},
                            {MoreThanResident(census), 2, 3},
                            {2, 66'000, 1},
                            {1, 1, 70'000}}) {
    if (std::max(grid[1], grid[2]) >
        std::min(device_.info().max_grid[1], device_.info().max_grid[2]))
      continue;
    EXPECT_EQ(CensusOf(census, grid), Census({grid[0], grid[1], grid[2]}));
  }
}

TEST_P(Indirect, TheGridMayBeInAnyKindOfMemory) {
  const Pipeline census = Build("census");
  for (const Memory memory : MemoryKinds()) {
    EXPECT_EQ(CensusOf(census, {3, 2, 1}, memory), Census({3, 2, 1}));
  }
}

TEST_P(Indirect, AGridWithAZeroOrPastTheLimitRunsNothing) {
  const Pipeline census = Build("census");
  for (size_t axis = 0; axis < 3; ++axis) {
    Words grid = {2, 2, 2};
    grid[axis] = 0;
    EXPECT_EQ(CensusOf(census, grid), Words(8));
    const uint64_t limit = device_.info().max_grid.at(axis);
    if (limit >= UINT32_MAX) continue;
    for (const uint32_t past : {static_cast<uint32_t>(limit + 1), UINT32_MAX}) {
      grid[axis] = past;
      EXPECT_EQ(CensusOf(census, grid), Words(8));
    }
  }
}

TEST_P(Indirect, WorkgroupsMayHaveThreeAxes) {
  const Pipeline census = Build("census", {.constants = {{0, 5}, {1, 3}, {2, 3}}});
  EXPECT_EQ(CensusOf(census, {4, 3, 2}), OutputOf(census, {.grid = {4, 3, 2}}, {Words(8)}));
}

TEST_P(Indirect, AnEarlierKernelMayWriteTheGridAndALaterCommandChangeIt) {
  const Pipeline affine = Build("affine");
  const Pipeline census = Build("census");
  const Buffer seed = Upload(Words{0, 2, 1, 0});
  const Buffer grid = Upload(Words(4));
  const Buffer tally = Upload(Words(8));
  Perform(CommandList()
              .dispatch(affine, AffineLaunch(4, 2, 1), {seed, grid})
              .dispatch_indirect(census, {}, {tally}, grid.range(4))
              .fill(grid, 0U));
  EXPECT_EQ(Download(tally), Census({5, 3, 1}));
}

TEST_P(Indirect, AKernelMayOverwriteItsOwnGrid) {
  const Pipeline frontier = Build("frontier");
  const uint32_t half = MoreThanResident(frontier);
  const Buffer state = Upload(Words{2 * half, 1, 1, 0});
  Perform(CommandList().dispatch_indirect(frontier, {}, {state}, state));
  EXPECT_EQ(Download(state), (Words{3 * half, 1, 1, 2 * half}));
}

TEST_P(Indirect, EachWorkgroupHasItsOwnSharedMemoryAndBarriers) { ExpectTiles(false); }

TEST_P(Indirect, SomeInvocationsMayReturnBeforeABarrier) {
  Need(DAVIT_CAP_DEFINED_RESULTS);
  ExpectTiles(true);
}

TEST_P(Indirect, TakesDynamicSharedMemoryUpToTheLimit) {
  Need(DAVIT_CAP_DYNAMIC_SHARED);
  const Pipeline reverse =
      Build("reverse", {.plan = reflect(KernelNamed("reverse")).add_shared("tile")});
  const uint64_t bytes = device_.info().max_shared_bytes - reverse.static_shared_bytes();
  const Words words = RandomWords(bytes / 4);
  const Buffer source = Upload(words);
  const Buffer result = device_.create_buffer(bytes);
  const Buffer grid = Upload(Words{1, 1, 1});
  Perform(
      CommandList().dispatch_indirect(reverse, {.shared_bytes = bytes}, {source, result}, grid));
  EXPECT_TRUE(Same(Download(result), {words.rbegin(), words.rend()}));
}

TEST_P(Indirect, AGridTakesTwelveAlignedBytesAndTheLaunchGivesNone) {
  const Pipeline census = Build("census");
  const Buffer tally = Upload(Words(8));
  const Buffer grid = Upload(Words(4, 1));
  const auto run = [&](const LaunchPlan& launch, const BufferRange& source) {
    Perform(CommandList().dispatch_indirect(census, launch, {tally}, source));
  };
  EXPECT_TRUE(Refused([&] { run({}, grid.range(8)); }));
  EXPECT_TRUE(Refused([&] { run({}, grid.range(2, 12)); }));
  EXPECT_TRUE(Refused([&] { run({}, grid.range(8, 12)); }));
  EXPECT_TRUE(Refused([&] { run({}, BufferRange()); }));
  EXPECT_TRUE(Refused([&] { run({.grid = {1}}, grid); }));
  EXPECT_TRUE(Refused([&] { run({.element_count = 1}, grid); }));
  EXPECT_EQ(Download(tally), Words(8));
}

INSTANTIATE_TEST_SUITE_P(, Indirect, testing::Bool(), BothWays::Name);

using IndirectReplays = Indirect;

TEST_F(IndirectReplays, ReadTheGridAnewFromWhereTheListNowPoints) {
  const Pipeline census = Build("census");
  const Buffer tally = device_.create_buffer(32);
  const Buffer grids = Upload(Words{1, 1, 1, 2, 3, 4});
  PreparedList list =
      device_.prepare(CommandList().fill(tally, 0U).dispatch_indirect(census, {}, {tally}, grids));
  for (const uint32_t width : {1, 0, 500}) {
    queue_.submit(CommandList().fill(grids.range(0, 4), width).replay(list));
    EXPECT_EQ(Download(tally), Census({width}));
  }
  queue_.submit(list.update({{.index = 1, .source = grids.range(12)}}));
  EXPECT_EQ(Download(tally), Census({2, 3, 4}));
}

}  // namespace
}  // namespace davit::conformance
