#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(RemoveDeadCode, RemovesCyclesBranchesAndVariablesThatNothingNeeds) {
  ExpectPass(RemoveDeadCode, R"(
    %unused:i32 = loop $1 (%dead:i32 = i32(0), %i:i32 = i32(0)) {
      %sum:i32 = add %dead, %i
      %odd:bool = eq %sum, i32(1)
      if $2 %odd {
        store @tile[0] within 4 %sum
        exit $2
      } else {
        exit $2
      }
      %next:i32 = load @in[%i * 4 + 0] within 4
      %done:bool = eq %next, i32(0)
      if $3 %done {
        exit $1 %sum
      } else {
        exit $3
      }
      repeat $1 %sum, %next
    }
    exit $0)",
             R"(
    loop $1 (%i:i32 = i32(0)) {
      %next:i32 = load @in[%i * 4 + 0] within 4
      %done:bool = eq %next, i32(0)
      if $3 %done {
        exit $1
      } else {
        exit $3
      }
      repeat $1 %next
    }
    exit $0)");
}

TEST(RemoveDeadCode, KeepsWhatOrdersMemory) {
  ExpectUnchanged(RemoveDeadCode, R"(
    %a:i32 = load @in[0] within 4 in_device acquire
    %b:i32 = atomic.add @out[0] within 4 in_device i32(1)
    barrier
    fence in_device release
    exit $0)");
}

TEST(RemoveDeadCode, KeepsAStoreThroughAnAddress) {
  ExpectUnchanged(RemoveDeadCode, R"(
    addressed @memory
    %p:i64 = load @in[0] within 8
    store @memory[%p * 1 + 0] within 4 unchecked i32(1)
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
