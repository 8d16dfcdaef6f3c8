#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_replace.h"
#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

constexpr char kSteppedPosition[] = R"(
    %x:i32 = load @in[0] within 4
    %lane:i32 = local_id i32(0)
    %start:i32 = shl %lane, i32(5)
    loop $1 (%i:i32 = %start, %at:i32 = %x) {
      %more:bool = ult %i, i32(4096)
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      store @out[%at * 4 + 0] within 4 %i
      %next:i32 = add %i, i32(32)
      %on:i32 = add %at, i32(3)
      repeat $1 %next, %on
    }
    exit $0)";

TEST(TieCounters, APositionFollowsFromTheCounter) {
  const auto tie = [](Module& module) {
    TieCounters(module);
    RemoveDeadCode(module);
  };
  ExpectPass(tie, kSteppedPosition, R"(
    %x:i32 = load @in[0] within 4
    %lane:i32 = local_id i32(0)
    %start:i32 = shl %lane, i32(5)
    %first:i32 = ushr %start, i32(5)
    %skipped:i32 = mul %first, i32(3)
    %origin:i32 = sub %x, %skipped
    loop $1 (%i:i32 = %start) {
      %steps:i32 = ushr %i, i32(5)
      %way:i32 = mul %steps, i32(3)
      %at:i32 = add %origin, %way
      %more:bool = ult %i, i32(4096)
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      store @out[%at * 4 + 0] within 4 %i
      %next:i32 = add %i, i32(32)
      repeat $1 %next
    }
    exit $0)");
}

TEST(TieCounters, NeedsACounterThatCannotWrapAndHasWholeSteps) {
  ExpectUnchanged(TieCounters, absl::StrReplaceAll(kSteppedPosition, {{"i32(4096)", "%x"}}));
  ExpectUnchanged(TieCounters, absl::StrReplaceAll(kSteppedPosition, {{"i32(5)", "i32(4)"}}));
  ExpectUnchanged(TieCounters, absl::StrReplaceAll(kSteppedPosition, {{"i32(32)", "i32(96)"}}));
}

}  // namespace
}  // namespace davit::ir
