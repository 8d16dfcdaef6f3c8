#include "backends/null/checker/race_clock.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>

#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

TEST(RaceClock, KnowsWhatAnArrayOfTimesWould) {
  constexpr ClockKey kFirstKey = (ClockKey{1} << 62) - 50;
  constexpr size_t kKeys = 128;
  struct Pair {
    Clock clock;
    std::array<Time, kKeys> times = {};
  };
  Clocks clocks;
  std::array<Pair, 6> pairs;
  std::mt19937 random(1);
  for (Time step = 1; step < 2000; ++step) {
    Pair& target = pairs[random() % pairs.size()];
    Pair source = pairs[random() % pairs.size()];
    if (random() % 4 != 0) {
      const size_t first = random() % kKeys;
      const size_t count = 1 + random() % (random() % 8 == 0 ? kKeys - first : 1);
      const Time time = 1 + step - random() % std::min<Time>(step, 100);
      source = {.clock = clocks.Range(kFirstKey + first, count, time)};
      std::fill_n(source.times.begin() + first, count, time);
    }
    target.clock = random() % 2 == 0 ? clocks.Join(target.clock, source.clock)
                                     : clocks.Defer(target.clock, source.clock);
    for (size_t i = 0; i < kKeys; ++i) target.times[i] = std::max(target.times[i], source.times[i]);
    if (step % 5 != 0) continue;
    const Clock settled = clocks.Join(target.clock, {});
    for (size_t i = 0; i < kKeys; ++i) {
      ASSERT_FALSE(settled.Knows(kFirstKey + i, target.times[i])) << step;
      ASSERT_TRUE(target.times[i] == 0 || settled.Knows(kFirstKey + i, target.times[i] - 1))
          << step;
    }
  }
}

TEST(RaceClock, EqualClocksAreOneAndTheirNodesAreReused) {
  Clocks clocks;
  for (Time time = 1; time < 1000; ++time) {
    const Clock first = clocks.Range(1, 6, time);
    const Clock second = clocks.Range(100, 1, time);
    ASSERT_TRUE(clocks.Join(first, second) == clocks.Join(clocks.Defer(second, first), first));
  }
  EXPECT_LT(clocks.peak_bytes(), 2048U);
}

}  // namespace
}  // namespace davit::null::check
