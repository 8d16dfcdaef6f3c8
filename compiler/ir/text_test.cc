#include "compiler/ir/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "compiler/ir/testing.h"

namespace davit::ir {
namespace {

using ::testing::HasSubstr;

std::string FaultIn(absl::string_view text) {
  return std::string(Parse(absl::StrCat(kTestObjects, text)).status().message());
}

TEST(Text, PrintsWhatItParsed) {
  const std::string text = R"(workgroup_size 8 2 1
fast_math
buffer @x slot 3
table @t size 4 data 0102fe04
workgroup @w
%1:i32 = local_id i32(1)
%2:i64 = size @x
%3:f32 = loop $1 unroll (%4:i32 = i32(-1), %5:f32 = f32(0.100000001)) {
  switch $2 %4 case 1, 7 {
    exit $1 f32(0x7f800000)
  } default {
    exit $2
  }
  %6:f32, %7:f32 = load @x[%4 * 8 + 16] within 24
  %8:f32 = fmul may_fuse %6, %7
  repeat $1 %1, %8
}
%9:i8 = load @t[2] within 3 unchecked
%10:i32 = atomic.cas @w[%1 * 4 + 0] within 4 in_device acquire %1, i32(0)
if $3 true {
  fence in_workgroup acquire_release
  exit $0
} else {
  barrier
  exit $3
}
exit $0
)";
  const absl::StatusOr<Module> module = Parse(text);
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ(Print(*module), text);
}

TEST(Text, AnErrorGivesTheLineAndTheWord) {
  EXPECT_EQ(Parse("barrier\nfrobnicate\n").status().message(),
            "line 2: expected an operation at \"frobnicate\"");
}

TEST(Verifier, AValueIsNotVisibleAfterItsRegion) {
  EXPECT_THAT(FaultIn("block $1 {\n %a:i32 = local_id i32(0)\n exit $1\n }\n"
                      "store @out[0] within 4 %a\n exit $0"),
              HasSubstr("not visible"));
}

TEST(Verifier, TypesMustFit) {
  for (const char* line : {"%a:i32 = add i32(1), i64(1)", "%a:f32 = add f32(1), f32(1)",
                           "%a:i16 = zext i32(1)", "%a:i32 = local_id i32(3)",
                           "store @out[2] within 8 i32(0)", "store @out[4] within 4 i32(0)"}) {
    EXPECT_THAT(FaultIn(absl::StrCat(line, "\n exit $0")), HasSubstr("do not fit")) << line;
  }
  EXPECT_THAT(FaultIn("%a:i32 = block $1 {\n exit $1\n }\n exit $0"), HasSubstr("do not fit"));
}

TEST(Verifier, ARegionEndsInItsOnlyJump) {
  EXPECT_THAT(FaultIn("barrier"), HasSubstr("only jump"));
  EXPECT_THAT(FaultIn("exit $0\n exit $0"), HasSubstr("only jump"));
  EXPECT_THAT(FaultIn("block $1 {\n exit $1\n }\n exit $1"), HasSubstr("outside its target"));
  EXPECT_THAT(FaultIn("loop $1 () {\n block $2 {\n repeat $1\n }\n exit $1\n }\n exit $0"),
              HasSubstr("own loop"));
}

}  // namespace
}  // namespace davit::ir
