#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_replace.h"
#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

void LowerTilesForHopper(Module& module) { LowerTiles(module, /*keep_transposes=*/true); }

constexpr char kFourWords[] = R"(
    %t:i32 = local_id i32(0)
    %i:i32 = and %t, i32(60)
    %a:i32 = load @tile[%i * 4 + 0] within 4 unchecked
    %b:i32 = load @tile[%i * 4 + 4] within 8 unchecked
    %c:i32 = load @tile[%i * 4 + 8] within 12 unchecked
    %d:i32 = load @tile[%i * 4 + 12] within 16 unchecked
    %x:i32, %y:i32 = tile.spread.t %a, %b, %c, %d, i32(-1)
    %z:i32, %w:i32 = tile.spread.t %a, %b, %c, %d, i32(-1)
    store @out[%t * 8 + 0] within 8 %x, %w
    exit $0)";

std::string FourWordsLoweredWith(absl::string_view part, absl::string_view replacement) {
  Module module = Kernel(absl::StrReplaceAll(kFourWords, {{part, replacement}}));
  LowerTilesForHopper(module);
  EXPECT_EQ(Verify(module), absl::OkStatus());
  return Print(module);
}

TEST(LowerTiles, EqualSpreadsOfAlignedWordsBecomeOneLoad) {
  ExpectPass(LowerTilesForHopper, kFourWords, R"(
    %t:i32 = local_id i32(0)
    %i:i32 = and %t, i32(60)
    %x:i32, %y:i32 = load.tiles.t @tile[%i * 4 + 0] within 16 unchecked
    store @out[%t * 8 + 0] within 8 %x, %y
    exit $0)");
}

TEST(LowerTiles, LanesVoteOnWhatIsNotProved) {
  const auto has_both_ways =
      testing::AllOf(testing::HasSubstr("ballot"), testing::HasSubstr("load.tiles"),
                     testing::HasSubstr("shuffle"));
  EXPECT_THAT(FourWordsLoweredWith("i32(60)", "i32(30)"), has_both_ways);
  EXPECT_THAT(FourWordsLoweredWith("16 unchecked", "20"), has_both_ways);
}

TEST(LowerTiles, AnIndexThatMayBeOutsideIsHeldToALineOfZeros) {
  ExpectPass(LowerTilesForHopper, R"(
    workgroup @lines size 128
    %t:i32 = local_id i32(0)
    %i:i32 = shl %t, i32(2)
    store @lines[%t * 4 + 0] within 4 %t
    %a:i32, %b:i32, %c:i32, %d:i32 = load @lines[%i * 4 + 32] within 48
    %x:i32 = tile.spread %a, %b, %c, %d, i32(-1)
    store @out[%t * 4 + 0] within 4 %x
    exit $0)",
             R"(
    workgroup @lines size 144
    store @lines[128] within 144 unchecked i32(0), i32(0), i32(0), i32(0)
    %t:i32 = local_id i32(0)
    %i:i32 = shl %t, i32(2)
    store @lines[%t * 4 + 0] within 20 %t
    %held:i32 = umin %i, i32(24)
    %x:i32 = load.tiles @lines[%held * 4 + 32] within 48 unchecked
    store @out[%t * 4 + 0] within 4 %x
    exit $0)");
}

TEST(LowerTiles, WordsAreNotLoadedAgainOnceTheyMayHaveChanged) {
  for (const char* change : {"barrier\n%x:i32", "store @tile[0] within 4 %t\n%x:i32"}) {
    EXPECT_THAT(FourWordsLoweredWith("%x:i32", change),
                testing::Not(testing::HasSubstr("load.tiles")));
  }
  EXPECT_THAT(FourWordsLoweredWith("%x:i32", "store @out[0] within 4 %t\n%x:i32"),
              testing::HasSubstr("load.tiles"));
}

TEST(LowerTiles, OperationsInARowShareOneTest) {
  Module module = Kernel(R"(
    %m:i32 = load @in[0] within 4
    %x:i32, %y:i32 = mma.f16 i32(1), i32(2), i32(3), i32(4), i32(5), %m
    %z:i32, %w:i32 = mma.f16 i32(1), i32(2), i32(3), %x, %y, %m
    store @out[0] within 8 %z, %w
    exit $0)");
  LowerTilesForHopper(module);
  EXPECT_EQ(std::ranges::count(module.body.body, Op::kIf, &Instruction::op), 1);
}

TEST(LowerTiles, AMultiplyAddWaitsForAWholeSubgroup) {
  ExpectPass(LowerTilesForHopper, R"(
    %m:i32 = load @in[0] within 4
    %x:i32, %y:i32 = mma.f16 i32(1), i32(2), i32(3), i32(4), i32(5), %m
    store @out[0] within 8 %x, %y
    exit $0)",
             R"(
    %m:i32 = load @in[0] within 4
    %whole:bool = eq %m, i32(-1)
    %x:i32, %y:i32 = if $1 %whole {
      %p:i32, %q:i32 = mma.f16 i32(1), i32(2), i32(3), i32(4), i32(5), i32(-1)
      exit $1 %p, %q
    } else {
      exit $1 i32(4), i32(5)
    }
    store @out[0] within 8 %x, %y
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
