#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(FuseMultiplyAdd, FusesAProductThatMayAndHasOneUse) {
  ExpectPass(FuseMultiplyAdd, R"(
    %x:f32, %y:f32 = load @in[0] within 8
    %once:f32 = fmul may_fuse %x, %y
    %a:f32 = fsub may_fuse %x, %once
    %twice:f32 = fmul may_fuse %x, %x
    %b:f32 = fsub may_fuse %twice, %twice
    %precise:f32 = fmul %y, %y
    %c:f32 = fadd may_fuse %precise, %x
    %product:f32 = fmul may_fuse %a, %b
    %d:f32 = fadd %product, %x
    exit $0)",
             R"(
    %x:f32, %y:f32 = load @in[0] within 8
    %once:f32 = fmul %x, %y
    %minus:f32 = fneg %x
    %a:f32 = fma %minus, %y, %x
    %twice:f32 = fmul %x, %x
    %b:f32 = fsub %twice, %twice
    %precise:f32 = fmul %y, %y
    %c:f32 = fadd %precise, %x
    %product:f32 = fmul %a, %b
    %d:f32 = fadd %product, %x
    exit $0)");
}

TEST(FuseMultiplyAdd, CountsNoUseThatOnlyACheckKeepsAlive) {
  ExpectPass(FuseMultiplyAdd, R"(
    %x:f32, %y:f32 = load @in[0] within 8
    %product:f32 = fmul may_fuse %x, %y
    %sum:f32 = fadd may_fuse %product, %x
    %unused:i32 = ftou %product
    check i32(0), true, %unused
    store @out[0] within 4 %sum
    exit $0)",
             R"(
    %x:f32, %y:f32 = load @in[0] within 8
    %product:f32 = fmul %x, %y
    %sum:f32 = fma %x, %y, %x
    %unused:i32 = ftou %product
    check i32(0), true, %unused
    store @out[0] within 4 %sum
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
