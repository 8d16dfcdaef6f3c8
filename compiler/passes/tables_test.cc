#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(FindTables, CopiesOfOneConstantArrayBecomeOneTable) {
  ExpectPass(FindTables, R"(
    private @copy size 4
    %t:i32 = local_id i32(0)
    store @v[0] within 4 i16(1)
    store @v[2] within 4 i16(2)
    %a:i16 = load @v[%t * 2 + 0] within 2
    store @copy[0] within 4 i32(0x20001)
    %b:i16 = load @copy[%t * 2 + 0] within 2
    exit $0)",
             R"(
    table @v size 4 data 01000200
    %t:i32 = local_id i32(0)
    %a:i16 = load @v[%t * 2 + 0] within 2
    %b:i16 = load @v[%t * 2 + 0] within 2
    exit $0)");
}

TEST(FindTables, AnArrayThatChangesIsNoTable) {
  ExpectUnchanged(FindTables, R"(
    %t:i32 = local_id i32(0)
    store @array[0] within 4 i32(1)
    %a:i32 = load @array[%t * 4 + 0] within 4
    store @array[0] within 4 i32(2)
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
