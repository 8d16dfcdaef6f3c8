// Launches of several rounds: the changed word, and feedback.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// What the relay kernel works on.
template <typename T>
struct Relay {
  Relay(size_t a_count, size_t b_count) {
    for (const uint32_t word : RandomWords(a_count, 1)) a.push_back(static_cast<T>(word));
    for (const uint32_t word : RandomWords(b_count, 2)) b.push_back(static_cast<T>(word));
  }

  Relay After(uint32_t rounds) const {
    Relay next = *this;
    for (uint32_t round = 0; round < rounds; ++round) {
      const Relay last = next;
      for (size_t i = 0; i < a.size(); ++i) {
        next.a[i] = static_cast<T>((last.a[a.size() - 1 - i] * 3U) + i);
      }
      for (size_t i = 0; i < b.size(); ++i) {
        next.b[i] = static_cast<T>(last.b[(i + 1) % b.size()] + last.a[i % a.size()]);
      }
    }
    return next;
  }

  LaunchPlan Launch(const Pipeline& relay, uint32_t rounds) const {
    return {.element_count = std::max(a.size(), b.size()),
            .fixpoint_iterations = rounds,
            .feedback = {relay.feedback("next_a", "a"), relay.feedback("next_b", "b")}};
  }

  std::vector<T> a;
  std::vector<T> b;
};

LaunchPlan CountdownLaunch(const Pipeline& countdown, uint64_t count, uint32_t rounds) {
  return {.element_count = count,
          .fixpoint_iterations = rounds,
          .changed = countdown.word("changed", 4)};
}

class Rounds : public BothWays {
 protected:
  void SetUp() override { Need(DAVIT_CAP_FIXPOINT); }

  // Each binding starts `skew` times its own number of smallest steps into its buffer.
  template <typename T>
  void ExpectRelay(const Pipeline& relay, const Relay<T>& start, uint32_t rounds,
                   uint64_t skew) const {
    const uint64_t unit =
        std::max(relay.plan().bindings[0].alignment, device_.info().min_binding_alignment);
    std::vector<Buffer> buffers;
    std::vector<BufferRange> ranges;
    for (uint64_t slot = 0; slot < 4; ++slot) {
      const std::vector<T>& values = slot % 2 == 0 ? start.a : start.b;
      const uint64_t offset = skew * unit * (slot + 1);
      const uint64_t bytes = values.size() * sizeof(T);
      buffers.push_back(Upload(std::vector<uint8_t>(offset + bytes + 16, 0xee)));
      ranges.push_back(buffers.back().range(offset, bytes));
      if (slot < 2) queue_.write(ranges.back(), values);
    }
    Perform(CommandList().dispatch(relay, start.Launch(relay, rounds), ranges));
    // Nothing is fed back after the last round.
    const Relay<T> before_last = start.After(rounds - 1);
    const Relay<T> last = before_last.After(1);
    EXPECT_TRUE(queue_.read<T>(ranges[0]) == before_last.a);
    EXPECT_TRUE(queue_.read<T>(ranges[1]) == before_last.b);
    EXPECT_TRUE(queue_.read<T>(ranges[2]) == last.a);
    EXPECT_TRUE(queue_.read<T>(ranges[3]) == last.b);
    for (const Buffer& buffer : buffers) {
      EXPECT_EQ(Download(buffer.range(buffer.size() - 16)), Words(4, 0xeeeeeeee));
    }
  }
};

TEST_P(Rounds, RunAsManyTimesAsAskedOnAnyGrid) {
  const Pipeline step = Build("step");
  for (const uint64_t count :
       {uint64_t{1}, uint64_t{1000}, uint64_t{64} * MoreThanResident(step)}) {
    Words expected = RandomWords(count);
    const Buffer state = Upload(expected);
    for (const uint32_t rounds : {1, 2, 7}) {
      Perform(CommandList().dispatch(step, WithRounds(StepLaunch(count, 5), rounds), {state}));
      for (uint32_t round = 0; round < rounds; ++round) expected = Affine(expected, 3, 5);
      EXPECT_TRUE(Same(Download(state), expected)) << rounds << " rounds";
    }
  }
}

TEST_P(Rounds, TheKernelSeesTheGridThatWasAskedFor) {
  const Pipeline census = Build("census");
  for (const Extent<uint64_t>& grid : {Extent<uint64_t>(7, 5, 3), {1, 66'000}, {3, 0}}) {
    const Buffer tally = Upload(Words(8));
    Perform(CommandList().dispatch(census, WithRounds({.grid = grid}, 2), {tally}));
    Words expected = Census(grid);
    for (size_t sum = 0; sum < 4; ++sum) expected[sum] *= 2;
    EXPECT_EQ(Download(tally), expected);
  }
}

TEST_P(Rounds, StopAfterTheFirstThatChangesNothing) {
  const Pipeline countdown = Build("countdown");
  // In rising order, so that a backend which never stops fails before it is asked for billions.
  for (const uint32_t limit : {1U, 17U, 18U, 19U, 1000U, UINT32_MAX}) {
    Words start(5000, 2);
    start[4321] = 17;
    const Buffer values = Upload(start);
    const Buffer status = Upload(Words{0, limit % 2});
    Perform(CommandList().dispatch(countdown, CountdownLaunch(countdown, 5000, limit),
                                   {values, status}));
    ASSERT_EQ(Download(status), (Words{std::min(limit, 18U), limit < 18 ? 2U : 0U})) << limit;
    for (uint32_t& value : start) value -= std::min(value, limit);
    EXPECT_TRUE(Same(Download(values), start));
  }
}

TEST_P(Rounds, OneLaunchThatStoppedDoesNotStopTheNext) {
  const Pipeline countdown = Build("countdown");
  const Buffer values = Upload(Words(100));
  const Buffer status = Upload(Words(2));
  const LaunchPlan launch = CountdownLaunch(countdown, 100, 1000);
  Perform(CommandList()
              .dispatch(countdown, launch, {values, status})
              .fill(values, 3U)
              .dispatch(countdown, launch, {values, status})
              .fill(values, 5U)
              .dispatch(countdown, launch, {values, status}));
  EXPECT_EQ(Download(status), (Words{1 + 4 + 6, 0}));
}

TEST_P(Rounds, ReadAnIndirectGridAnewEachTime) {
  Need(DAVIT_CAP_INDIRECT_DISPATCH);
  const Pipeline frontier = Build("frontier");
  const Buffer state = Upload(Words{2000, 1, 1, 0});
  Perform(CommandList().dispatch_indirect(frontier, WithRounds({}, 3), {state}, state));
  EXPECT_EQ(Download(state), (Words{6750, 1, 1, 2000 + 3000 + 4500}));
}

TEST_P(Rounds, TheChangedWordMayBePartOfTheIndirectGrid) {
  Need(DAVIT_CAP_INDIRECT_DISPATCH);
  const Pipeline frontier = Build("frontier");
  const LaunchPlan launch = {.fixpoint_iterations = 1000, .changed = frontier.word("grid", 0)};
  for (const auto& [first, visits] : {std::pair(8192U, 16'383U), {1U, 1U}, {0U, 0U}}) {
    const Buffer state = Upload(Words{first, 1, 1, 0});
    Perform(CommandList().dispatch_indirect(frontier, launch, {state}, state));
    EXPECT_EQ(Download(state), (Words{0, 1, 1, visits}));
  }
}

TEST_P(Rounds, FeedBackSeveralPairsAtAnySizeAndOffset) {
  const Pipeline relay = Build("relay");
  ExpectRelay(relay, Relay<uint32_t>(1, 1), 1, 0);
  ExpectRelay(relay, Relay<uint32_t>(5, 0), 2, 1);
  ExpectRelay(relay, Relay<uint32_t>(1027, 66), 5, 0);
  ExpectRelay(relay, Relay<uint32_t>(333, 4099), 4, 1);
  ExpectRelay(relay, Relay<uint32_t>((size_t{64} * MoreThanResident(relay)) + 1, 9), 3, 0);
}

TEST_P(Rounds, FeedBackBytes) {
  Need(DAVIT_CAP_INT8);
  const Pipeline relay = device_.create_pipeline(
      Program::from_source(KernelSource("relay"), "relay.comp", {.defines = {"T=uint8_t"}}));
  for (const uint64_t skew : {0, 1, 4}) ExpectRelay(relay, Relay<uint8_t>(1047, 3), 4, skew);
}

TEST_P(Rounds, WrongFeedbackIsRefusedAndNothingRuns) {
  const Pipeline relay = Build("relay");
  const Buffer a = Upload(Words{1, 2});
  const Buffer b = Upload(Words{3, 4});
  const Buffer next_a = Upload(Words{5, 6});
  const Buffer next_b = Upload(Words{7, 8});
  const auto run = [&](const std::vector<Feedback>& feedback, List<BufferRange> bindings) {
    Perform(CommandList().dispatch(
        relay, {.grid = {1}, .fixpoint_iterations = 2, .feedback = feedback}, bindings));
  };
  const std::vector<BufferRange> apart = {a, b, next_a, next_b};
  EXPECT_TRUE(Refused([&] { run({{2, 4}}, apart); }, {"slot 4"}));
  EXPECT_TRUE(Refused([&] { run({{2, 2}}, apart); }, {"overlap"}));
  EXPECT_TRUE(Refused([&] { run({{2, 0}, {3, 0}}, apart); }, {"overlap"}));
  EXPECT_TRUE(Refused([&] { run({{2, 0}, {0, 1}}, apart); }, {"overlap"}));
  EXPECT_TRUE(Refused([&] { run({{2, 0}}, {next_a, b, next_a, next_b}); }, {"overlap"}));
  EXPECT_TRUE(Refused([&] { run({{2, 0}}, {a.range(0, 4), b, next_a, next_b}); }, {"8 bytes"}));
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { run(std::vector<Feedback>(DAVIT_MAX_FEEDBACK + 1, {2, 0}), apart); }));
  EXPECT_EQ(Download(next_a), (Words{5, 6}));
}

TEST_P(Rounds, AWrongChangedWordOrNoRoundsIsRefused) {
  const Pipeline affine = Build("affine");
  const Buffer x = Upload(Words{1, 2});
  const Buffer y = Upload(Words{3, 4});
  LaunchPlan launch = AffineLaunch(2, 1, 1);
  const auto run = [&] { Perform(CommandList().dispatch(affine, launch, {x, y})); };
  for (const Word word : {Word{0, 0}, {2, 0}, {1, 2}, {1, 8}, {1, UINT64_MAX - 3}}) {
    launch.changed = word;
    EXPECT_TRUE(Refused(run, {"changed word"}));
  }
  launch = WithRounds(AffineLaunch(2, 1, 1), 0);
  EXPECT_TRUE(Refused(run, {"fixpoint_iterations"}));
  EXPECT_EQ(Download(y), (Words{3, 4}));
}

INSTANTIATE_TEST_SUITE_P(, Rounds, testing::Bool(), BothWays::Name);

class HostRounds : public Contract {
 protected:
  void SetUp() override { Need(DAVIT_CAP_FIXPOINT); }
};

TEST_F(HostRounds, FeedBackIntoInputsAndLeaveTheHostsAsTheyWere) {
  const Pipeline relay = Build("relay", kUncached);
  for (const auto& [count, repeats] : {std::pair(3U, 40U), {1025U, 40U}, {70'001U, 2U}}) {
    const Relay<uint32_t> start(count, 7);
    const Relay<uint32_t> expected = start.After(4);
    Relay<uint32_t> given = start;
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
      Words a(count);
      Words b(7);
      dispatch_into(relay, start.Launch(relay, 4), {given.a, given.b}, {a, b});
      ASSERT_TRUE(Same(a, expected.a)) << "repeat " << repeat;
      ASSERT_EQ(b, expected.b);
      ASSERT_TRUE(given.a == start.a && given.b == start.b);
    }
  }
}

TEST_F(HostRounds, OneInputGivenTwiceIsFedBackAsTwo) {
  const Pipeline relay = Build("relay");
  Relay<uint32_t> start(100, 100);
  start.b = start.a;
  const Outputs outputs = dispatch(relay, start.Launch(relay, 3), {start.a, start.a});
  EXPECT_TRUE(Same(outputs["next_a"].to_vector<uint32_t>(), start.After(3).a));
  EXPECT_TRUE(Same(outputs["next_b"].to_vector<uint32_t>(), start.After(3).b));
}

TEST_F(HostRounds, StopAfterTheFirstThatChangesNothing) {
  const Pipeline countdown = Build("countdown");
  for (uint32_t repeat = 0; repeat < 40; ++repeat) {
    Words values(300, 1);
    values[repeat] = repeat + 1;
    const Outputs outputs =
        dispatch(countdown, CountdownLaunch(countdown, 300, 100'000), {values, Words(2)});
    ASSERT_EQ(outputs["rounds"].to_vector<uint32_t>(), (Words{repeat + 2, 0}));
    ASSERT_EQ(outputs["values"].to_vector<uint32_t>(), Words(300));
  }
}

TEST_F(HostRounds, LaunchesThatDifferOnlyInTheirRoundsShareNoResult) {
  const Pipeline affine = Build("affine");
  const Words x = {1};
  LaunchPlan launch = WithRounds(AffineLaunch(1, 2, 0), 3);
  EXPECT_EQ(OutputOf(affine, launch, {x}), Words{2});
  launch.feedback = {affine.feedback("y", "x")};
  EXPECT_EQ(OutputOf(affine, launch, {x}), Words{8});
  EXPECT_EQ(OutputOf(affine, WithRounds(launch, 4), {x}), Words{16});
  const Pipeline countdown = Build("countdown");
  const Words status(2);
  launch = CountdownLaunch(countdown, 1, 9);
  EXPECT_EQ(dispatch(countdown, launch, {x, status})[1].to_vector<uint32_t>(), (Words{2, 0}));
  launch.changed.reset();
  EXPECT_EQ(dispatch(countdown, launch, {x, status})[1].to_vector<uint32_t>(), (Words{9, 2}));
}

TEST_F(HostRounds, TheItemsOfABatchEachRunTheirOwn) {
  const Pipeline relay = Build("relay");
  const Relay<uint32_t> start(2000, 2000);
  std::vector<Dispatch> batch;
  for (uint32_t rounds = 1; rounds <= 10; ++rounds) {
    batch.push_back({&relay, start.Launch(relay, rounds), {start.a, start.b}});
  }
  Relay<uint32_t> expected = start;
  for (const Outputs& outputs : dispatch(batch)) {
    expected = expected.After(1);
    EXPECT_TRUE(Same(outputs["next_b"].to_vector<uint32_t>(), expected.b));
  }
}

}  // namespace
}  // namespace davit::conformance
