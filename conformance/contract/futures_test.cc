// Dispatches that run while the host does something else.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Futures = Contract;

// Nothing that only points at memory can be left with a future.
static_assert(!std::is_constructible_v<OwnedBytes, std::span<const uint32_t>>);
static_assert(!std::is_constructible_v<OwnedBytes, std::span<uint32_t>>);
static_assert(!std::is_constructible_v<OwnedBytes, std::string_view>);
static_assert(!std::is_constructible_v<OwnedBytes, const uint32_t*>);
static_assert(!std::is_constructible_v<OwnedBytes, const char*>);
static_assert(!std::is_constructible_v<OwnedBytes, Bytes>);
static_assert(!std::is_constructible_v<OwnedBytes, MutableBytes>);
static_assert(!std::is_constructible_v<OwnedBytes, std::vector<std::span<const uint32_t>>>);
static_assert(std::is_convertible_v<Words, OwnedBytes>);
static_assert(!std::is_copy_constructible_v<Future<Outputs>>);

Words ResultOf(Future<Outputs> future) { return future.get()[0].to_vector<uint32_t>(); }

TEST_F(Futures, KeepTheirInputsLaunchAndPipeline) {
  std::vector<Future<Outputs>> futures;
  Words x;
  for (uint32_t i = 0; i < 12; ++i) {
    x = RandomWords(size_t{i} * 3001, i);
    futures.push_back(dispatch_async(Build("affine"), AffineLaunch(x.size(), 3, i), {x}));
    x.assign(x.size(), 0);
  }
  for (uint32_t i = 12; i-- > 0;) {
    EXPECT_TRUE(
        Same(ResultOf(std::move(futures[i])), Affine(RandomWords(size_t{i} * 3001, i), 3, i)));
  }
}

TEST_F(Futures, OutliveTheirDevice) {
  Need(DAVIT_CAP_SPIRV);
  Future<Outputs> future =
      dispatch_async(Device::open(device_.backend()).create_pipeline(KernelNamed("slow")),
                     SlowLaunch(), {Words{3}});
  EXPECT_EQ(ResultOf(std::move(future)), Words{Slow(3)});
}

TEST_F(Futures, TakeSharedInputsCopiesAndEarlierOutputs) {
  const Pipeline step = Build("step");
  const LaunchPlan launch = StepLaunch(1, 1);
  auto shared = std::make_shared<const Words>(Words{1});
  const std::weak_ptr<const Words> watched = shared;
  Future<Outputs> first = dispatch_async(step, launch, {std::move(shared)});
  EXPECT_FALSE(watched.expired());
  EXPECT_EQ(ResultOf(dispatch_async(step, launch, {first.get()[0]})), Words{13});
  EXPECT_TRUE(watched.expired());
  const std::array<uint32_t, 1> borrowed = {2};
  EXPECT_EQ(ResultOf(dispatch_async(step, launch, {OwnedBytes::copy_of(borrowed)})), Words{7});
}

TEST_F(Futures, CanBePolledOrWaitedForWithATimeOut) {
  const Pipeline slow = Build("slow", kUncached);
  for (const auto timeout : {std::chrono::microseconds(0), std::chrono::microseconds(50)}) {
    Future<Outputs> future = dispatch_async(slow, SlowLaunch(), {Words{3}});
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!future.wait_for(timeout)) ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    EXPECT_TRUE(future.is_complete());
    EXPECT_EQ(ResultOf(std::move(future)), Words{Slow(3)});
  }
}

TEST_F(Futures, GiveTheirResultOnce) {
  Future<Outputs> future = dispatch_async(Build("step"), StepLaunch(1, 1), {Words{1}});
  EXPECT_FALSE(future.empty());
  future.get();
  EXPECT_TRUE(future.empty());
  EXPECT_TRUE(Refused([&] { future.get(); }, {"empty"}));
}

TEST_F(Futures, WithPersistentBindingsRunInOrderAndAreWaitedForWhenDestroyed) {
  const Pipeline step = BuildStep(Role::kPersistent);
  Words expected = RandomWords(2000);
  const Buffer state = Upload(expected);
  std::vector<Future<Outputs>> futures;
  for (uint32_t term = 0; term < 30; ++term) {
    futures.push_back(dispatch_async(step, StepLaunch(2000, term), {}, {state}));
    expected = Affine(expected, 3, term);
  }
  futures.pop_back();
  EXPECT_TRUE(Same(Download(state), expected));
}

TEST_F(Futures, TakeBatchesEvenEmptyOnes) {
  const Pipeline step = Build("step");
  const Pipeline affine = Build("affine");
  const std::vector<Outputs> results =
      dispatch_async({{.pipeline = &step, .launch = StepLaunch(1, 1), .inputs = {Words{1}}},
                      {.pipeline = &affine,
                       .launch = AffineLaunch(2, 2, 0),
                       .inputs = {Words{3, 4}},
                       .label = "twice"}})
          .get();
  EXPECT_EQ(results.at(0)[0].to_vector<uint32_t>(), Words{4});
  EXPECT_EQ(results.at(1)["y"].to_vector<uint32_t>(), (Words{6, 8}));
  EXPECT_TRUE(dispatch_async(std::vector<AsyncDispatch>()).get().empty());
}

TEST_F(Futures, AWrongCallFailsAtOnce) {
  const Pipeline affine = Build("affine");
  EXPECT_TRUE(Refused([&] { dispatch_async(affine, AffineLaunch(1, 1, 1)).empty(); }));
  EXPECT_TRUE(Refused([&] { dispatch_async(affine, {.grid = {1}}, {Words{1}}).empty(); }));
  EXPECT_TRUE(Refused(
      [&] { dispatch_async(affine, AffineLaunch(1, 1, 1), {std::string("odd")}).empty(); }));
  EXPECT_TRUE(Refused([&] { dispatch_async({AsyncDispatch{}}).empty(); }));
}

TEST_F(Futures, OneThatFailsLeavesTheOthersInItsLineAlone) {
  Need(DAVIT_CAP_COOPERATIVE);
  const Pipeline step = BuildStep(Role::kPersistent);
  const Buffer state = Upload(Words{1});
  LaunchPlan crowded = StepLaunch(64 * (step.max_cooperative_workgroups() + 1), 1);
  crowded.cooperative = true;
  const Future<Outputs> before = dispatch_async(step, StepLaunch(1, 1), {}, {state});
  EXPECT_TRUE(
      Fails(Code::kResourceExhausted, [&] { dispatch_async(step, crowded, {}, {state}).wait(); }));
  dispatch_async(step, StepLaunch(1, 2), {}, {state}).wait();
  EXPECT_EQ(Download(state), Words{14});
}

TEST_F(Futures, CallEachCallbackOnceInOrderWhetherAddedEarlyOrLate) {
  Words calls;
  {
    const Future<Outputs> future = dispatch_async(Build("slow"), SlowLaunch(), {Words{3}});
    for (uint32_t i = 0; i < 4; ++i) {
      if (i == 2) future.wait();
      future.then([&, i](const Error* failure) { calls.push_back(failure == nullptr ? i : 99); });
    }
  }
  EXPECT_EQ(calls, (Words{0, 1, 2, 3}));
}

TEST_F(Futures, ACallbackMayTakeTheResultAndWaitForAnotherDispatch) {
  const Pipeline step = Build("step");
  std::promise<void> added;
  const auto result = std::make_shared<std::promise<Words>>();
  Future<Outputs> future = dispatch_async(step, StepLaunch(1, 1), {Words{1}});
  future.then([&, result, go = added.get_future().share()](const Error*) {
    go.wait();
    result->set_value(ResultOf(dispatch_async(step, StepLaunch(1, 1), {future.get()[0]})));
  });
  added.set_value();
  EXPECT_EQ(result->get_future().get(), Words{13});
}

TEST_F(Futures, AStaleTaskIsAnError) {
  DavitTask task = nullptr;
  check(davit_task_start(device_.handle(), nullptr, 0, sizeof(DavitDispatch), &task));
  uint32_t complete = 0;
  check(davit_task_wait(task, DAVIT_FOREVER, &complete));
  EXPECT_EQ(complete, 1U);
  EXPECT_TRUE(Refused(davit_task_notify(task, nullptr, nullptr)));
  check(davit_task_destroy(task));
  EXPECT_TRUE(Refused(davit_task_wait(task, 0, &complete)));
  EXPECT_TRUE(Refused(davit_task_destroy(task)));
}

}  // namespace
}  // namespace davit::conformance
