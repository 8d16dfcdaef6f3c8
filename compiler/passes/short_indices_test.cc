#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(ExpandShortIndices, SelectsAmongTheElements) {
  ExpectPass(ExpandShortIndices, R"(
    %t:i32 = local_id i32(0)
    %a:i16 = load @v[%t * 2 + 0] within 2
    store @array[%t * 12 + 0] within 12 %t
    exit $0)",
             R"(
    %t:i32 = local_id i32(0)
    %is0:bool = eq %t, i32(0)
    %v0:i16 = load @v[0] within 2
    %some:i16 = select %is0, %v0, i16(0)
    %is1:bool = eq %t, i32(1)
    %v1:i16 = load @v[2] within 4
    %a:i16 = select %is1, %v1, %some
    %hit:bool = eq %t, i32(0)
    %old:i32 = load @array[0] within 12
    %new:i32 = select %hit, %t, %old
    store @array[0] within 12 %new
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
