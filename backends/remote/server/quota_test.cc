#include "backends/remote/server/quota.h"

#include <gtest/gtest.h>

#include <atomic>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace davit::remote {
namespace {

TEST(Quota, GivesUpToItsLimitAndTakesBack) {
  Quota quota(10);
  std::optional<Quota::Share> first = quota.Take(7);
  ASSERT_TRUE(first);
  EXPECT_FALSE(quota.Take(4));
  EXPECT_TRUE(quota.Take(3));
  EXPECT_EQ(quota.used(), 7U);
  first.reset();
  EXPECT_TRUE(quota.Take(10));
}

TEST(Quota, AHugeAmountDoesNotWrapAround) {
  Quota quota(10);
  const auto held = quota.Take(5);
  EXPECT_FALSE(quota.Take(UINT64_MAX - 2));
  EXPECT_EQ(quota.used(), 5U);
}

TEST(Quota, AMovedShareIsGivenBackOnce) {
  Quota quota(10);
  {
    Quota::Share kept = *quota.Take(2);
    kept = *quota.Take(3);
    const Quota::Share last = std::move(kept);
    EXPECT_EQ(quota.used(), 3U);
  }
  EXPECT_EQ(quota.used(), 0U);
}

TEST(Quota, ThreadsTogetherStayWithinIt) {
  Quota quota(1000);
  std::vector<std::vector<Quota::Share>> held(4);
  std::atomic<int> given = 0;
  std::vector<std::thread> threads;
  threads.reserve(held.size());
  for (std::vector<Quota::Share>& own : held) {
    threads.emplace_back([&] {
      while (auto share = quota.Take(1)) {
        own.push_back(std::move(*share));
        ++given;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(given, 1000);
}

}  // namespace
}  // namespace davit::remote
