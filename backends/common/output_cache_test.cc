#include "backends/common/output_cache.h"

#include <gtest/gtest.h>

#include <cstdint>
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
    return {.launch = launch, .bindings = absl::MakeSpan(bindings)};
  }

  std::vector<std::string> inputs;
  std::string output = "x";
  std::string parameters;
  DavitLaunchPlan launch = {};
  std::vector<HostBinding> bindings;
};

void Put(Shelf& shelf, Request request) {
  const HostDispatch dispatch = request.dispatch();
  shelf.Store(shelf.Find(dispatch), dispatch);
}

std::string OutputOf(const Recording& hit, const HostDispatch& dispatch) {
  hit.SetResults(dispatch.bindings);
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
      [](Request& request) { request.parameters = "q"; },
      [](Request& request) { request.output = "xx"; },
  };
  Request original = {.parameters = "p"};
  const Recording recording(original.dispatch());
  EXPECT_TRUE(recording.Matches(original.dispatch()));
  for (const auto& change : changes) {
    Request request = original;
    change(request);
    EXPECT_FALSE(recording.Matches(request.dispatch()));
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
