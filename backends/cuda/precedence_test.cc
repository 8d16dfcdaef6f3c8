#include "backends/cuda/precedence.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace davit::cuda {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr size_t kRandomSteps = 2 * Precedence::kSpan + 20;
using Ancestors = std::bitset<kRandomSteps>;

Reach Moving(uint64_t from, uint64_t to) {
  return {.ranges = {{from, from + 1, false}, {to, to + 1, true}}};
}

Reach RandomReach(std::mt19937& random) {
  if (random() % 50 == 0) return {.is_unbounded = true};
  return Moving(random() % 24, random() % 24);
}

// What the edges alone imply.
std::vector<Ancestors> AddAll(Precedence& precedence, const std::vector<Reach>& reaches) {
  std::vector<Ancestors> ancestors(reaches.size());
  for (size_t step = 0; step < reaches.size(); ++step) {
    const Precedence::Steps direct = precedence.Add(reaches[step]);
    for (const size_t earlier : direct) ancestors[step] |= ancestors[earlier];
    for (const size_t earlier : direct) {
      EXPECT_FALSE(ancestors[step][earlier]) << "a needless edge";
      ancestors[step].set(earlier);
    }
  }
  return ancestors;
}

bool OrdersEveryConflict(const std::vector<Ancestors>& ancestors,
                         const std::vector<Reach>& reaches) {
  for (size_t step = 0; step < reaches.size(); ++step) {
    for (size_t earlier = 0; earlier < step; ++earlier) {
      if (!ancestors[step][earlier] && reaches[step].ConflictsWith(reaches[earlier])) {
        return false;
      }
    }
  }
  return true;
}

TEST(Reach, ConflictsWhereAWriteOverlaps) {
  const auto conflicts = [](Reach::Range left, Reach::Range right) {
    return Reach{.ranges = {left}}.ConflictsWith({.ranges = {right}});
  };
  EXPECT_FALSE(conflicts({0, 8, false}, {0, 8, false}));
  EXPECT_FALSE(conflicts({0, 8, true}, {8, 16, true}));
  EXPECT_FALSE(conflicts({8, 16, true}, {0, 8, true}));
  EXPECT_TRUE(conflicts({0, 9, true}, {8, 16, false}));
  EXPECT_TRUE(conflicts({8, 16, false}, {0, 9, true}));
  EXPECT_TRUE(conflicts({0, 16, true}, {4, 5, true}));
  EXPECT_TRUE(Reach{}.ConflictsWith({.is_unbounded = true}));
}

TEST(Precedence, ReadersOfOneResultForkAndTheirReaderJoins) {
  Precedence precedence(4);
  EXPECT_THAT(precedence.Add(Moving(0, 1)), IsEmpty());
  EXPECT_THAT(precedence.Add(Moving(1, 2)), ElementsAre(0));
  EXPECT_THAT(precedence.Add(Moving(1, 3)), ElementsAre(0));
  EXPECT_THAT(precedence.Add(Moving(2, 4)), ElementsAre(1));
  EXPECT_THAT(precedence.Add({.ranges = {{0, 5, false}}}), ElementsAre(3, 2));
}

TEST(Precedence, IndependentStepsTakeTurnsInTheLanes) {
  Precedence precedence(3);
  for (size_t step = 0; step < 9; ++step) {
    EXPECT_EQ(precedence.Add({}), step < 3 ? Precedence::Steps() : Precedence::Steps{step - 3});
  }
}

TEST(Precedence, AWidthOfOneGivesAChain) {
  Precedence precedence(1);
  precedence.Add({});
  for (size_t step = 1; step < kRandomSteps; ++step) {
    EXPECT_THAT(precedence.Add({}), ElementsAre(step - 1));
  }
}

TEST(Precedence, OrdersEveryConflictAndKnowsWhenAChangeBreaksThat) {
  constexpr uint32_t kSeeds = 30;
  uint32_t held = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    std::vector<Reach> reaches(kRandomSteps);
    std::ranges::generate(reaches, [&] { return RandomReach(random); });
    Precedence precedence(2 + seed % 3);
    const std::vector<Ancestors> ancestors = AddAll(precedence, reaches);
    ASSERT_TRUE(OrdersEveryConflict(ancestors, reaches)) << seed;
    for (int change = 0; change < 2; ++change) {
      const size_t step = random() % kRandomSteps;
      reaches[step] = RandomReach(random);
      precedence.Change(step, reaches[step]);
    }
    ASSERT_EQ(precedence.Holds(), OrdersEveryConflict(ancestors, reaches)) << seed;
    held += precedence.Holds() ? 1 : 0;
  }
  EXPECT_GT(held, 0U);
  EXPECT_LT(held, kSeeds);
}

}  // namespace
}  // namespace davit::cuda
