#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(TrackOrigins, LeavesNoCheckOfAValueThatNoTaintReaches) {
  ExpectPass(TrackOrigins, R"(
    %x:i32 = load @in[0] within 4
    %o:i32 = origin %x
    %bad:bool = ne %o, i32(0)
    check i32(0), %bad, %o
    exit $0)",
             "exit $0");
}

TEST(TrackOrigins, PassesOnEitherOperandsOriginButOnlyWhatASelectChose) {
  ExpectPass(TrackOrigins, R"(
    %a:i32 = check i32(0), true
    %b:i32 = check i32(1), true
    %x:f32 = taint f32(1), %a
    %y:f32 = taint f32(2), %b
    %c:bool = load @in[0] within 1
    %chosen:f32 = select %c, %x, f32(3)
    %sum:f32 = fadd %chosen, %y
    %o:i32 = origin %sum
    check i32(2), true, %o
    exit $0)",
             R"(
    %a:i32 = check i32(0), true
    %b:i32 = check i32(1), true
    %c:bool = load @in[0] within 1
    %chosen:i32 = select %c, %a, i32(0)
    %o:i32 = umax %chosen, %b
    check i32(2), true, %o
    exit $0)");
}

TEST(TrackOrigins, TakesAValueAsDefinedAfterItsUse) {
  ExpectPass(TrackOrigins, R"(
    %a:i32 = check i32(0), true
    %x:f32 = taint f32(1), %a
    %first:i32 = origin %x
    %negated:f32 = fneg %x
    %second:i32 = origin %negated
    check i32(1), true, %first, %second
    exit $0)",
             R"(
    %a:i32 = check i32(0), true
    check i32(1), true, %a, i32(0)
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
