#include "backends/null/checker/races.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "backends/null/checker/terms.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

// Tells a detector what single invocations do. Each access gives whether it raced.
class Races : public testing::Test {
 protected:
  static constexpr LaneMask kAll = ~LaneMask{0};
  static constexpr uint64_t kData = 1 << 20;
  static constexpr uint64_t kFlag = 1 << 16;
  static constexpr Invocation kFirst = {0, 0};
  static constexpr Invocation kNextLane = {0, 1};
  static constexpr Invocation kNextSubgroup = {0, 32};
  static constexpr Invocation kSecondGroup = {1, 0};
  static constexpr Invocation kThirdGroup = {2, 0};

  RaceDetector::Group& GroupOf(uint64_t workgroup) {
    RaceDetector::Group*& group = groups_[workgroup];
    if (group == nullptr) group = &detector_.Start(workgroup);
    return *group;
  }
  void End(uint64_t workgroup) { detector_.End(*groups_.extract(workgroup).mapped()); }

  // Further lanes lie `stride` bytes apart.
  bool Do(Invocation who, uint64_t position, Accesses accesses, uint64_t stride = 0) {
    PerLane<uint64_t> positions;
    for (uint32_t lane = 0; lane < kLanes; ++lane) positions[lane] = position + lane * stride;
    accesses.site = ++site_;
    accesses.space = space_;
    accesses.subgroup = who.local / kLanes;
    accesses.positions = positions.data();
    if (accesses.bytes == 0) accesses.bytes = 4;
    if (accesses.lanes == 0) accesses.lanes = 1U << who.local % kLanes;
    const size_t before = races_.size();
    detector_.Access(GroupOf(who.workgroup), accesses,
                     [&](const Race& race) { races_.push_back(race); });
    return races_.size() > before;
  }
  bool Read(Invocation who, uint64_t position = kData, uint32_t bytes = 4) {
    return Do(who, position, {.action = Action::kRead, .bytes = bytes});
  }
  bool Write(Invocation who, uint64_t position = kData, uint32_t bytes = 4) {
    return Do(who, position, {.action = Action::kWrite, .bytes = bytes});
  }
  bool Load(Invocation who, Order order, uint64_t flag = kFlag, Scope scope = Scope::kDevice) {
    return Do(who, flag, {.action = Action::kRead, .scope = scope, .order = order});
  }
  bool Store(Invocation who, Order order, uint64_t flag = kFlag, Scope scope = Scope::kDevice) {
    return Do(who, flag, {.action = Action::kWrite, .scope = scope, .order = order});
  }
  bool Update(Invocation who, Order order, uint64_t flag = kFlag, Scope scope = Scope::kDevice) {
    return Do(who, flag, {.action = Action::kAtomic, .scope = scope, .order = order});
  }
  void Fence(Invocation who, Scope scope = Scope::kDevice) {
    detector_.Fence(GroupOf(who.workgroup), who.local / kLanes, 1U << who.local % kLanes, scope,
                    Order::kAcquireRelease);
  }
  void Barrier(uint64_t workgroup, std::array<LaneMask, 2> lanes = {kAll, kAll},
               uint32_t name = 0) {
    detector_.Barrier(GroupOf(workgroup), lanes, lanes, name);
  }

  // Two rounds of a grid-wide barrier, after each of which a workgroup reads its neighbour's data.
  void MeetTwice(uint64_t workgroups) {
    for (uint64_t round = 0; round < 2; ++round) {
      const uint64_t data = kData + round * workgroups * 4;
      for (uint64_t group = 0; group < workgroups; ++group) {
        Write({group, 7}, data + group * 4);
        Barrier(group);
        Fence({group, 0});
        Update({group, 0}, Order::kRelaxed);
        Load({group, 0}, Order::kRelaxed);
      }
      for (uint64_t group = 0; group < workgroups; ++group) {
        Load({group, 0}, Order::kRelaxed);
        Fence({group, 0});
        Barrier(group);
        Read({group, 40}, data + (group + 1) % workgroups * 4);
      }
    }
  }

  RaceDetector detector_{64};
  Space space_ = Space::kBuffer;
  SiteId site_ = 0;
  std::map<uint64_t, RaceDetector::Group*> groups_;
  std::vector<Race> races_;
};

TEST_F(Races, ARaceNamesBothAccessesOnAnyGrid) {
  const Invocation far = {uint64_t{1} << 60, 33};
  Write(far, kData, 16);
  End(far.workgroup);
  ASSERT_TRUE(Read(kNextLane, kData + 8));
  const Race& race = races_[0];
  EXPECT_EQ(race.position, kData + 8);
  EXPECT_EQ(race.earlier.invocation, far);
  EXPECT_EQ(race.earlier.site, 1U);
  EXPECT_EQ(race.earlier.action, Action::kWrite);
  EXPECT_EQ(race.later.invocation, kNextLane);
  EXPECT_EQ(race.later.site, 2U);
  EXPECT_EQ(race.later.action, Action::kRead);
}

TEST_F(Races, BarriersOrderOnlyThoseWhoTakeThem) {
  Write(kFirst);
  EXPECT_TRUE(Read(kNextLane));
  detector_.SubgroupBarrier(GroupOf(0), 0, 0b11);
  EXPECT_FALSE(Read(kNextLane));
  EXPECT_TRUE(Read({0, 2}));
  detector_.SubgroupBarrier(GroupOf(0), 0, kAll);
  EXPECT_FALSE(Read({0, 2}));
  EXPECT_TRUE(Read(kNextSubgroup));
  Barrier(0);
  Barrier(1);
  EXPECT_FALSE(Read(kNextSubgroup));
  EXPECT_TRUE(Read(kSecondGroup));
}

TEST_F(Races, AnInvocationThatHasExitedIsInNoOrder) {
  Write(kFirst);
  Write(kNextLane, kData + 4);
  Barrier(0, {kAll - 1, kAll});
  EXPECT_TRUE(Read(kNextSubgroup));
  EXPECT_FALSE(Read(kNextSubgroup, kData + 4));
}

TEST_F(Races, ArrivingOrdersOnlyWhatCameBefore) {
  Write(kFirst);
  detector_.Arrive(GroupOf(0), 3, 0, kAll);
  Write(kFirst, kData + 4);
  Write(kNextSubgroup, kData + 8);
  Barrier(0, {0, kAll}, 2);
  EXPECT_TRUE(Read(kNextSubgroup));
  Barrier(0, {0, kAll}, 3);
  EXPECT_FALSE(Read(kNextSubgroup));
  EXPECT_TRUE(Read(kNextSubgroup, kData + 4));
  EXPECT_TRUE(Read(kFirst, kData + 8));
}

TEST_F(Races, OnlySharedBytesRace) {
  Write(kFirst, kData - 8, 8);
  EXPECT_FALSE(Write(kNextLane, kData, 1));
  EXPECT_FALSE(Write(kNextSubgroup, kData + 1, 1));
  EXPECT_FALSE(Write(kSecondGroup, kData + 2, 2));
  EXPECT_FALSE(Read(kNextLane, kData, 1));
  EXPECT_TRUE(Read(kNextLane, kData, 2));
  EXPECT_TRUE(Read(kFirst, kData - 8, 12));
  EXPECT_EQ(races_.back().position, kData);
}

TEST_F(Races, LaterReadsDoNotHideAnEarlierOne) {
  Read(kNextSubgroup);
  for (int i = 0; i < 100; ++i) Do(kFirst, kData, {.action = Action::kRead, .lanes = kAll});
  detector_.SubgroupBarrier(GroupOf(0), 0, kAll);
  ASSERT_TRUE(Write(kFirst));
  EXPECT_EQ(races_.back().earlier.invocation, kNextSubgroup);
  EXPECT_EQ(races_.back().earlier.site, 1U);
}

TEST_F(Races, AtomicsRaceWithPlainAccessesInEitherOrder) {
  Read(kFirst, kFlag);
  EXPECT_FALSE(Update(kFirst, Order::kRelaxed));
  EXPECT_TRUE(Update(kSecondGroup, Order::kRelaxed));
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(Update(kFirst, Order::kRelaxed));
  EXPECT_TRUE(Read(kFirst, kFlag));
}

TEST_F(Races, ANearAtomicDoesNotHideADistantOneFromANarrowScope) {
  Update(kSecondGroup, Order::kRelease);
  Update(kFirst, Order::kAcquire);
  EXPECT_TRUE(Update(kNextLane, Order::kRelaxed, kFlag, Scope::kWorkgroup));
}

TEST_F(Races, AtomicsRaceOutsideEitherOnesScope) {
  Update(kFirst, Order::kRelaxed, kFlag, Scope::kWorkgroup);
  EXPECT_FALSE(Update(kNextSubgroup, Order::kRelaxed));
  EXPECT_TRUE(Update(kSecondGroup, Order::kRelaxed));
}

TEST_F(Races, WritesOfOneValueDoNotRaceButReadsDo) {
  space_ = Space::kWorkgroup;
  std::array<std::byte, 4> memory = {};
  const std::array<std::byte, 4> one = {std::byte{1}};
  PerLane<const std::byte*> values;
  values.fill(one.data());
  const Accesses write = {
      .action = Action::kWrite, .lanes = kAll, .values = values.data(), .memory = memory.data()};
  EXPECT_FALSE(Do(kFirst, 0, write));
  EXPECT_TRUE(Do(kNextSubgroup, 0, write));
  Barrier(0);
  memory = one;
  Read(kFirst, 0);
  EXPECT_FALSE(Do(kFirst, 0, {.action = Action::kWrite, .values = values.data()}));
  ASSERT_TRUE(Do(kNextSubgroup, 0, write));
  EXPECT_EQ(races_.back().earlier.action, Action::kRead);
  Barrier(0);
  EXPECT_FALSE(Do(kFirst, 0, write));
  EXPECT_FALSE(Do(kNextSubgroup, 0, write));
}

TEST_F(Races, OrderPassesThroughBarriersAndAReleaseSequence) {
  Write(kNextSubgroup);
  Barrier(0);
  Write(kNextSubgroup, kData + 4);
  Store(kFirst, Order::kRelease);
  Update(kThirdGroup, Order::kRelaxed);
  Load(kSecondGroup, Order::kAcquire);
  EXPECT_TRUE(Read({1, 40}));
  Barrier(1);
  EXPECT_FALSE(Read({1, 40}));
  EXPECT_TRUE(Read({1, 40}, kData + 4));
  EXPECT_TRUE(Read(kThirdGroup));
}

TEST_F(Races, AnotherInvocationsStoreEndsAReleaseSequence) {
  Write(kFirst);
  Store(kFirst, Order::kRelease);
  Store(kThirdGroup, Order::kRelaxed);
  Load(kSecondGroup, Order::kAcquire);
  EXPECT_TRUE(Read(kSecondGroup));
}

TEST_F(Races, AVolatileFlagNeedsAFenceOnEachSide) {
  Write(kFirst);
  Fence(kFirst);
  Write(kFirst, kData + 4);
  Do(kFirst, kFlag, {.action = Action::kWrite, .is_volatile = true});
  EXPECT_FALSE(Do(kSecondGroup, kFlag, {.action = Action::kRead, .is_volatile = true}));
  EXPECT_TRUE(Read(kSecondGroup));
  Fence(kSecondGroup, Scope::kWorkgroup);
  EXPECT_TRUE(Read(kSecondGroup));
  Fence(kSecondGroup);
  EXPECT_FALSE(Read(kSecondGroup));
  EXPECT_TRUE(Read(kSecondGroup, kData + 4));
}

TEST_F(Races, LanesThatCountOnRunningInStepRace) {
  space_ = Space::kWorkgroup;
  Do(kFirst, 0, {.action = Action::kWrite, .is_volatile = true});
  EXPECT_FALSE(Do(kNextSubgroup, 0, {.action = Action::kRead, .is_volatile = true}));
  EXPECT_TRUE(Do(kNextLane, 0, {.action = Action::kRead, .is_volatile = true}));
}

TEST_F(Races, AReleaseReachesNoFurtherThanItsScope) {
  Write(kFirst);
  Fence(kFirst, Scope::kWorkgroup);
  Store(kFirst, Order::kRelaxed);
  Load(kNextSubgroup, Order::kAcquire);
  Load(kSecondGroup, Order::kAcquire);
  EXPECT_FALSE(Read(kNextSubgroup));
  EXPECT_TRUE(Read(kSecondGroup));
}

TEST_F(Races, ALockOrdersThoseWhoTakeIt) {
  for (uint32_t i = 0; i < 200; ++i) {
    const Invocation who = {i % 7, i % 64};
    Update(who, Order::kAcquire);
    Read(who);
    Write(who);
    Store(who, Order::kRelease);
  }
  EXPECT_TRUE(races_.empty());
  EXPECT_TRUE(Read({9, 0}));
}

TEST_F(Races, TheLastWorkgroupReadsAllAndResetsTheCounter) {
  constexpr uint64_t kGroups = 300;
  for (uint64_t group = 0; group < kGroups; ++group) {
    Write({group, 40}, kData + group * 4);
    Fence({group, 40});
    Barrier(group);
    Update({group, 0}, Order::kRelaxed);
    Barrier(group);
    if (group + 1 < kGroups) End(group);
  }
  const Invocation last = {kGroups - 1, 5};
  EXPECT_FALSE(Write(last, kFlag));
  Fence(last);
  for (uint64_t group = 0; group < kGroups; ++group) Read(last, kData + group * 4);
  EXPECT_TRUE(races_.empty());
}

TEST_F(Races, LookingBackTakesLittleForEachWorkgroup) {
  constexpr uint64_t kGroups = 1024;
  for (uint64_t group = 0; group < kGroups; ++group) {
    if (group > 0) {
      Load({group, 3}, Order::kAcquire, kFlag + (group - 1) * 4);
      Barrier(group);
      Read({group, 0}, kData + group / 2 * 4);
    }
    Write({group, 0}, kData + group * 4);
    Store({group, 0}, Order::kRelease, kFlag + group * 4);
    End(group);
  }
  EXPECT_TRUE(races_.empty());
  EXPECT_LT(detector_.clock_merges(), kGroups * 200);
  EXPECT_LT(detector_.peak_bytes(), kGroups * 4096);
}

TEST_F(Races, AGridWideBarrierDoesNotCompareAllPairsOfWorkgroups) {
  constexpr uint64_t kGroups = 512;
  MeetTwice(kGroups);
  EXPECT_TRUE(races_.empty());
  EXPECT_LT(detector_.clock_merges(), kGroups * 450);
  EXPECT_LT(detector_.peak_bytes(), kGroups * 16384);
}

TEST_F(Races, FlagsThatHaveHeardTheSameShareTheirClocks) {
  constexpr uint64_t kGroups = 1024;
  for (uint64_t group = 0; group < kGroups; ++group) {
    Update({group, 0}, Order::kAcquireRelease, kFlag + group % 3 * 4);
    Update({group, 0}, Order::kAcquireRelease, kFlag + group % 5 * 4);
    End(group);
  }
  EXPECT_LT(detector_.clock_merges(), kGroups * 150);
}

TEST_F(Races, BarriersAloneMakeNoClocksAndLittleShadow) {
  constexpr uint64_t kGroups = 2048;
  for (uint64_t group = 0; group < kGroups; ++group) {
    for (const uint32_t local : {0, 32}) {
      const uint64_t position = kData + (group * 64 + local) * 4;
      Do({group, local}, position, {.action = Action::kWrite, .lanes = kAll}, 4);
      Barrier(group);
    }
    End(group);
  }
  EXPECT_EQ(detector_.clock_merges(), 0U);
  EXPECT_LT(detector_.peak_bytes(), 2 * kGroups * 64 * 4);
}

TEST_F(Races, ALongKernelNeedsNoMoreShadow) {
  Write(kSecondGroup, kData + 4);
  for (int i = 0; i < 5000; ++i) {
    Write(kFirst);
    Barrier(0);
  }
  EXPECT_LT(detector_.peak_bytes(), 16384U);
  ASSERT_TRUE(Read(kFirst, kData + 4));
  EXPECT_EQ(races_[0].earlier.site, 1U);
}

TEST_F(Races, WorkgroupMemoryIsEachWorkgroupsOwn) {
  space_ = Space::kWorkgroup;
  Write(kFirst, 0);
  EXPECT_FALSE(Write(kSecondGroup, 0));
  End(0);
  EXPECT_FALSE(Read(kThirdGroup, 0));
  EXPECT_TRUE(Write({2, 1}, 0));
}

TEST_F(Races, ForgottenMemoryHasNoPast) {
  Write(kFirst, kData - 16, 32);
  detector_.Forget(kData - 4, 8);
  EXPECT_FALSE(Write(kSecondGroup, kData - 4, 8));
  EXPECT_TRUE(Write(kSecondGroup, kData + 4));
}

}  // namespace
}  // namespace davit::null::check
