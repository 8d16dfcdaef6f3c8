#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/ir/testing.h"
#include "compiler/passes/arithmetic_testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

void SplitSumsAndSweep(Module& module) {
  SplitSums(module);
  NumberValues(module);
  RemoveDeadCode(module);
}

TEST(SplitSums, AFieldKeepsOnlyTheTermsThatReachIt) {
  constexpr char kTerms[] = R"(
    %x:i32 = load @in[0] within 4
    %row:i16 = load @in[4] within 6
    %wide:i32 = zext %row
    %lane:i32 = local_id i32(0)
    %step:i32 = and %x, i32(127))";
  ExpectPass(SplitSumsAndSweep, absl::StrCat(kTerms, R"(
    %rows:i32 = shl %wide, i32(13)
    %steps:i32 = shl %step, i32(6)
    %start:i32 = add %rows, %steps
    %own:i32 = add %start, %lane
    %place:i32 = add %own, i32(512)
    %block:i32 = ushr %place, i32(9)
    %within:i32 = and %place, i32(63)
    store @out[%block * 4 + 0] within 4 %within
    exit $0)"),
             absl::StrCat(kTerms, R"(
    %eighth:i32 = ushr %step, i32(3)
    %rows:i32 = shl %wide, i32(4)
    %start:i32 = add %rows, %eighth
    %block:i32 = add %start, i32(1)
    store @out[%block * 4 + 0] within 4 %lane
    exit $0)"));
}

TEST(SplitSums, TermsStayUnderAShiftIfTheirSumMayWrap) {
  ExpectPass(SplitSumsAndSweep, R"(
    %x:i32 = load @in[0] within 4
    %lane:i32 = local_id i32(0)
    %rows:i32 = shl %x, i32(8)
    %place:i32 = add %rows, %lane
    %block:i32 = ushr %place, i32(6)
    store @out[%block * 4 + 0] within 4 %x
    exit $0)",
             R"(
    %x:i32 = load @in[0] within 4
    %rows:i32 = shl %x, i32(8)
    %block:i32 = ushr %rows, i32(6)
    store @out[%block * 4 + 0] within 4 %x
    exit $0)");
}

// Sums of scaled fields of one word, which are cut and summed again.
std::string RandomSumsOfFields(std::mt19937_64& random) {
  std::string text = "%v0:i32 = load @in[0] within 4\n %w0:i32 = bitreverse %v0\n";
  uint32_t count = 1;
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  const auto add = [&](const char* op, const std::string& left, const std::string& right) {
    absl::StrAppendFormat(&text, "%%v%d:i32 = %s %s, %s\n", count, op, left, right);
    return absl::StrCat("%v", count++);
  };
  const auto word = [](uint64_t bits) {
    return absl::StrCat("i32(", static_cast<int32_t>(bits), ")");
  };
  const auto cut = [&](const std::string& value, uint32_t most) {
    const uint32_t bits = 1 + below(most);
    return below(2) == 0 ? add("and", value, word((1U << bits) - 1))
                         : add("ushr", value, word(below(2) == 0 ? bits : 32 - bits));
  };
  std::string sum = cut("%v0", 8);
  for (int step = 0; step < 10; ++step) {
    const std::array sources = {std::string("%w0"), absl::StrCat("%v", below(count)), sum};
    std::string term = cut(sources[below(sources.size())], below(4) == 0 ? 31 : 8);
    term = add("mul", term, word(uint64_t{1 + 2 * below(2)} << below(below(4) == 0 ? 32 : 10)));
    if (below(3) == 0) term = add("add", term, word(AwkwardBits(Type::kI32, random)));
    sum = add(below(8) == 0 ? "sub" : "add", below(3) == 0 ? cut(sum, 12) : sum, term);
  }
  const std::string field = cut(sum, 12);
  const std::string result = add("xor", field, sum);
  return absl::StrCat(text, "store @out[0] within 4 ", result, "\n exit $0");
}

TEST(SplitSums, RandomSumsKeepTheirValues) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    std::mt19937_64 random(seed);
    const std::string text = RandomSumsOfFields(random);
    const Module before = Kernel(text);
    Module after = before;
    SplitSums(after);
    ASSERT_EQ(Verify(after), absl::OkStatus()) << text;
    for (int sample = 0; sample < 16; ++sample) {
      const uint64_t input = AwkwardBits(Type::kI32, random);
      ASSERT_EQ(StoredFor(after, input), StoredFor(before, input)) << input << "\n" << text;
    }
  }
}

}  // namespace
}  // namespace davit::ir
