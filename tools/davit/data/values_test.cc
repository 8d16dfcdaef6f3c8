#include "tools/davit/data/values.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "davit/scalar.hpp"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<uint64_t> BitsOf(const std::string& text, ScalarType type, uint32_t count = 1) {
  std::vector<uint64_t> bits;
  for (const Scalar& value : ParseValues(text, type, count, "--param p")) {
    bits.push_back(value.to_bits(type).value_or(0xbad));
  }
  return bits;
}

auto IsWrongCall(const std::string& part) {
  return testing::ThrowsMessage<UsageError>(HasSubstr(part));
}

TEST(Values, IntegersReachBothEndsOfTheirRange) {
  EXPECT_THAT(BitsOf("-128, +127", ScalarType::kInt8, 2), ElementsAre(0x80, 0x7f));
  EXPECT_THAT(BitsOf("0xffffffff", ScalarType::kUint32), ElementsAre(UINT32_MAX));
  EXPECT_THAT(BitsOf("18446744073709551615", ScalarType::kUint64), ElementsAre(UINT64_MAX));
}

TEST(Values, AValueOutsideTheRangeIsRefusedWithTheRange) {
  EXPECT_THAT([] { BitsOf("128", ScalarType::kInt8); }, IsWrongCall("from -128 to 127"));
  EXPECT_THAT([] { BitsOf("-1", ScalarType::kUint32); }, IsWrongCall("from 0 to 4294967295"));
  EXPECT_THAT([] { BitsOf("1.5", ScalarType::kInt32); }, IsWrongCall("whole numbers"));
  EXPECT_THAT([] { BitsOf("1e39", ScalarType::kFloat32); }, IsWrongCall("3.4e38"));
  EXPECT_THAT([] { BitsOf("2", ScalarType::kBool); }, IsWrongCall("true or false"));
}

TEST(Values, FloatsRoundToTheirType) {
  EXPECT_THAT(BitsOf("0.1,-0,inf", ScalarType::kFloat32, 3),
              ElementsAre(0x3dcccccd, 0x80000000, 0x7f800000));
  EXPECT_THAT(BitsOf("0.1", ScalarType::kFloat16), ElementsAre(0x2e66));
}

TEST(Values, TextThatIsNotWhollyANumberIsRefused) {
  for (const char* text : {"", "2x", "1 2", "--1", "0x"}) {
    EXPECT_THAT([=] { BitsOf(text, ScalarType::kFloat32); }, IsWrongCall("--param p: ")) << text;
  }
}

TEST(Values, ADecimalCommaIsNotTakenForAVector) {
  EXPECT_THAT([] { BitsOf("1,5", ScalarType::kFloat32); }, IsWrongCall("takes 1 value, not 2"));
}

TEST(Values, AnAssignmentSplitsAtItsFirstEqualsSign) {
  const std::vector<Assignment> parsed = ParseAssignments("--in", {"x=a=b.npy"});
  EXPECT_EQ(parsed.at(0).name, "x");
  EXPECT_EQ(parsed.at(0).value, "a=b.npy");
  EXPECT_THAT([] { ParseAssignments("--in", {"x.npy"}); }, IsWrongCall("NAME=FILE"));
}

TEST(Values, SizesTakeBinaryUnitsWithoutOverflow) {
  EXPECT_EQ(ParseByteSize("5GiB", ""), uint64_t{5} << 30);
  EXPECT_THAT([] { ParseByteSize("17179869184GiB", ""); }, IsWrongCall("2^64"));
}

TEST(Values, AnExtentIsOneAlongTheAxesLeftOut) {
  EXPECT_THAT(ParseExtent("3,4", ""), ElementsAre(3, 4, 1));
  EXPECT_THAT([] { ParseExtent("1,2,3,4", ""); }, IsWrongCall("X,Y,Z"));
}

}  // namespace
}  // namespace davit::cli
