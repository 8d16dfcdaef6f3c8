#include <gtest/gtest.h>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

TEST(NumberValues, ReusesLoadsAndCommutedSums) {
  ExpectPass(NumberValues, R"(
    %t:i32 = local_id i32(0)
    %x:i32 = load @in[0] within 4
    %a:i32 = add %x, %t
    store @tile[0] within 4 %a
    %y:i32 = load @in[0] within 4
    %b:i32 = add %t, %y
    store @out[0] within 4 %b
    exit $0)",
             R"(
    %t:i32 = local_id i32(0)
    %x:i32 = load @in[0] within 4
    %a:i32 = add %x, %t
    store @tile[0] within 4 %a
    store @out[0] within 4 %a
    exit $0)");
}

TEST(NumberValues, LoadsAgainAfterWhatMayChangeMemory) {
  for (const char* between : {"store @out[0] within 4 i32(0)", "barrier", "fence in_device acquire",
                              "%flag:i32 = load @tile[0] within 4 in_workgroup acquire"}) {
    ExpectUnchanged(NumberValues, absl::StrCat("%x:i32 = load @in[0] within 4\n", between,
                                               "\n %y:i32 = load @in[0] within 4\n exit $0"));
  }
  ExpectUnchanged(NumberValues, R"(
    %x:i32 = load @out[0] within 4
    loop $1 () {
      %y:i32 = load @out[0] within 4
      store @out[0] within 4 i32(1)
      repeat $1
    }
    exit $0)");
}

TEST(NumberValues, ReusesNothingFromARegionThatHasEnded) {
  ExpectUnchanged(NumberValues, R"(
    block $1 {
      %a:i32 = local_id i32(0)
      exit $1
    }
    %b:i32 = local_id i32(0)
    exit $0)");
}

TEST(NumberValues, AnAddressMayLeadIntoAnyBuffer) {
  ExpectUnchanged(NumberValues, R"(
    addressed @memory
    %p:i64 = load @in[0] within 8
    %a:i32 = load @memory[%p * 1 + 0] within 4 unchecked
    store @out[0] within 4 %a
    %b:i32 = load @memory[%p * 1 + 0] within 4 unchecked
    %c:i32 = load @in[8] within 12
    store @memory[%p * 1 + 4] within 8 unchecked %b
    %d:i32 = load @in[8] within 12
    exit $0)");
}

TEST(NumberValues, ABufferThatNothingWritesIsLoadedOnce) {
  const auto number = [](Module& module) {
    NumberValuesOfSteadyBuffers(module, /*buffers_disjoint=*/true);
  };
  ExpectPass(number, R"(
    %x:i32 = load @in[0] within 4
    %a:i32 = load @out[4] within 8
    store @out[%a * 4 + 0] within 4 %x
    %y:i32 = load @in[0] within 4
    %b:i32 = load @out[4] within 8
    store @out[%b * 4 + 0] within 4 %y
    exit $0)",
             R"(
    %x:i32 = load @in[0] within 4
    %a:i32 = load @out[4] within 8
    store @out[%a * 4 + 0] within 4 %x
    %b:i32 = load @out[4] within 8
    store @out[%b * 4 + 0] within 4 %x
    exit $0)");
}

}  // namespace
}  // namespace davit::ir
