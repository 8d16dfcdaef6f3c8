#include <gtest/gtest.h>

#include <string>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

std::string CountedLoop(absl::string_view hint, absl::string_view bound, absl::string_view body) {
  return absl::StrCat("%n:i32 = load @in[0] within 4\n loop $1 ", hint,
                      " (%i:i32 = i32(0)) {\n %more:bool = ult %i, ", bound,
                      "\n if $2 %more {\n exit $2\n } else {\n exit $1\n }\n", body,
                      "\n %next:i32 = add %i, i32(1)\n repeat $1 %next\n }\n exit $0");
}

TEST(UnrollLoops, MakesIndicesConstant) {
  ExpectPass(UnrollLoops, CountedLoop("", "i32(2)", "store @array[%i * 4 + 0] within 4 %n"), R"(
    %n:i32 = load @in[0] within 4
    store @array[0] within 4 %n
    store @array[4] within 8 %n
    exit $0)");
}

TEST(UnrollLoops, KeepsAnExitThatDependsOnData) {
  ExpectPass(UnrollLoops, CountedLoop("", "i32(1)", R"(
      %found:bool = eq %n, %i
      if $3 %found {
        exit $1
      } else {
        exit $3
      }
      barrier)"),
             R"(
    %n:i32 = load @in[0] within 4
    %found:bool = eq %n, i32(0)
    block $1 {
      if $3 %found {
        exit $1
      } else {
        exit $3
      }
      barrier
      exit $1
    }
    exit $0)");
}

TEST(UnrollLoops, ALongLoopIsUnrolledOnlyIfThatMakesAPrivateIndexConstant) {
  const auto indexed_by = [](absl::string_view source) {
    return CountedLoop(
        "", "i32(500)",
        absl::StrCat("%j:i32 = and ", source, ", i32(3)\n store @array[%j * 4 + 0] within 4 %i"));
  };
  Module counted = Kernel(indexed_by("%i"));
  EXPECT_TRUE(UnrollLoops(counted));
  ExpectUnchanged(UnrollLoops, indexed_by("%n"));
}

TEST(UnrollLoops, LeavesALongLoopOverAStackWhoseDepthFollowsTheData) {
  ExpectUnchanged(UnrollLoops, R"(
    loop $1 (%i:i32 = i32(0), %depth:i32 = i32(0)) {
      %more:bool = ult %i, i32(500)
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      store @array[%depth * 4 + 0] within 4 %i
      %push:bool = load @in[%i * 1 + 0] within 1
      %after:i32 = if $3 %push {
        %deeper:i32 = add %depth, i32(1)
        exit $3 %deeper
      } else {
        exit $3 %depth
      }
      %next:i32 = add %i, i32(1)
      repeat $1 %next, %after
    }
    exit $0)");
}

TEST(UnrollLoops, LeavesLoopsThatAreLongUnknownOrToBeKept) {
  ExpectUnchanged(UnrollLoops, CountedLoop("", "i32(1000)", "barrier"));
  ExpectUnchanged(UnrollLoops, CountedLoop("unroll", "i32(1000000)", "barrier"));
  ExpectUnchanged(UnrollLoops, CountedLoop("unroll", "%n", "barrier"));
  ExpectUnchanged(UnrollLoops, CountedLoop("keep_rolled", "i32(2)", "barrier"));
}

}  // namespace
}  // namespace davit::ir
