#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_replace.h"
#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

constexpr char kTwoBranches[] = R"(
    %t:i32 = local_id i32(0)
    %low:bool = ult %t, i32(9)
    %high:bool = ult i32(9), %t
    %x:i32 = if $1 %low {
      %a:i32 = load @in[0] within 4
      exit $1 %a
    } else {
      exit $1 i32(7)
    }
    %u:i32 = add %t, i32(1)
    %y:i32 = if $2 %low {
      %b:i32 = mul %x, %u
      exit $2 %b
    } else {
      exit $2 %x
    }
    store @out[0] within 8 %x, %y
    exit $0)";

TEST(JoinBranches, EachSideGoesOnWithItsOwnValues) {
  ExpectPass(JoinBranches, kTwoBranches, R"(
    %t:i32 = local_id i32(0)
    %low:bool = ult %t, i32(9)
    %high:bool = ult i32(9), %t
    %u:i32 = add %t, i32(1)
    %x:i32, %y:i32 = if $1 %low {
      %a:i32 = load @in[0] within 4
      %b:i32 = mul %a, %u
      exit $1 %a, %b
    } else {
      exit $1 i32(7), i32(7)
    }
    store @out[0] within 8 %x, %y
    exit $0)");
}

TEST(JoinBranches, NeedsOneConditionAndNothingBetweenThatCannotGoFirst) {
  const auto expect_apart = [](absl::string_view part, absl::string_view replacement) {
    ExpectUnchanged(JoinBranches, absl::StrReplaceAll(kTwoBranches, {{part, replacement}}));
  };
  expect_apart("$2 %low", "$2 %high");
  expect_apart("add %t, i32(1)", "add %x, i32(1)");
  expect_apart("add %t, i32(1)", "load @tile[0] within 4");
  expect_apart("exit $1 i32(7)", "exit $0");
  expect_apart("%b:i32 = mul %x, %u",
               "%b:i32 = mul %x, %u\n if $3 %high {\n exit $2 %u\n } else {\n exit $3\n }");
}

}  // namespace
}  // namespace davit::ir
