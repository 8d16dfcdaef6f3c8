#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(PromoteVariables, AddsOnlyTheParametersAndResultsThatALoadNeeds) {
  ExpectPass(PromoteVariables, R"(
    store @v[0] within 4 i32(5)
    loop $1 () {
      %i:i32 = load @v[0] within 4
      store @array[0] within 4 %i
      %done:bool = eq %i, i32(9)
      if $2 %done {
        exit $1
      } else {
        exit $2
      }
      %next:i32 = add %i, i32(1)
      store @v[0] within 4 %next
      repeat $1
    }
    %last:i32 = load @array[0] within 4
    store @out[0] within 4 %last
    exit $0)",
             R"(
    %last:i32 = loop $1 (%i:i32 = i32(5)) {
      %done:bool = eq %i, i32(9)
      if $2 %done {
        exit $1 %i
      } else {
        exit $2
      }
      %next:i32 = add %i, i32(1)
      repeat $1 %next
    }
    store @out[0] within 4 %last
    exit $0)");
}

TEST(PromoteVariables, OneBranchDoesNotSeeTheOthersStoreAndUnwrittenIsZero) {
  ExpectPass(PromoteVariables, R"(
    %c:bool = load @tile[0] within 1
    if $1 %c {
      store @v[0] within 4 i32(1)
      exit $1
    } else {
      %a:i32 = load @v[0] within 4
      store @out[4] within 8 %a
      exit $1
    }
    %b:i32 = load @v[0] within 4
    store @out[0] within 4 %b
    exit $0)",
             R"(
    %c:bool = load @tile[0] within 1
    %b:i32 = if $1 %c {
      exit $1 i32(1)
    } else {
      store @out[4] within 8 i32(0)
      exit $1 i32(0)
    }
    store @out[0] within 4 %b
    exit $0)");
}

TEST(PromoteVariables, LeavesWhatIsIndexedOrReadAsAnotherType) {
  ExpectUnchanged(PromoteVariables, R"(
    %t:i32 = local_id i32(0)
    store @array[0] within 4 %t
    %a:i32 = load @array[%t * 4 + 0] within 4
    store @v[0] within 4 %a
    %b:i16 = load @v[2] within 4
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
