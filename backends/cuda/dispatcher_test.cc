// The decisions behind `dispatch`, on made-up devices and made-up times.

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "backends/cuda/lane_count.h"
#include "backends/cuda/path_tuner.h"
#include "backends/cuda/placement.h"

namespace davit::cuda {
namespace {

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kGiB = 1 << 30;

TEST(LaneCount, FollowsTheMultiprocessorsWhileMemoryIsPlentiful) {
  EXPECT_EQ(LaneCount(170, 32 * kGiB, kMiB, 64), 11U);
  EXPECT_EQ(LaneCount(170, 32 * kGiB, 64 * kMiB, 64), 11U);
  EXPECT_EQ(LaneCount(40, 32 * kGiB, kMiB, 64), 3U);
  EXPECT_EQ(LaneCount(1, 32 * kGiB, kMiB, 64), 2U);
}

TEST(LaneCount, TakesAtMostAnEighthOfTheFreeMemory) {
  EXPECT_EQ(LaneCount(170, 32 * kGiB, kGiB, 64), 4U);
  EXPECT_EQ(LaneCount(170, 512 * kMiB, 64 * kMiB, 64), 1U);
  EXPECT_EQ(LaneCount(170, 512 * kMiB, 32 * kMiB, 64), 2U);
}

TEST(LaneCount, IsAtLeastOneAndNoMoreThanTheItems) {
  EXPECT_EQ(LaneCount(170, 32 * kGiB, kMiB, 3), 3U);
  EXPECT_EQ(LaneCount(170, 0, kMiB, 64), 1U);
  EXPECT_EQ(LaneCount(0, 32 * kGiB, 0, 0), 1U);
}

TEST(LaneCount, SurvivesSizesThatOverflow) {
  std::array<backend::HostBinding, 3> bindings;
  for (backend::HostBinding& binding : bindings) binding.size = uint64_t{1} << 63;
  const Footprint footprint =
      Footprint::Of({.launch = {.grid = {INT32_MAX, INT32_MAX, 2}, .workgroup_size = {1024, 1, 1}},
                     .bindings = absl::MakeSpan(bindings)});
  EXPECT_EQ(footprint.bytes, UINT64_MAX);
  EXPECT_EQ(footprint.invocations, UINT64_MAX);
  EXPECT_EQ(LaneCount(170, 32 * kGiB, footprint.bytes, 64), 1U);
  EXPECT_EQ(LaneCount(UINT32_MAX, UINT64_MAX, 1, UINT64_MAX), kMaxLanes);
}

TEST(Placement, TheUsualPathUsesOnlySmallStreamedBindingsInPlace) {
  const auto in_place = [](ir::ObjectUse use, uint64_t bytes, uint64_t invocations) {
    return Footprint{.bytes = bytes, .invocations = invocations}.UsesInPlace(PathTuner::kUsual, use,
                                                                             bytes);
  };
  EXPECT_TRUE(in_place({.read = true}, 64 << 10, 16 << 10));
  EXPECT_FALSE(in_place({.read = true}, 16 << 20, 16 << 10));
  EXPECT_FALSE(in_place({.read = true}, 1024, 1 << 20));
  EXPECT_FALSE(in_place({.read = true, .atomic = true}, 1024, 256));
  EXPECT_FALSE(in_place({.read = true, .in_loop = true}, 1024, 256));
}

TEST(Placement, NoPathLeavesAtomicsOrRoundsInHostMemory) {
  const Footprint once = {.bytes = 1024, .invocations = 256};
  EXPECT_TRUE(once.UsesInPlace(Path::kMostInPlace, {.read = true, .in_loop = true}, 1024));
  EXPECT_FALSE(once.UsesInPlace(Path::kMostInPlace, {.read = true, .atomic = true}, 1024));
  const Footprint rounds = {.bytes = 1024, .invocations = 256, .passes_once = false};
  EXPECT_FALSE(rounds.UsesInPlace(Path::kMostInPlace, {.read = true}, 1024));
}

using ByPath = std::array<int, kPathCount>;

// Gives how often each path ran.
ByPath Repeat(PathTuner& tuner, uint32_t runs, ByPath microseconds) {
  ByPath counts = {};
  for (uint32_t run = 0; run < runs; ++run) {
    const auto path = static_cast<size_t>(tuner.next());
    ++counts[path];
    tuner.Record(tuner.next(), std::chrono::microseconds(microseconds[path]));
  }
  return counts;
}

PathTuner FreshTuner() { return {4096, {true, false, true}}; }

TEST(PathTuner, ARareDispatchTakesOnlyTheUsualPath) {
  PathTuner tuner = FreshTuner();
  EXPECT_EQ(Repeat(tuner, PathTuner::kUsualRuns, {10, 50, 10}), (ByPath{0, 8, 0}));
}

TEST(PathTuner, SettlesOnTheFastestPath) {
  PathTuner on_device = FreshTuner();
  EXPECT_EQ(Repeat(on_device, 100, {20, 50, 25}), (ByPath{88, 8, 4}));
  PathTuner in_place = FreshTuner();
  EXPECT_EQ(Repeat(in_place, 100, {60, 50, 25}), (ByPath{4, 8, 88}));
  PathTuner near_tie = FreshTuner();
  EXPECT_EQ(Repeat(near_tie, 100, {49, 50, 49}), (ByPath{4, 92, 4}));
}

TEST(PathTuner, TriesNoPathThatIsTheSameOrThatRisksMuch) {
  PathTuner same(4096, {});
  EXPECT_EQ(Repeat(same, 100, {1, 50, 1}), (ByPath{0, 100, 0}));
  PathTuner long_kernel = FreshTuner();
  EXPECT_EQ(Repeat(long_kernel, 100, {5000, 5000, 1})[2], 0);
}

TEST(PathTuner, AFarSlowerPathIsDroppedForGood) {
  PathTuner tuner = FreshTuner();
  const ByPath counts = Repeat(tuner, 3 * PathTuner::kSettledRuns, {60, 50, 5000});
  EXPECT_EQ(counts[2], 2);
  EXPECT_EQ(counts[0], 3 * 4);
}

TEST(PathTuner, LeavesAnUnusualPathThatTurnsSlow) {
  PathTuner tuner = FreshTuner();
  Repeat(tuner, 100, {60, 50, 25});
  EXPECT_EQ(Repeat(tuner, 100, {300, 300, 9000})[2], 2);
}

}  // namespace
}  // namespace davit::cuda
