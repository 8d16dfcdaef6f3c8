// Cooperative launches, whose workgroups may wait for each other.

#include <cstdint>
#include <string>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// What the meeting kernel does to its state.
Words AfterMeetings(Words state, uint32_t rounds) {
  for (uint32_t round = 0; round < rounds; ++round) {
    const Words posted = state;
    for (uint32_t group = 0; group < state.size(); ++group) {
      state[group] = (posted[(group + 1) % state.size()] * 3) + group;
    }
  }
  return state;
}

class Cooperative : public BothWays {
 protected:
  void SetUp() override { Need(DAVIT_CAP_COOPERATIVE); }

  LaunchPlan MeetingLaunch(uint64_t groups, uint32_t rounds = 1) const {
    // Seconds either way. A CPU looks faster, and its threads may wait long for their turn.
    const uint32_t patience = device_.info().kind == DeviceKind::kGpu ? 1 << 19 : 1 << 27;
    return {.grid = {groups},
            .parameters = Parameters::of(patience),
            .cooperative = true,
            .fixpoint_iterations = rounds};
  }

  void ExpectMeeting(const Pipeline& meeting, uint64_t groups, uint32_t rounds) const {
    const Words start = RandomWords(groups);
    const Buffer state = Upload(start);
    const Buffer board = Upload(Words(2 + groups));
    Perform(CommandList().dispatch(meeting, MeetingLaunch(groups, rounds), {state, board}));
    ASSERT_EQ(Download(board.range(4, 4)), Words{0}) << "a workgroup waited in vain";
    EXPECT_TRUE(Same(Download(state), AfterMeetings(start, rounds)));
  }
};

TEST_P(Cooperative, AllWorkgroupsMeetUpToTheLimit) {
  const Pipeline meeting = Build("meeting");
  const uint64_t limit = meeting.max_cooperative_workgroups();
  ASSERT_GE(limit, 1U);
  for (const uint64_t groups : {uint64_t{1}, (limit + 1) / 2, limit})
    ExpectMeeting(meeting, groups, 1);
}

TEST_P(Cooperative, AllWorkgroupsMeetInEveryRound) {
  Need(DAVIT_CAP_FIXPOINT);
  const Pipeline meeting = Build("meeting");
  ExpectMeeting(meeting, meeting.max_cooperative_workgroups(MeetingLaunch(1, 3)), 3);
}

TEST_P(Cooperative, OneWorkgroupMoreIsAnErrorThatGivesTheLimitAndNothingRuns) {
  const Pipeline meeting = Build("meeting");
  const Buffer state = Upload(Words{1});
  const Buffer board = Upload(Words(2));
  for (uint32_t rounds = 1; rounds <= (device_.has(DAVIT_CAP_FIXPOINT) ? 2 : 1); ++rounds) {
    LaunchPlan launch = MeetingLaunch(1, rounds);
    const uint64_t limit = meeting.max_cooperative_workgroups(launch);
    for (const Extent<uint64_t>& grid : {Extent<uint64_t>(limit + 1), {1, limit, 2}}) {
      launch.grid = grid;
      EXPECT_TRUE(Fails(
          Code::kResourceExhausted,
          [&] { Perform(CommandList().fill(state, 2U).dispatch(meeting, launch, {state, board})); },
          {std::to_string(limit)}));
    }
  }
  EXPECT_EQ(Download(state), Words{1});
  ExpectMeeting(meeting, 1, 1);
}

TEST_P(Cooperative, AGridMayHaveThreeAxesOrBeEmptyButNotBeIndirect) {
  const Pipeline census = Build("census");
  const uint64_t side = census.max_cooperative_workgroups() >= 4 ? 2 : 1;
  for (const Extent<uint64_t>& grid : {Extent<uint64_t>(1, side, side), {0, 1}}) {
    const Buffer tally = Upload(Words(8));
    Perform(CommandList().dispatch(census, {.grid = grid, .cooperative = true}, {tally}));
    EXPECT_EQ(Download(tally), Census(grid));
  }
  if (!device_.has(DAVIT_CAP_INDIRECT_DISPATCH)) return;
  const Buffer ones = Upload(Words(8, 1));
  EXPECT_TRUE(Refused(
      [&] {
        Perform(CommandList().dispatch_indirect(census, {.cooperative = true}, {ones}, ones));
      },
      {"indirect"}));
}

INSTANTIATE_TEST_SUITE_P(, Cooperative, testing::Bool(), BothWays::Name);

using HostCooperative = Cooperative;

TEST_F(HostCooperative, ItemsOfABatchEachHaveTheWholeDevice) {
  const Pipeline meeting = Build("meeting");
  const uint64_t limit = meeting.max_cooperative_workgroups();
  const Words start = RandomWords(limit);
  const Words board(2 + limit);
  const Dispatch item = {&meeting, MeetingLaunch(limit), {start, board}};
  for (const Outputs& outputs : dispatch({item, item, item})) {
    EXPECT_EQ(outputs[1].as<uint32_t>()[1], 0U) << "a workgroup waited in vain";
    EXPECT_TRUE(Same(outputs[0].to_vector<uint32_t>(), AfterMeetings(start, 1)));
  }
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { dispatch(meeting, MeetingLaunch(limit + 1), {start, board}); },
                    {std::to_string(limit)}));
}

TEST_F(HostCooperative, TheLimitHoldsWithAllTheSharedMemory) {
  Need(DAVIT_CAP_DYNAMIC_SHARED);
  const Pipeline reverse =
      Build("reverse", {.plan = reflect(KernelNamed("reverse")).add_shared("tile")});
  LaunchPlan launch = {.element_count = 3, .shared_bytes = 12, .cooperative = true};
  const uint64_t roomy = reverse.max_cooperative_workgroups(launch);
  launch.shared_bytes = device_.info().max_shared_bytes - reverse.static_shared_bytes();
  const uint64_t limit = reverse.max_cooperative_workgroups(launch);
  EXPECT_LE(limit, roomy);
  launch.grid = {limit};
  // With nothing to reverse, the workgroups write nothing, and so do not race.
  EXPECT_EQ(OutputOf(reverse, launch, {Words()}), Words(3));
  launch.grid = {limit + 1};
  EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] { dispatch(reverse, launch, {Words()}); }));
}

}  // namespace
}  // namespace davit::conformance
