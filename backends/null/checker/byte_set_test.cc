#include "backends/null/checker/byte_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace davit::null::check {
namespace {

TEST(ByteSet, AgreesWithAFlagForEachByte) {
  constexpr uint64_t kBytes = 3 * ByteSet::kPageBytes;
  std::mt19937 random(1);
  const auto range = [&] {
    const uint64_t grain = random() % 4 == 0 ? 2048 : 1;
    const uint64_t begin = random() % kBytes / grain * grain;
    const uint64_t length = random() % (uint64_t{4} << random() % 13) / grain * grain;
    return std::pair(begin, std::min(begin + length, kBytes));
  };
  ByteSet set;
  std::vector<char> flags(kBytes);
  for (int round = 0; round < 400; ++round) {
    const auto [begin, end] = range();
    const bool present = random() % 2 == 0;
    set.Assign(begin, end, present);
    std::fill(flags.data() + begin, flags.data() + end, present);
    ASSERT_EQ(set.size(), std::count(flags.begin(), flags.end(), 1));
    for (const bool wanted : {false, true}) {
      const auto [from, to] = range();
      ASSERT_EQ(set.Find(from, to, wanted),
                std::find(flags.data() + from, flags.data() + to, wanted) - flags.data());
    }
  }
}

TEST(ByteSet, OnlyAPageThatItHasAPartOfTakesBits) {
  ByteSet set;
  set.Assign(0, 1 << 20, true);
  const uint64_t table = set.held_bytes();
  EXPECT_LE(table, (1 << 20) / 256);
  set.Assign(5000, 5001, false);
  EXPECT_EQ(set.held_bytes(), table + ByteSet::kPageBytes / 8);
  set.Assign(5000, 5001, true);
  EXPECT_EQ(set.held_bytes(), table);
}

}  // namespace
}  // namespace davit::null::check
