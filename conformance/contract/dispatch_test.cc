// `dispatch` on host memory, singly and in batches.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Dispatches = Contract;

TEST_F(Dispatches, WorkAtEverySizeFromEmptyToSeveralMebibytes) {
  const Pipeline affine = Build("affine", kUncached);
  for (const size_t count : {0, 1, 63, 65, 1024, 16'384, 16'385, 262'145, 1'300'003, 5}) {
    const Words x = RandomWords(count);
    EXPECT_TRUE(Same(OutputOf(affine, AffineLaunch(count, 5, 3), {x}), Affine(x, 5, 3)));
  }
}

TEST_F(Dispatches, OutputsStartAsZerosWhateverRanBefore) {
  const Pipeline affine = Build("affine", kUncached);
  const Pipeline sparse = Build("sparse", kUncached);
  for (const uint32_t count : {3, 5000, 300'000}) {
    Words storage(count);
    dispatch_into(affine, AffineLaunch(count, 0, 0xdead), {Words(count)}, {storage});
    for (const uint32_t place : {0U, count - 1}) {
      dispatch_into(sparse, {.grid = {1}, .parameters = Parameters::of(place)}, {}, {storage});
      Words expected(count);
      expected[place] = 7;
      EXPECT_TRUE(Same(storage, expected));
    }
  }
}

// A backend may try several ways to run a dispatch that it sees often.
constexpr uint32_t kRepeats = 70;

TEST_F(Dispatches, EveryRepeatSeesItsOwnInputsAndParameters) {
  const Pipeline affine = Build("affine", kUncached);
  for (const uint32_t count : {1, 1024, 16'384, 70'001}) {
    Words x = RandomWords(count);
    Words y(count);
    for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
      ++x[repeat * 7919 % count];
      const uint32_t bias = repeat / 3;
      dispatch_into(affine, AffineLaunch(count, 5, bias), {x}, {y});
      ASSERT_TRUE(Same(y, Affine(x, 5, bias))) << "repeat " << repeat;
    }
  }
}

TEST_F(Dispatches, EveryRepeatStartsFromZeros) {
  const Pipeline sparse = Build("sparse", kUncached);
  const Pipeline step = BuildStep(Role::kOutput);
  for (const uint32_t count : {64, 1024, 16'384, 262'147}) {
    Words storage(count);
    Words expected(count);
    for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
      const uint32_t place = (count - 1) - (repeat * 7919 % count);
      dispatch_into(sparse, {.grid = {1}, .parameters = Parameters::of(place)}, {}, {storage});
      expected[place] = 7;
      ASSERT_TRUE(Same(storage, expected)) << "repeat " << repeat;
      expected[place] = 0;
    }
    std::fill_n(expected.begin(), 64, 5);
    for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
      dispatch_into(step, StepLaunch(64, 5), {}, {storage});
      ASSERT_TRUE(Same(storage, expected)) << "repeat " << repeat;
    }
  }
}

TEST_F(Dispatches, EveryRepeatRunsOnceOnTheBufferThatItNames) {
  const Pipeline roles =
      Build("roles", {.plan = reflect(KernelNamed("roles")).set_role("total", Role::kPersistent)});
  const Pipeline step = Build("step", kUncached);
  const Words source = {1, 2, 3, 4};
  const Words factor = {1};
  const Buffer even = Upload(Words(4));
  const Buffer odd = Upload(Words(4));
  Words both(4);
  Words state = RandomWords(5000);
  for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
    Words result(4);
    dispatch_into(roles, {.grid = {1}}, {source, both, factor}, {result, both},
                  {repeat % 2 == 0 ? even : odd});
    ASSERT_EQ(result, Affine({4, 3, 2, 1}, (repeat / 2) + 1, 0));
    ASSERT_EQ(both, Words(4, repeat + 1));
    const Words expected = Affine(state, 3, 1);
    dispatch_into(step, StepLaunch(state.size(), 1), {state}, {state});
    ASSERT_TRUE(Same(state, expected)) << "repeat " << repeat;
  }
}

TEST_F(Dispatches, RepeatsOfOneSizeMayDifferInTheirGrid) {
  const Pipeline census = Build("census", kUncached);
  const uint64_t tall = std::min<uint64_t>(65'537, device_.info().max_grid[1]);
  for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
    const Extent<uint64_t> grid =
        repeat % 30 == 29 ? Extent<uint64_t>(1, tall) : Extent<uint64_t>(repeat % 7, 2);
    ASSERT_EQ(OutputOf(census, {.grid = grid}, {Words(8)}), Census(grid)) << "repeat " << repeat;
  }
}

TEST_F(Dispatches, AnEmptyGridStillGivesZeros) {
  Words storage(3, 9);
  dispatch_into(Build("affine"), AffineLaunch(0, 1, 1), {Words(3, 1)}, {storage});
  EXPECT_EQ(storage, Words(3));
}

TEST_F(Dispatches, HostMemoryNeedsNoAlignmentAndItsNeighboursAreLeftAlone) {
  const Pipeline quads = Build("quads", kUncached);
  const Words x = {1, 2, 3, 4};
  const Words y = {5, 5, 5, 5};
  std::vector<uint8_t> input(17);
  std::memcpy(&input[1], x.data(), 16);
  std::vector<uint8_t> output(22, 0xee);
  std::vector<uint8_t> expected = output;
  std::memcpy(&expected[3], y.data(), 16);
  dispatch_into(quads, {.grid = {1}}, {{&input[1], 16}}, {{&output[3], 16}});
  EXPECT_EQ(output, expected);
}

TEST_F(Dispatches, InputsAreNotChanged) {
  const Words state = RandomWords(100);
  EXPECT_TRUE(Same(OutputOf(Build("step"), StepLaunch(100, 1), {state}), Affine(state, 3, 1)));
  EXPECT_TRUE(Same(state, RandomWords(100)));
}

TEST_F(Dispatches, AnOutputMayBeTheMemoryOfAnInput) {
  const Pipeline reverse = Build("reverse", {.constants = {{"kWords", 3}}});
  const Pipeline affine = Build("affine", kUncached);
  Words small = {1, 2, 3};
  dispatch_into(reverse, {.grid = {1}}, {small}, {small});
  EXPECT_EQ(small, (Words{3, 2, 1}));
  // Shifted by a word, so that writing any output early would spoil an input.
  const Words x = RandomWords(300'000);
  Words large = x;
  large.push_back(0);
  dispatch_into(affine, AffineLaunch(x.size(), 3, 1), {{large.data(), 4 * x.size()}},
                {{&large[1], 4 * x.size()}});
  EXPECT_TRUE(Same({large.begin() + 1, large.end()}, Affine(x, 3, 1)));
}

TEST_F(Dispatches, OutputsMayNotOverlapEachOther) {
  const Pipeline split = Build("split");
  Words storage(7, 9);
  EXPECT_TRUE(Refused([&] {
    dispatch_into(split, {.grid = {1}}, {Words(4)}, {{storage.data(), 16}, {&storage[3], 16}});
  }));
  EXPECT_EQ(storage, Words(7, 9));
}

TEST_F(Dispatches, WrongCountsAndSizesAreRefusedAndLeaveTheStorageUntouched) {
  const Pipeline affine = Build("affine");
  const Pipeline step = Build("step");
  const Pipeline census = Build("census");
  const LaunchPlan launch = AffineLaunch(2, 1, 1);
  const Words x = {1, 2};
  Words y(2, 9);
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {}, {y}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {x, x}, {y}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {x}, {}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {x}, {y}, {BufferRange()}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {{nullptr, 8}}, {y}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {{x.data(), 7}}, {y}); },
                      {"affine.comp", "binding 0", "7"}));
  EXPECT_TRUE(Refused([&] { dispatch_into(affine, launch, {x}, {{y.data(), 6}}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(step, StepLaunch(1, 1), {Words{1}}, {y}); }));
  EXPECT_TRUE(Refused([&] { dispatch_into(census, {.grid = {1}}, {x}, {y}); }));
  EXPECT_EQ(y, Words(2, 9));
}

TEST_F(Dispatches, ABatchMixesPipelinesAndSizes) {
  const Pipeline affine = Build("affine");
  const Pipeline step = Build("step");
  std::vector<Words> inputs(40);
  for (uint32_t i = 0; i < 40; ++i) inputs[i] = RandomWords(i == 7 ? 100'000 : i * 31, i);
  std::vector<Dispatch> batch;
  for (uint32_t i = 0; i < 40; ++i) {
    const size_t count = inputs[i].size();
    batch.push_back(i % 2 == 0 ? Dispatch{&affine, AffineLaunch(count, 3, i), {inputs[i]}}
                               : Dispatch{&step, StepLaunch(count, i), {inputs[i]}});
  }
  const std::vector<Outputs> results = dispatch(batch);
  for (uint32_t i = 0; i < 40; ++i) {
    EXPECT_TRUE(Same(results[i][0].to_vector<uint32_t>(), Affine(inputs[i], 3, i))) << i;
  }
}

TEST_F(Dispatches, AnEmptyBatchSucceeds) {
  EXPECT_NO_THROW(check(api_.dispatch(device_.handle(), nullptr, 0, sizeof(DavitDispatch))));
}

TEST_F(Dispatches, ABatchThatFailsTouchesNoOutput) {
  const Pipeline affine = Build("affine");
  const Words x = {1};
  Words first = {9};
  Words second = {9};
  EXPECT_TRUE(Refused([&] {
    dispatch_into({{&affine, AffineLaunch(1, 1, 1), {x}, {first}},
                   {&affine, AffineLaunch(1, 1, 1), {}, {second}}});
  }));
  EXPECT_EQ(first, Words{9});
  EXPECT_EQ(second, Words{9});
}

TEST_F(Dispatches, ItemsWithPersistentBindingsRunInTheBatchsOrder) {
  Need(DAVIT_CAP_SPIRV);
  const Pipeline step =
      Build("step", {.plan = reflect(KernelNamed("step")).set_role("state", Role::kPersistent)});
  Words expected = RandomWords(200);
  const Buffer state = Upload(expected);
  std::vector<Dispatch> batch;
  for (uint32_t term = 0; term < 24; ++term) {
    batch.push_back({.pipeline = &step, .launch = StepLaunch(200, term), .persistent = {state}});
    expected = Affine(expected, 3, term);
  }
  dispatch_into(batch);
  EXPECT_TRUE(Same(Download(state), expected));
}

}  // namespace
}  // namespace davit::conformance
