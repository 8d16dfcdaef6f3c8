// Launch plans: grids, counts, parameters and shared memory.

#include <cstddef>
#include <cstdint>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Launches : public Contract {
 protected:
  // What kernels/census.comp records of a grid of `grid` workgroups of `size`.
  static Words Census(const Extent<uint64_t>& grid, const Extent<uint64_t>& size = {1}) {
    const uint64_t invocations = size[0] * size[1] * size[2];
    const uint64_t count = grid[0] * grid[1] * grid[2] * invocations;
    Words census(8);
    census[0] = static_cast<uint32_t>(count);
    for (size_t axis = 0; axis < 3; ++axis) {
      census[1 + axis] = static_cast<uint32_t>(count * ((grid.at(axis) * size.at(axis)) - 1) / 2);
      census[4 + axis] = static_cast<uint32_t>(grid.at(axis));
    }
    census[7] = static_cast<uint32_t>(invocations - 1);
    return census;
  }

  Pipeline DynamicReverse(const Key& array) const {
    Need(DAVIT_CAP_SPIRV);
    Need(DAVIT_CAP_DYNAMIC_SHARED);
    return Build("reverse", {.plan = reflect(KernelNamed("reverse")).add_shared(array)});
  }
};

TEST_F(Launches, TheGridFollowsFromTheCountRoundedUp) {
  const Pipeline census = Build("census", {.constants = {{0, 10}}});
  for (const uint64_t count : {1, 9, 10, 11, 1000, 1001}) {
    EXPECT_EQ(OutputOf(census, {.element_count = count}, {Words(8)}),
              Census({(count + 9) / 10}, {10}));
  }
}

TEST_F(Launches, EveryInvocationOfAThreeDimensionalGridRunsOnce) {
  const Pipeline census = Build("census", {.constants = {{0, 5}, {1, 3}, {2, 3}}});
  EXPECT_EQ(OutputOf(census, {.element_count = 1, .grid = {4, 7, 2}}, {Words(8)}),
            Census({4, 7, 2}, {5, 3, 3}));
}

TEST_F(Launches, AnEmptyGridSucceedsAndRunsNothing) {
  const Pipeline census = Build("census");
  const Buffer buffer = Upload(Words(8, 3));
  for (const Extent<uint64_t>& grid : {Extent<uint64_t>(), {0, 1, 1}, {5, 0, 1}, {5, 5, 0}}) {
    EXPECT_EQ(OutputOf(census, {.grid = grid}, {Words(8, 3)}), Words(8, 3));
    queue_.run(CommandList().dispatch(census, {.grid = grid}, {buffer}));
  }
  EXPECT_EQ(Download(buffer), Words(8, 3));
}

TEST_F(Launches, GridsPast65535RunAlongEachAxis) {
  Need(DAVIT_CAP_DEFINED_RESULTS);
  const Pipeline census = Build("census");
  for (const Extent<uint64_t>& grid : {Extent<uint64_t>(65'537), {1, 65'536, 1}, {1, 1, 66'001}}) {
    EXPECT_EQ(OutputOf(census, {.grid = grid}, {Words(8)}), Census(grid));
  }
}

TEST_F(Launches, CountsThatOverflowAreRefused) {
  const Pipeline affine = Build("affine");
  Words output(1, 9);
  for (const uint64_t count : {UINT64_MAX, (uint64_t{1} << 62) + 1}) {
    EXPECT_THROW(dispatch_into(affine, AffineLaunch(count, 1, 1), {Words{1}}, {output}), Error);
  }
  EXPECT_EQ(output, Words{9});
}

TEST_F(Launches, MayRepeatTheProgramsWorkgroupSizeButNotChangeIt) {
  const Pipeline step = Build("step");
  LaunchPlan launch = StepLaunch(1, 2);
  launch.workgroup_size = {64};
  EXPECT_EQ(OutputOf(step, launch, {Words{1}}), Words{5});
  launch.workgroup_size = {32};
  EXPECT_TRUE(Refused([&] { dispatch(step, launch, {Words{1}}); }, {"32", "64"}));
}

TEST_F(Launches, Carry256BytesOfParameters) {
  const Words words = RandomWords(64);
  EXPECT_EQ(OutputOf(Build("parameters"),
                     {.element_count = 64, .parameters = Parameters::from_bytes(words)}),
            words);
}

TEST_F(Launches, ParametersMayHaveAStructsPaddingAndNoMore) {
  const Pipeline affine = Build("affine");
  const auto run = [&](const Words& parameters) {
    return OutputOf(affine, {.element_count = 1, .parameters = Parameters::from_bytes(parameters)},
                    {Words{3}});
  };
  EXPECT_EQ(run({2, 1, 99, 99}), Words{7});
  EXPECT_TRUE(Refused([&] { run({}); }));
  EXPECT_TRUE(Refused([&] { run({2}); }));
  EXPECT_TRUE(Refused([&] { run({2, 1, 0, 0, 0}); }));
}

TEST_F(Launches, OptionsThatMeanNothingAreRefused) {
  const Pipeline census = Build("census");
  EXPECT_TRUE(
      Refused([&] { dispatch(census, {.grid = {1}, .fixpoint_iterations = 0}, {Words(8)}); }));
  EXPECT_TRUE(Refused([&] { dispatch(census, {.grid = {1}, .shared_bytes = 4}, {Words(8)}); }));

  const Buffer buffer = Upload(Words(8));
  const BufferRange range = buffer;
  DavitLaunchPlan launch = LaunchPlan{.grid = {1}}.raw();
  launch.flags = 1U << 30;
  const DavitCommand command{
      sizeof(command), DAVIT_COMMAND_DISPATCH, census.handle(), &launch, &range, 1};
  const DavitSubmission submission{sizeof(submission), 1, sizeof(command), 0, &command};
  DavitTicket ticket = 0;
  EXPECT_THROW(check(api_.queue_submit(queue_.handle(), &submission, &ticket)), Error);
  EXPECT_EQ(Download(buffer), Words(8));
}

TEST_F(Launches, EachSizesTheDynamicSharedArrayUpToTheLimit) {
  const Pipeline reverse = DynamicReverse("tile");
  const uint64_t room = device_.info().max_shared_bytes - reverse.static_shared_bytes();
  for (const uint64_t count : {uint64_t{1}, uint64_t{1000}, room / 4, uint64_t{33}}) {
    const Words words = RandomWords(count);
    const LaunchPlan launch{.element_count = count, .grid = {1}, .shared_bytes = 4 * count};
    EXPECT_TRUE(Same(OutputOf(reverse, launch, {words}), {words.rbegin(), words.rend()}));
  }
  for (const uint64_t bytes : {room + 4, UINT64_MAX - 3}) {
    EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] {
      dispatch(reverse, {.element_count = 1, .shared_bytes = bytes}, {Words{1}});
    }));
  }
}

TEST_F(Launches, ACommandListBindsNothingForTheSharedArray) {
  const Pipeline reverse = DynamicReverse(1);
  const Buffer source = Upload(Words{1, 2, 3});
  const Buffer result = device_.create_buffer(12);
  queue_.run(CommandList().dispatch(reverse, {.grid = {1}, .shared_bytes = 12}, {source, result}));
  EXPECT_EQ(Download(result), (Words{3, 2, 1}));
}

}  // namespace
}  // namespace davit::conformance
