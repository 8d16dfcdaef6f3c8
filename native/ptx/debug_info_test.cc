#include "native/ptx/debug_info.h"

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "native/ptx/subscripts.h"

namespace davit::native {
namespace {

// Each entry's line starts with its place.
constexpr absl::string_view kDebugSections = R"(
.section .debug_abbrev {
  .b8 1, 17, 1, 0, 0
  .b8 2, 36, 0, 11, 11, 0, 0
  .b8 3, 1, 1, 73, 19, 0, 0
  .b8 4, 33, 0, 55, 11, 0, 0
  .b8 5, 52, 0, 3, 8, 73, 19, 2, 10, 0, 0
  .b8 6, 52, 0, 3, 8, 73, 19, 0, 0
  .b8 7, 52, 0, 49, 19, 2, 10, 0, 0
  .b8 8, 38, 0, 73, 19, 0, 0
  .b8 9, 15, 0, 73, 19, 0, 0
  .b8 10, 19, 1, 11, 11, 0, 0
  .b8 11, 13, 0, 73, 19, 56, 10, 0, 0
  .b8 0
}
.section .debug_info {
  /*  0 */ .b32 0 .b8 2, 0 .b32 .debug_abbrev .b8 8
  /* 11 */ .b8 1
  /* 12 */ .b8 2, 2
  /* 14 */ .b8 8 .b32 12
  /* 19 */ .b8 3 .b32 14 .b8 4, 3, 4, 5, 0
  /* 29 */ .b8 9 .b32 19
  /* 34 */ .b8 6, 112, 0 .b32 29
  /* 41 */ .b8 5, 109, 0 .b32 19 .b8 9, 3 .b64 table
  /* 58 */ .b8 7 .b32 34 .b8 12, 3 .b64 __local_depot0 .b8 35, 128, 1
  /* 76 */ .b8 5, 114, 0 .b32 12 .b8 2, 144, 1
  /* 86 */ .b8 10, 8, 11 .b32 12 .b8 2, 35, 0, 11 .b32 12 .b8 2, 35, 4, 0
  /*105 */ .b8 5, 115, 0 .b32 86 .b8 9, 3 .b64 pair
  .b8 0
})";

TEST(DebugInfo, GivesTheVariablesThatLieInMemory) {
  EXPECT_EQ(ReadDebugVariables(kDebugSections),
            (std::vector<DebugVariable>{
                {"m", "table", 0, 30, 2},
                {"p", "__local_depot0", 128, 8},
                {"s", "pair", 0, 8, 0, {false, false, true, true, false, false, true, true}}}));
}

TEST(DebugInfo, ATypeThatIsMadeOfItselfHasNoSize) {
  const std::string text =
      absl::StrReplaceAll(kDebugSections, {{".b8 8 .b32 12", ".b8 8 .b32 19"}});
  EXPECT_EQ(ReadDebugVariables(text).at(0), (DebugVariable{"m", "table"}));
}

TEST(DebugInfo, DamageInventsNoSymbol) {
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    std::string text(kDebugSections.substr(0, kDebugSections.size() - random() % 100));
    for (int change = 0; change < 4; ++change) {
      const size_t place = text.find_first_of("123456789", random() % text.size());
      if (place != std::string::npos) text.replace(place, 1, absl::StrCat(random() % 256));
    }
    for (const DebugVariable& variable : ReadDebugVariables(text)) {
      EXPECT_NE(kDebugSections.find(variable.symbol), absl::string_view::npos) << text;
    }
  }
}

TEST(BadSubscripts, GoFromTheLogToThePtxAndBack) {
  const std::string comments =
      CommentOnSubscripts(R"(my (1).cu(4): warning #175-D: subscript out of range
   b[0] = a[-1];
          ^

k.cu(5): warning #39-D: division by zero
   a[1] / 0;
   ^

k.cu(6): warning #175-D: subscript out of range
   t[1][16] = 0;
   ^
k.cu(7): warning #175-D: subscript out of range
   s.v[N] = 0;
      ^
k.cu(8): warning #175-D: subscript out of range
   sums[N] = 0;
       ^
)");
  EXPECT_EQ(ReadBadSubscripts(".version 8.0\n" + comments),
            (std::vector<BadSubscript>{
                {"my (1).cu", 4, "a", -1}, {"k.cu", 6, "t"}, {"k.cu", 8, "sums"}}));
}

}  // namespace
}  // namespace davit::native
