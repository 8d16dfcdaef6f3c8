// The cache of materialised outputs, seen through its counters.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// Of 1000 words, one that a hash of 16 evenly spaced runs skips, like the next few.
constexpr size_t kUnsampled = 20;

class OutputCaching : public Contract {
 protected:
  void SetUp() override {
    Need(DAVIT_CAP_SPIRV);
    Need(DAVIT_CAP_OUTPUT_CACHE);
  }

  // Whether `call` was served from the cache. It must either hit or launch, and not both.
  bool Hits(const std::function<void()>& call) const {
    const uint64_t hits = Counter("output_cache_hits");
    const uint64_t launches = Counter("kernel_launches");
    call();
    const bool hit = Counter("output_cache_hits") > hits;
    EXPECT_EQ(Counter("kernel_launches") - launches, hit ? 0U : 1U);
    return hit;
  }

  // The same for the affine kernel, whose result it checks.
  bool Hits(const Pipeline& affine, const Words& x, uint32_t bias = 1) const {
    return Hits([&] {
      EXPECT_TRUE(Same(OutputOf(affine, AffineLaunch(x.size(), 3, bias), {x}), Affine(x, 3, bias)));
    });
  }
};

TEST_F(OutputCaching, ASecondIdenticalDispatchHitsAndLaunchesNothing) {
  const Pipeline affine = Build("affine");
  EXPECT_TRUE(affine.caches_outputs());
  EXPECT_FALSE(Hits(affine, RandomWords(1000)));
  EXPECT_TRUE(Hits(affine, RandomWords(1000)));
  EXPECT_EQ(Counter("output_cache_misses"), 1U);
  EXPECT_EQ(Counter("output_cache_hits"), 1U);
  EXPECT_GE(Counter("output_cache_bytes"), 8000U);
}

TEST_F(OutputCaching, AnyOneChangedByteMisses) {
  const Pipeline affine = Build("affine");
  // The larger input is there for a hash that only samples it.
  for (const size_t count : {16, 20'000}) {
    const Words x = RandomWords(count);
    Hits(affine, x);
    for (size_t byte = 0; byte < 4 * count; byte += count == 16 ? 1 : 4'211) {
      Words changed = x;
      changed[byte / 4] ^= 1U << (8 * (byte % 4));
      EXPECT_FALSE(Hits(affine, changed)) << "byte " << byte;
      Hits(affine, x);
    }
  }
}

TEST_F(OutputCaching, AChangedParameterMisses) {
  const Pipeline affine = Build("affine");
  EXPECT_FALSE(Hits(affine, {1, 2}, 1));
  EXPECT_FALSE(Hits(affine, {1, 2}, 2));
  EXPECT_TRUE(Hits(affine, {1, 2}, 1));
}

TEST_F(OutputCaching, AChangedGridMisses) {
  const Pipeline census = Build("census");
  for (const Extent<uint64_t>& grid : {Extent<uint64_t>(2), {1, 2}, {1, 1, 2}, {3}}) {
    EXPECT_FALSE(Hits([&] {
      const Words seen = OutputOf(census, {.grid = grid}, {Words(8)});
      EXPECT_TRUE(std::ranges::equal(std::span(seen).subspan(4, 3), grid));
    }));
  }
}

TEST_F(OutputCaching, TheBoundariesOfInputsAndTheSizesOfOutputsArePartOfTheKey) {
  const Pipeline lengths = Build("lengths");
  const auto hits = [&](List<Bytes> inputs, const Words& expected) {
    Words seen(expected.size());
    const bool hit = Hits([&] { dispatch_into(lengths, {.grid = {1}}, inputs, {seen}); });
    EXPECT_EQ(seen, expected);
    return hit;
  };
  EXPECT_FALSE(hits({Words{1}, Words{2}, Words{}}, {21, 2}));
  EXPECT_FALSE(hits({Words{1, 2}, Words{}, Words{}}, {3, 2}));
  EXPECT_FALSE(hits({Words{1}, Words{}, Words{2}}, {201, 2}));
  EXPECT_FALSE(hits({Words{1}, Words{2}, Words{}}, {21, 3, 0}));
  EXPECT_TRUE(hits({Words{1}, Words{2}, Words{}}, {21, 2}));
}

TEST_F(OutputCaching, PipelinesDoNotServeEachOther) {
  const Pipeline plain = Build("affine");
  const Pipeline extra = Build("affine", {.constants = {{"kExtra", 100}}});
  EXPECT_FALSE(Hits(plain, {1}));
  EXPECT_EQ(OutputOf(extra, AffineLaunch(1, 3, 1), {Words{1}}), Words{104});
}

TEST_F(OutputCaching, AnEntryIsACopyEvenOfADispatchInPlace) {
  const Pipeline affine = Build("affine");
  Words words = {1, 2};
  dispatch_into(affine, AffineLaunch(2, 3, 1), {words}, {words});
  EXPECT_FALSE(Hits(affine, words));
  words.assign(2, 0);
  EXPECT_TRUE(Hits(affine, {1, 2}));
}

TEST_F(OutputCaching, ABatchMixesHitsAndMisses) {
  const Pipeline affine = Build("affine");
  const Words known = {1};
  const Words fresh = {2};
  Hits(affine, known);
  const std::vector<Outputs> results = dispatch(
      {{&affine, AffineLaunch(1, 3, 1), {fresh}}, {&affine, AffineLaunch(1, 3, 1), {known}}});
  EXPECT_EQ(results[0][0].to_vector<uint32_t>(), Words{7});
  EXPECT_EQ(results[1][0].to_vector<uint32_t>(), Words{4});
  EXPECT_EQ(Counter("output_cache_hits"), 1U);
  EXPECT_EQ(Counter("kernel_launches"), 2U);
}

TEST_F(OutputCaching, AtomicsThatCommuteAreCached) {
  Need(DAVIT_CAP_DEFINED_RESULTS);  // A backend that only passes kernels on cannot tell.
  const Pipeline census = Build("census");
  const auto run = [&] { EXPECT_EQ(OutputOf(census, {.grid = {9}}, {Words(8)})[0], 9U); };
  EXPECT_FALSE(Hits(run));
  EXPECT_TRUE(Hits(run));
}

TEST_F(OutputCaching, AtomicsWhoseOrderShowsAreNeverCached) {
  const Pipeline compact = Build("compact");
  const Pipeline last_writer = Build("last_writer");
  EXPECT_FALSE(compact.caches_outputs());
  EXPECT_FALSE(last_writer.caches_outputs());
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(Hits([&] { dispatch(compact, {.grid = {1}}, {Words(64), Words(65)}); }));
    EXPECT_FALSE(Hits([&] { dispatch(last_writer, {.grid = {1}}, {Words(1)}); }));
  }
  EXPECT_EQ(Counter("output_cache_bytes"), 0U);
}

TEST_F(OutputCaching, APersistentBindingIsNeverCachedEvenIfOnlyRead) {
  const Pipeline affine =
      Build("affine", {.plan = reflect(KernelNamed("affine")).set_role("x", Role::kPersistent)});
  EXPECT_FALSE(affine.caches_outputs());
  const Buffer x = device_.create_buffer(4);
  for (const uint32_t value : {1U, 2U}) {
    queue_.write(x, Words{value});
    EXPECT_EQ(dispatch(affine, AffineLaunch(1, 3, 0), {}, {x})[0].to_vector<uint32_t>(),
              Words{3 * value});
  }
}

TEST_F(OutputCaching, CommandListsAlwaysLaunch) {
  const Pipeline affine = Build("affine");
  const Buffer x = Upload(Words{1});
  const Buffer y = Upload(Words{0});
  const auto run = [&] {
    queue_.run(CommandList().dispatch(affine, AffineLaunch(1, 3, 1), {x, y}));
  };
  EXPECT_FALSE(Hits(run));
  EXPECT_FALSE(Hits(run));
}

TEST_F(OutputCaching, OffStoresNothingEvenBesideACachedTwin) {
  const Pipeline off = Build("affine", {.output_cache = OutputCache::kOff});
  EXPECT_FALSE(off.caches_outputs());
  EXPECT_FALSE(Hits(off, {1}));
  EXPECT_EQ(Counter("output_cache_bytes"), 0U);
  const Pipeline twin = Build("affine");
  EXPECT_FALSE(Hits(twin, {1}));
  EXPECT_FALSE(Hits(off, {1}));
}

TEST_F(OutputCaching, VerifyRunsTheKernelOnAHitToo) {
  const Pipeline affine = Build("affine", {.output_cache = OutputCache::kVerify});
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(OutputOf(affine, AffineLaunch(1, 3, 1), {Words{2}}), Words{7});
  }
  EXPECT_EQ(Counter("kernel_launches"), 3U);
  EXPECT_EQ(Counter("output_cache_hits"), 2U);
}

TEST_F(OutputCaching, APipelineKeepsNoMoreThanItsEntries) {
  const Pipeline affine = Build("affine", {.output_cache_entries = 2});
  for (const uint32_t x : {1, 2, 3}) EXPECT_FALSE(Hits(affine, {x}));
  EXPECT_EQ(Counter("output_cache_evictions"), 1U);
  EXPECT_TRUE(Hits(affine, {3}));
  EXPECT_FALSE(Hits(affine, {1}));
}

TEST_F(OutputCaching, APipelineKeepsNoMoreThanItsBytes) {
  const Pipeline affine = Build("affine", {.output_cache_bytes = 20'000});
  for (uint32_t seed = 0; seed < 4; ++seed) {
    EXPECT_FALSE(Hits(affine, RandomWords(1000, seed)));
    EXPECT_LE(Counter("output_cache_bytes"), 20'000U);
  }
  EXPECT_EQ(Counter("output_cache_evictions"), 2U);
  EXPECT_TRUE(Hits(affine, RandomWords(1000, 3)));
}

TEST_F(OutputCaching, AllPipelinesShareTheDevicesBudget) {
  Reopen({.output_cache_bytes = 20'000});
  const Words x = RandomWords(1000);
  std::vector<Pipeline> pipelines;
  for (uint32_t extra = 0; extra < 4; ++extra) {
    pipelines.push_back(Build("affine", {.constants = {{"kExtra", extra}}}));
    EXPECT_TRUE(
        Same(OutputOf(pipelines.back(), AffineLaunch(1000, 1, 0), {x}), Affine(x, 1, extra)));
    EXPECT_LE(Counter("output_cache_bytes"), 20'000U);
  }
  EXPECT_EQ(Counter("output_cache_evictions"), 2U);
}

TEST_F(OutputCaching, AnEntryTooLargeIsNotStoredAndEvictsNothing) {
  const Pipeline affine = Build("affine", {.output_cache_bytes = 4096});
  EXPECT_FALSE(Hits(affine, {1}));
  const uint64_t bytes = Counter("output_cache_bytes");
  // Its input alone would fit.
  EXPECT_FALSE(Hits(affine, Words(600)));
  EXPECT_FALSE(Hits(affine, Words(600)));
  EXPECT_EQ(Counter("output_cache_bytes"), bytes);
  EXPECT_EQ(Counter("output_cache_evictions"), 0U);
  EXPECT_TRUE(Hits(affine, {1}));
}

TEST_F(OutputCaching, EqualItemsOfABatchRunOnce) {
  const Pipeline affine = Build("affine");
  std::vector<Words> inputs(12, RandomWords(1000));
  std::vector<Dispatch> batch;
  for (size_t item = 0; item < inputs.size(); ++item) {
    inputs[item][kUnsampled + item % 4] ^= 1;
    batch.push_back({&affine, AffineLaunch(1000, 3, 1), {inputs[item]}});
  }
  const std::vector<Outputs> results = dispatch(batch);
  for (size_t item = 0; item < inputs.size(); ++item) {
    EXPECT_TRUE(Same(results[item][0].to_vector<uint32_t>(), Affine(inputs[item], 3, 1)));
  }
  EXPECT_EQ(Counter("kernel_launches"), 4U);
  EXPECT_EQ(Counter("output_cache_hits"), 8U);
}

TEST_F(OutputCaching, ABatchStoresNothingThatItWouldEvict) {
  const Pipeline affine = Build("affine", {.output_cache_entries = 3});
  const Words x = {5};
  std::vector<Dispatch> batch;
  batch.reserve(10);
  for (uint32_t bias = 0; bias < 10; ++bias)
    batch.push_back({&affine, AffineLaunch(1, 3, bias), {x}});
  for (uint32_t round = 0; round < 3; ++round) {
    const std::vector<Outputs> results = dispatch(batch);
    for (uint32_t bias = 0; bias < 10; ++bias) {
      EXPECT_EQ(results[bias][0].to_vector<uint32_t>(), Affine(x, 3, bias));
    }
    EXPECT_EQ(Counter("output_cache_hits"), 3 * round);
    EXPECT_EQ(Counter("output_cache_stores"), 3U);
  }
  EXPECT_TRUE(Hits(affine, x, 9));
}

TEST_F(OutputCaching, AStreamOfMissesStopsStoring) {
  const Pipeline affine = Build("affine", {.output_cache_entries = 4});
  for (uint32_t x = 0; x < 300; ++x) EXPECT_FALSE(Hits(affine, {x}));
  // Twice its entries and eight, and then one in 251.
  EXPECT_EQ(Counter("output_cache_stores"), 17U);
  EXPECT_EQ(Counter("output_cache_backoffs"), 283U);
  EXPECT_EQ(Counter("output_cache_misses"), 300U);
}

TEST_F(OutputCaching, ACycleAfterAStreamOfMissesHitsWithinThreeLaps) {
  for (const size_t place : {size_t{0}, kUnsampled}) {
    const Pipeline affine = Build("affine", {.output_cache_entries = 4});
    Words x = RandomWords(1000);
    for (x[place] = 0; x[place] < 40; ++x[place]) EXPECT_FALSE(Hits(affine, x));
    for (int lap = 0; lap < 4; ++lap) {
      for (x[place] = 1000; x[place] < 1004; ++x[place]) {
        EXPECT_TRUE(Hits(affine, x) || lap < 3) << "word " << place;
      }
    }
  }
}

TEST_F(OutputCaching, OnePipelinesMissesDoNotHoldBackAnother) {
  const Pipeline restless = Build("affine", {.output_cache_entries = 1});
  for (uint32_t x = 0; x < 20; ++x) Hits(restless, {x});
  EXPECT_GT(Counter("output_cache_backoffs"), 0U);
  const Pipeline fresh = Build("affine");
  EXPECT_FALSE(Hits(fresh, {1}));
  EXPECT_TRUE(Hits(fresh, {1}));
}

TEST_F(OutputCaching, VerifyNeverBacksOff) {
  const Pipeline affine =
      Build("affine", {.output_cache = OutputCache::kVerify, .output_cache_entries = 1});
  for (uint32_t x = 0; x < 40; ++x) EXPECT_FALSE(Hits(affine, {x}));
  EXPECT_EQ(OutputOf(affine, AffineLaunch(1, 3, 1), {Words{39}}), Words{118});
  EXPECT_EQ(Counter("output_cache_hits"), 1U);
  EXPECT_EQ(Counter("output_cache_backoffs"), 0U);
}

}  // namespace
}  // namespace davit::conformance
