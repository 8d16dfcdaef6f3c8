#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(NarrowByRanges, DropsSignsAndDecidesComparisons) {
  ExpectPass(NarrowByRanges, R"(
    %t:i32 = local_id i32(0)
    %x:i32 = load @in[0] within 4
    %a:i32 = sdiv %t, i32(16)
    %b:i32 = sdiv %x, i32(16)
    %c:bool = slt %a, i32(4)
    store @v[0] within 1 %c
    exit $0)",
             R"(
    %t:i32 = local_id i32(0)
    %x:i32 = load @in[0] within 4
    %a:i32 = udiv %t, i32(16)
    %b:i32 = sdiv %x, i32(16)
    %c:bool = slt %a, i32(4)
    store @v[0] within 1 true
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
