#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(SpeculateBranches, SelectsBetweenCheapValuesButDoesNotLoadFromBuffers) {
  ExpectPass(SpeculateBranches, R"(
    %c:bool = load @v[0] within 1
    %a:i32 = if $1 %c {
      %t:i32 = local_id i32(0)
      exit $1 %t
    } else {
      exit $1 i32(9)
    }
    if $2 %c {
      %x:i32 = load @in[%a * 4 + 0] within 4
      exit $2
    } else {
      exit $2
    }
    exit $0)",
             R"(
    %c:bool = load @v[0] within 1
    %t:i32 = local_id i32(0)
    %a:i32 = select %c, %t, i32(9)
    if $2 %c {
      %x:i32 = load @in[%a * 4 + 0] within 4
      exit $2
    } else {
      exit $2
    }
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
