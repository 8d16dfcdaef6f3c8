#include "backends/common/output_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace davit::backend {
namespace {

using Shelf = OutputCache::Shelf;

constexpr uint64_t kRoomy = 1 << 20;

// Owns a dispatch of some inputs and one output.
struct Request {
  HostDispatch dispatch() {
    bindings.clear();
    for (const std::string& input : inputs) {
      bindings.push_back({.size = input.size(), .input = input.data()});
    }
    bindings.push_back(
        {.kind = HostBinding::Kind::kOutput, .size = output.size(), .result = output.data()});
    launch.parameters = {.data = parameters.data(), .size = parameters.size()};
    launch.feedback = feedback.data();
    launch.feedback_count = static_cast<uint32_t>(feedback.size());
    return {.launch = launch, .bindings = absl::MakeSpan(bindings)};
  }

  std::vector<std::string> inputs;
  std::string output = "x";
  std::string parameters;
  std::vector<DavitFeedback> feedback;
  DavitLaunchPlan launch = {};
  std::vector<HostBinding> bindings;
};

void Put(Shelf& shelf, Request request) {
  const HostDispatch dispatch = request.dispatch();
  shelf.Store(shelf.Find(dispatch), dispatch);
}

std::string OutputOf(const Recording& hit, const HostDispatch& dispatch) {
  ShareResults(hit.dispatch(), dispatch);
  return {static_cast<const char*>(dispatch.bindings.back().result), dispatch.bindings.back().size};
}

std::optional<std::string> Get(Shelf& shelf, Request request) {
  const HostDispatch dispatch = request.dispatch();
  const Shelf::Lookup lookup = shelf.Find(dispatch);
  if (lookup.hit == nullptr) return std::nullopt;
  return OutputOf(*lookup.hit, dispatch);
}

TEST(OutputCache, InputBoundariesArePartOfTheKey) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, kRoomy);
  Put(shelf, {.inputs = {"ab", "c"}, .output = "y"});
  EXPECT_EQ(Get(shelf, {.inputs = {"ab", "c"}}), "y");
  EXPECT_FALSE(Get(shelf, {.inputs = {"a", "bc"}}));
  EXPECT_FALSE(Get(shelf, {.inputs = {"abc"}}));
  EXPECT_FALSE(Get(shelf, {.inputs = {"ab", "", "c"}}));
}

TEST(OutputCache, TheSameBytesSplitThreeWaysAreThreeEntries) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, kRoomy);
  Put(shelf, {.inputs = {"a", "b"}, .output = "1"});
  Put(shelf, {.inputs = {"ab"}, .output = "2"});
  Put(shelf, {.inputs = {"a", "", "b"}, .output = "3"});
  EXPECT_EQ(Get(shelf, {.inputs = {"a", "b"}}), "1");
  EXPECT_EQ(Get(shelf, {.inputs = {"ab"}}), "2");
  EXPECT_EQ(Get(shelf, {.inputs = {"a", "", "b"}}), "3");
}

TEST(OutputCache, AComparisonNamesTheFirstAndLastBytesThatDiffer) {
  Request first = {.inputs = {"same", std::string(40'000, 'a'), "same"}};
  EXPECT_FALSE(CompareInputs(first.dispatch(), Request(first).dispatch()));
  for (const uint64_t offset : {0, 15, 16, 511, 512, 16'383, 16'384, 33'333, 39'999}) {
    Request second = first;
    second.inputs[1][offset] = 'b';
    second.inputs[1][offset / 3] = 'b';
    const InputDifference found =
        CompareInputs(first.dispatch(), second.dispatch()).value_or(InputDifference{});
    EXPECT_EQ(found.first, (Place{1, offset / 3}));
    EXPECT_EQ(found.last, (Place{1, offset}));
  }
}

TEST(OutputCache, AHashCollisionBetweenShapesCostsOnlyTheEntry) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, kRoomy);
  Request large = {.inputs = {std::string(4096, 'a')}};
  Put(shelf, large);
  large.inputs[0][4000] = 'b';
  Put(shelf, large);
  Request small = {.inputs = {"a"}};
  Shelf::Lookup lookup = shelf.Find(small.dispatch());
  lookup.hash = SampledHash(large.dispatch());
  shelf.Store(lookup, small.dispatch());
  EXPECT_EQ(cache.statistics().entries, 2U);
  EXPECT_TRUE(Get(shelf, large));
}

TEST(OutputCache, TheWholeLaunchAndTheOutputSizesArePartOfTheKey) {
  const std::vector<std::function<void(Request&)>> changes = {
      [](Request& request) { request.launch.flags = 1; },
      [](Request& request) { request.launch.grid[0] = 1; },
      [](Request& request) { request.launch.grid[1] = 1; },
      [](Request& request) { request.launch.grid[2] = 1; },
      [](Request& request) { request.launch.element_count = 1; },
      [](Request& request) { request.launch.workgroup_size[0] = 1; },
      [](Request& request) { request.launch.workgroup_size[1] = 1; },
      [](Request& request) { request.launch.workgroup_size[2] = 1; },
      [](Request& request) { request.launch.fixpoint_iterations = 1; },
      [](Request& request) { request.launch.shared_bytes = 1; },
      [](Request& request) { request.launch.changed_slot = 1; },
      [](Request& request) { request.launch.changed_offset = 4; },
      [](Request& request) { request.feedback[0].source_slot = 2; },
      [](Request& request) { request.feedback[0].target_slot = 2; },
      [](Request& request) { request.feedback.clear(); },
      [](Request& request) { request.parameters = "q"; },
      [](Request& request) { request.output = "xx"; },
  };
  Request original = {.parameters = "p", .feedback = {{0, 1}}};
  const Recording recording(original.dispatch());
  EXPECT_TRUE(SameShape(recording.dispatch(), original.dispatch()));
  for (const auto& change : changes) {
    Request request = original;
    change(request);
    EXPECT_FALSE(SameShape(recording.dispatch(), request.dispatch()));
    EXPECT_NE(SampledHash(recording.dispatch()), SampledHash(request.dispatch()));
  }
}

TEST(OutputCache, AChangeToAnyByteIsAMiss) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, kRoomy);
  const std::string input(1500, 'a');
  Put(shelf, {.inputs = {input}});
  for (size_t position = 0; position < input.size(); ++position) {
    std::string changed = input;
    changed[position] = 'b';
    ASSERT_FALSE(Get(shelf, {.inputs = {changed}})) << position;
  }
}

TEST(OutputCache, InputsWithOneHashAreKeptSideBySide) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, kRoomy);
  Request first = {.inputs = {std::string(4096, 'a')}, .output = "1"};
  Request second = {.inputs = first.inputs, .output = "2"};
  second.inputs[0][100] = 'b';
  ASSERT_EQ(SampledHash(first.dispatch()), SampledHash(second.dispatch()));
  Put(shelf, first);
  Put(shelf, second);
  EXPECT_EQ(Get(shelf, {.inputs = first.inputs}), "1");
  EXPECT_EQ(Get(shelf, {.inputs = second.inputs}), "2");
}

TEST(OutputCache, EitherBudgetOfAPipelineEvictsItsLeastRecentlyUsed) {
  for (const auto& [entries, bytes] : {std::pair<uint64_t, uint64_t>{2, kRoomy}, {32, 5}}) {
    OutputCache cache(kRoomy);
    Shelf shelf(cache, entries, bytes);
    for (const char* input : {"a", "b", "a", "c"}) Put(shelf, {.inputs = {input}});
    EXPECT_TRUE(Get(shelf, {.inputs = {"a"}}));
    EXPECT_FALSE(Get(shelf, {.inputs = {"b"}}));
    EXPECT_TRUE(Get(shelf, {.inputs = {"c"}}));
    EXPECT_EQ(cache.statistics().evictions, 1U);
    EXPECT_EQ(cache.statistics().bytes, 4U);
  }
}

TEST(OutputCache, TheDeviceBudgetEvictsAcrossPipelines) {
  OutputCache cache(4);
  Shelf first(cache, 32, kRoomy);
  Shelf second(cache, 32, kRoomy);
  Put(first, {.inputs = {"a"}});
  EXPECT_FALSE(Get(second, {.inputs = {"a"}}));
  Put(second, {.inputs = {"b"}});
  Put(second, {.inputs = {"c"}});
  EXPECT_FALSE(Get(first, {.inputs = {"a"}}));
  EXPECT_TRUE(Get(second, {.inputs = {"b"}}));
}

TEST(OutputCache, ADispatchTooLargeIsNeverReadAndEvictsNothing) {
  for (const auto& [device, pipeline] : {std::pair<uint64_t, uint64_t>{8, kRoomy}, {kRoomy, 8}}) {
    OutputCache cache(device);
    Shelf shelf(cache, 1, pipeline);
    Put(shelf, {.inputs = {"1234567"}});
    HostBinding unreadable = {.size = 9, .input = nullptr};
    const HostDispatch dispatch = {.bindings = absl::MakeSpan(&unreadable, 1)};
    shelf.Store(shelf.Find(dispatch), dispatch);
    EXPECT_TRUE(Get(shelf, {.inputs = {"1234567"}}));
    EXPECT_EQ(cache.statistics().too_large, 1U);
  }
}

TEST(OutputCache, TwoMissesOfOneKeyCountItsBytesOnce) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, kRoomy);
  Request request = {.inputs = {"abc"}};
  const HostDispatch dispatch = request.dispatch();
  const Shelf::Lookup first = shelf.Find(dispatch);
  const Shelf::Lookup second = shelf.Find(dispatch);
  shelf.Store(first, dispatch);
  shelf.Store(second, dispatch);
  EXPECT_EQ(cache.statistics().entries, 1U);
  EXPECT_EQ(cache.statistics().bytes, 4U);
}

TEST(OutputCache, AHitSurvivesItsEviction) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 1, kRoomy);
  Request request = {.inputs = {"a"}, .output = "y"};
  Put(shelf, request);
  const Shelf::Lookup lookup = shelf.Find(request.dispatch());
  Put(shelf, {.inputs = {"b"}, .output = "z"});
  EXPECT_FALSE(Get(shelf, request));
  EXPECT_EQ(OutputOf(*lookup.hit, request.dispatch()), "y");
}

TEST(OutputCache, AHitOutlivesItsPipelineWhoseBytesAreReturned) {
  OutputCache cache(kRoomy);
  std::optional<Shelf> shelf(std::in_place, cache, 32, kRoomy);
  Put(*shelf, {.inputs = {"a"}, .output = "y"});
  Request request = {.inputs = {"a"}};
  const Shelf::Lookup lookup = shelf->Find(request.dispatch());
  shelf.reset();
  EXPECT_EQ(cache.statistics().bytes, 0U);
  EXPECT_EQ(OutputOf(*lookup.hit, request.dispatch()), "y");
}

// Streams of inputs, in which each number below 2000 gives another one.
enum class Stream : uint8_t {
  kSampled,     // The first bytes change.
  kOnePlace,    // Always the same bytes change, which the hash skips.
  kEveryPlace,  // Each input has a changed bit of its own, which the hash skips.
};

Request Numbered(Stream stream, uint32_t number) {
  Request request = {.inputs = {std::string(8192, 'a')}, .output = std::to_string(10'000 + number)};
  std::string& input = request.inputs[0];
  if (stream == Stream::kEveryPlace) {
    const uint32_t scattered = number * 701 % 2000;
    char& byte = input[100 + 545 * (scattered % 5) + scattered / 5];
    byte = static_cast<char>(byte ^ 1);
  } else {
    std::memcpy(&input[stream == Stream::kSampled ? 0 : 8000], &number, sizeof(number));
  }
  return request;
}

// Dispatches as a host would, and says whether that was a hit.
bool Serve(Shelf& shelf, Request request) {
  const std::string right = request.output;
  const HostDispatch dispatch = request.dispatch();
  const Shelf::Lookup lookup = shelf.Find(dispatch);
  shelf.Store(lookup, dispatch);
  EXPECT_TRUE(lookup.hit == nullptr || OutputOf(*lookup.hit, dispatch) == right);
  return lookup.hit != nullptr;
}

class OutputCacheStream : public testing::TestWithParam<Stream> {
 protected:
  static constexpr uint32_t kEntries = 32;

  // Gives the number of hits.
  uint32_t ServeRange(uint32_t first, uint32_t count) {
    uint32_t hits = 0;
    for (uint32_t number = first; number < first + count; ++number) {
      hits += Serve(shelf_, Numbered(GetParam(), number)) ? 1 : 0;
    }
    return hits;
  }

  // How many dispatches come before the first lap that has only hits.
  uint32_t DispatchesUntilCycleHits(uint32_t first, uint32_t length) {
    uint32_t dispatches = 0;
    while (dispatches < 5000 && ServeRange(first, length) != length) dispatches += length;
    return dispatches;
  }

  OutputCache cache_{kRoomy};
  Shelf shelf_{cache_, kEntries, kRoomy};
};

TEST_P(OutputCacheStream, AFreshPipelineHitsOnTheSecondLapWithOneComparisonEach) {
  EXPECT_EQ(ServeRange(0, kEntries), 0U);
  const uint64_t false_matches = cache_.statistics().false_matches;
  EXPECT_LT(false_matches, kEntries);
  EXPECT_EQ(ServeRange(0, kEntries), kEntries);
  EXPECT_EQ(cache_.statistics().false_matches, false_matches);
}

TEST_P(OutputCacheStream, MissesSoonStopCopyingAndComparing) {
  EXPECT_EQ(ServeRange(0, 400), 0U);
  const OutputCache::Statistics before = cache_.statistics();
  EXPECT_EQ(ServeRange(400, 1600), 0U);
  const OutputCache::Statistics after = cache_.statistics();
  EXPECT_LE(after.stores - before.stores, 1600 / BackOff::kProbePeriod + 1);
  EXPECT_LE(after.false_matches - before.false_matches, 1600 / BackOff::kRestPerFalseMatch);
  EXPECT_EQ(after.stores + after.backoffs, after.misses);
}

TEST_P(OutputCacheStream, RepeatsAfterARestHitAgain) {
  uint32_t next = 0;
  for (const uint32_t length : {1U, 2U, 7U, kEntries}) {
    ServeRange(next, 400);
    next += 400;
    const uint32_t dispatches = DispatchesUntilCycleHits(next, length);
    next += length;
    // Where no signature tells them apart, repeats wait for a probe.
    const uint64_t wait = GetParam() == Stream::kEveryPlace ? 2 * BackOff::kProbePeriod : 0;
    EXPECT_LE(dispatches, wait + uint64_t{3} * length) << length;
  }
}

TEST_P(OutputCacheStream, InputsThatComeTwiceEndARest) {
  ServeRange(0, 400);
  uint32_t late_hits = 0;
  for (uint32_t number = 400; number < 1400; ++number) {
    ServeRange(number, 1);
    const uint32_t hits = ServeRange(number, 1);
    if (number >= 1300) late_hits += hits;
  }
  EXPECT_EQ(late_hits, 100U);
}

INSTANTIATE_TEST_SUITE_P(All, OutputCacheStream,
                         testing::Values(Stream::kSampled, Stream::kOnePlace, Stream::kEveryPlace));

TEST(OutputCache, OnePopularEntryPaysForNoOtherStores) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 4, kRoomy);
  for (uint32_t number = 1; number < 200; ++number) {
    EXPECT_EQ(Serve(shelf, Numbered(Stream::kSampled, 0)), number > 1);
    Serve(shelf, Numbered(Stream::kSampled, number));
  }
  EXPECT_EQ(cache.statistics().stores, BackOff::StoresBeforeRest(4) + 2);
}

TEST(OutputCache, LargeEntriesBackOffSooner) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 32, 20'000);
  for (uint32_t number = 0; number < 100; ++number)
    Serve(shelf, Numbered(Stream::kSampled, number));
  EXPECT_EQ(cache.statistics().stores, BackOff::StoresBeforeRest(2));
}

TEST(OutputCache, HoweverManyEntriesShareAHashALookupComparesWithOne) {
  OutputCache cache(16 * kRoomy);
  Shelf shelf(cache, 300, 16 * kRoomy, Shelf::Policy::kStoreAll);
  const uint64_t hash = SampledHash(Numbered(Stream::kEveryPlace, 0).dispatch());
  for (uint32_t number = 0; number < 900; ++number) {
    Request request = Numbered(Stream::kEveryPlace, number);
    ASSERT_EQ(SampledHash(request.dispatch()), hash);
    const uint64_t before = cache.statistics().false_matches;
    ASSERT_FALSE(Serve(shelf, request));
    ASSERT_LE(cache.statistics().false_matches, before + 1);
  }
  const uint64_t false_matches = cache.statistics().false_matches;
  for (uint32_t number = 600; number < 900; ++number) {
    ASSERT_TRUE(Serve(shelf, Numbered(Stream::kEveryPlace, number)));
  }
  EXPECT_EQ(cache.statistics().false_matches, false_matches);
}

// The budgets, as plainly as they can be written.
struct BudgetModel {
  struct Item {
    size_t shelf = 0;
    std::string input;
    bool operator==(const Item&) const = default;
  };
  struct Budget {
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  Budget Use(std::optional<size_t> shelf) const {
    Budget use;
    for (const Item& item : items) {
      if (item.shelf == shelf.value_or(item.shelf)) {
        use = {use.entries + 1, use.bytes + item.input.size() + 1};
      }
    }
    return use;
  }

  bool Serve(const Item& item) {
    Budget budget = budgets[item.shelf];
    budget.bytes = std::min(budget.bytes, device_bytes);
    if (item.input.size() + 1 > budget.bytes) return false;
    const bool hit = std::erase(items, item) != 0;
    items.push_back(item);
    while (Use(item.shelf).entries > budget.entries || Use(item.shelf).bytes > budget.bytes) {
      items.erase(std::ranges::find(items, item.shelf, &Item::shelf));
      ++evictions;
    }
    for (; Use({}).bytes > device_bytes; ++evictions) items.erase(items.begin());
    return hit;
  }

  uint64_t device_bytes = 0;
  std::vector<Budget> budgets;
  std::vector<Item> items;  // Least recently used first.
  uint64_t evictions = 0;
};

TEST(OutputCache, BudgetsAndEvictionFollowTheModel) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    BudgetModel model = {.device_bytes = 1000 + random() % 20'000};
    OutputCache cache(model.device_bytes);
    std::deque<Shelf> shelves;
    for (int count = 0; count < 3; ++count) {
      model.budgets.push_back({1 + random() % 12, 500 + random() % 10'000});
      shelves.emplace_back(cache, model.budgets.back().entries, model.budgets.back().bytes,
                           Shelf::Policy::kStoreAll);
    }
    for (int step = 0; step < 300; ++step) {
      // Long inputs of one length share a hash.
      std::string input(std::to_array({0, 30, 700, 700, 700, 3000})[random() % 6], 'a');
      if (!input.empty()) input[17 + random() % 4] = static_cast<char>('b' + random() % 2);
      const size_t shelf = random() % shelves.size();
      const std::string output(1, static_cast<char>(std::hash<std::string>()(input)));
      ASSERT_EQ(Serve(shelves[shelf], {.inputs = {input}, .output = output}),
                model.Serve({shelf, input}))
          << "seed " << seed << ", step " << step;
      const OutputCache::Statistics statistics = cache.statistics();
      ASSERT_EQ(statistics.entries, model.items.size());
      ASSERT_EQ(statistics.bytes, model.Use({}).bytes);
      ASSERT_EQ(statistics.evictions, model.evictions);
    }
  }
}

TEST(OutputCache, ThreadsShareTheEntriesOfOneHash) {
  OutputCache cache(kRoomy);
  Shelf shelf(cache, 6, kRoomy);
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (uint64_t seed = 0; seed < 8; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937_64 random(seed);
      for (int round = 0; round < 300; ++round) {
        Serve(shelf, Numbered(Stream::kEveryPlace, static_cast<uint32_t>(random() % 12)));
      }
    });
  }
  threads.clear();
  const OutputCache::Statistics statistics = cache.statistics();
  EXPECT_EQ(statistics.entries, 6U);
  EXPECT_EQ(statistics.stores, statistics.entries + statistics.evictions);
}

TEST(OutputCache, ThreadsGetTheirOwnResultsWithinTheBudget) {
  constexpr uint64_t kBudget = 24;
  constexpr uint64_t kThreads = 8;
  constexpr uint64_t kRounds = 400;
  OutputCache cache(kBudget);
  Shelf common(cache, 4, kRoomy);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (uint64_t seed = 0; seed < kThreads; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937_64 random(seed);
      Shelf own(cache, 4, kRoomy);
      for (uint64_t round = 0; round < kRounds; ++round) {
        Shelf& shelf = random() % 2 == 0 ? common : own;
        const std::string key = std::to_string(random() % 8);
        EXPECT_EQ(Get(shelf, {.inputs = {key}, .output = "??"}).value_or(key + key), key + key);
        Put(shelf, {.inputs = {key}, .output = key + key});
        EXPECT_LE(cache.statistics().bytes, kBudget);
      }
    });
  }
  threads.clear();
  const OutputCache::Statistics statistics = cache.statistics();
  EXPECT_EQ(statistics.hits + statistics.misses, 2 * kThreads * kRounds);
  EXPECT_EQ(statistics.bytes, 3 * statistics.entries);
}

}  // namespace
}  // namespace davit::backend
