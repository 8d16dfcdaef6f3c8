#include "compiler/specialize.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/analysis/pressure.h"
#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::compiler {
namespace {

using FactKind = LaunchFact::Kind;
using FactList = std::vector<LaunchFact>;

constexpr char kShapePrologue[] = R"(
  parameters @p size 12
  %n:i32 = load @p[0] within 4 unchecked
  %m:i32 = load @p[4] within 8 unchecked
  %thread:i32 = local_id i32(0)
  %group:i32 = group_id i32(0)
)";

ir::Module Shaped(absl::string_view text, absl::string_view options = "") {
  return ir::Kernel(absl::StrCat(options, kShapePrologue, text));
}

struct TestShape {
  uint64_t n = 0;
  uint64_t groups = 1;
  uint64_t bytes = 0;  // Of each buffer.
};

ir::Module SpecializedTo(const ir::Module& module, TestShape shape) {
  const FactList facts = {{FactKind::kParameter, 0},
                          {FactKind::kGroupCount, 0},
                          {FactKind::kBindingSize, 0},
                          {FactKind::kBindingSize, 1}};
  absl::StatusOr<ir::Module> special =
      Specialize(module, facts, {shape.n, shape.groups, shape.bytes, shape.bytes});
  EXPECT_TRUE(special.ok()) << special.status();
  return special.ok() ? *std::move(special) : ir::Module();
}

template <typename Predicate>
int CountWhere(const ir::Module& module, Predicate holds) {
  int count = 0;
  ir::ForEachInstruction(module.body,
                         [&](const ir::Instruction& each) { count += holds(each) ? 1 : 0; });
  return count;
}

int CountOfOp(const ir::Module& module, ir::Op op) {
  return CountWhere(module, [&](const ir::Instruction& each) { return each.op == op; });
}

int CountChecks(const ir::Module& module) {
  return CountWhere(module, [](const ir::Instruction& each) {
    return ir::IsAccess(each.op) && each.access.checked;
  });
}

TEST(Specialize, AnAccessPastABindingStaysForALongerOne) {
  const ir::Module module = Shaped("store @out[%n * 4 + 0] within 4 %m\n exit $0");
  EXPECT_EQ(CountChecks(SpecializedTo(module, {.n = 8, .bytes = 16})), 1);
}

TEST(Specialize, APositionThatStepsWithALoopLosesItsChecks) {
  const ir::Module module = Shaped(R"(
    %row:i32 = mul %group, %n
    %start:i32 = ushr %row, i32(2)
    loop $1 keep_rolled (%k:i32 = i32(0), %at:i32 = %start) {
      %more:bool = ult %k, %n
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      %own:i32 = add %at, %thread
      %block:i32 = ushr %own, i32(7)
      %x:i32 = load @in[%block * 4 + 0] within 4
      store @out[%block * 4 + 0] within 4 %x
      %next:i32 = add %k, i32(256)
      %on:i32 = add %at, i32(64)
      repeat $1 %next, %on
    }
    exit $0)");
  const ir::Module special = SpecializedTo(module, {.n = 4096, .groups = 3, .bytes = 96});
  EXPECT_EQ(CountChecks(special), 0);
  EXPECT_EQ(CountOfOp(special, ir::Op::kLocalId), 0);  // All share the block.
  EXPECT_EQ(CountChecks(SpecializedTo(module, {.n = 4096, .groups = 3, .bytes = 95})), 2);
}

// `for (i = start; i < n; i += step)`, which carries %sum# and gives %result#. `body` defines
// %new#.
std::string StridedLoop(absl::string_view name, absl::string_view start, int step,
                        absl::string_view body) {
  return absl::StrReplaceAll(
      absl::StrCat("%result#:i32 = loop $loop# (%i#:i32 = ", start, R"(, %sum#:i32 = i32(0)) {
        %more#:bool = ult %i#, %n
        if $test# %more# {
          exit $test#
        } else {
          exit $loop# %sum#
        }
      )",
                   body, "\n %next#:i32 = add %i#, i32(", step,
                   ")\n repeat $loop# %next#, %new#\n }\n"),
      {{"#", name}});
}

TEST(FindLaunchFacts, TakesWhatSteersAndLeavesWhatFeedsData) {
  EXPECT_EQ(
      FindLaunchFacts(Shaped(R"(
    %row:i32 = mul %group, %n
    %x:i32 = load @in[%row * 4 + 0] within 4
    %y:i32 = add %x, %m
    %z:i32 = group_id i32(1)
    %sum:i32 = add %y, %z
    barrier
    store @out[%thread * 4 + 0] within 4 unchecked %sum
    exit $0)")),
      (FactList{
          {FactKind::kParameter, 0}, {FactKind::kGroupCount, 0}, {FactKind::kBindingSize, 0}}));
}

TEST(FindLaunchFacts, TakesALoopsBoundButNotABranchBetweenValues) {
  EXPECT_EQ(FindLaunchFacts(Shaped(StridedLoop("", "i32(0)", 1, "%new:i32 = add %sum, %i") + R"(
    %odd:bool = eq %m, i32(1)
    %x:i32 = if $1 %odd {
      exit $1 %result
    } else {
      exit $1 %thread
    }
    store @out[0] within 4 unchecked %x
    exit $0)")),
            (FactList{{FactKind::kParameter, 0}}));
}

TEST(FindLaunchFacts, LeavesThePlaceOfADigit) {
  EXPECT_EQ(FindLaunchFacts(Shaped(R"(
    %key:i32 = load @in[%thread * 4 + 0] within 4 unchecked
    %digit:i32 = ushr %key, %n
    store @tile[%digit * 4 + 0] within 4 %key
    exit $0)")),
            FactList{});
}

TEST(FindLaunchFacts, AShortStreamingKernelGainsNothingUnlessItDivides) {
  const auto copy = [](const char* op) {
    return Shaped(absl::StrCat("%at:i32 = ", op, R"( %thread, %n
      %x:i32 = load @in[%at * 4 + 0] within 4
      store @out[%thread * 4 + 0] within 4 %x
      exit $0)"));
  };
  EXPECT_EQ(FindLaunchFacts(copy("add")), FactList{});
  EXPECT_NE(FindLaunchFacts(copy("udiv")), FactList{});
}

constexpr char kGuardedCopy[] = R"(
  %first:i32 = shl %group, i32(6)
  %at:i32 = add %first, %thread
  %inside:bool = ult %at, %n
  if $1 %inside {
    %x:i32 = load @in[%at * 4 + 0] within 4
    store @out[%at * 4 + 0] within 4 %x
    exit $1
  } else {
    exit $1
  }
  exit $0)";

TEST(Specialize, FoldsAGuardThatTheGridSettles) {
  EXPECT_EQ(ir::Print(SpecializedTo(Shaped(kGuardedCopy), {.n = 640, .groups = 10, .bytes = 2560})),
            ir::Print(ir::Kernel(R"(
    %thread:i32 = local_id i32(0)
    %group:i32 = group_id i32(0)
    %first:i32 = shl %group, i32(6)
    %at:i32 = add %first, %thread
    %x:i32 = load @in[%at * 4 + 0] within 4 unchecked
    store @out[%at * 4 + 0] within 4 unchecked %x
    exit $0)")));
}

TEST(Specialize, KeepsTheChecksOfABufferThatIsOneByteShort) {
  const ir::Module copy = Shaped(kGuardedCopy);
  EXPECT_EQ(CountChecks(SpecializedTo(copy, {.n = 601, .groups = 10, .bytes = 2404})), 0);
  EXPECT_EQ(CountChecks(SpecializedTo(copy, {.n = 601, .groups = 10, .bytes = 2403})), 2);
}

TEST(Specialize, ProvesAPrefetchOneStepAhead) {
  const ir::Module walk = Shaped("%row:i32 = mul %thread, %n\n" + StridedLoop("", "i32(0)", 8, R"(
    barrier
    %here:i32 = add %row, %i
    %ahead:i32 = add %i, i32(8)
    %has_next:bool = ult %ahead, %n
    %new:i32 = if $1 %has_next {
      %x:i32 = load @in[%here * 4 + 60] within 64
      exit $1 %x
    } else {
      exit $1 %sum
    })") + "store @out[0] within 4 %result\n exit $0");
  EXPECT_EQ(CountChecks(SpecializedTo(walk, {.n = 4096, .bytes = 64 * 4096 * 4})), 0);
  EXPECT_EQ(CountChecks(SpecializedTo(walk, {.n = 4096, .bytes = 64 * 4096 * 4 - 1})), 1);
}

TEST(Specialize, BoundsAPositionByTheCounterBesideIt) {
  const ir::Module walk = Shaped(StridedLoop("", "i32(0)", 8, R"(
    %x:i32 = load @in[%sum * 4 + 0] within 4
    store @out[0] within 4 %x
    %new:i32 = add %sum, i32(3))") +
                                 "exit $0");
  constexpr uint64_t kBytes = (999 * 3 + 1) * 4;
  EXPECT_EQ(CountChecks(SpecializedTo(walk, {.n = 8000, .bytes = kBytes})), 0);
  EXPECT_EQ(CountChecks(SpecializedTo(walk, {.n = 8000, .bytes = kBytes - 1})), 1);
}

TEST(Specialize, ProvesTheStartOfABlock) {
  const ir::Module blocks = Shaped(R"(
    %part:i32 = urem %thread, %n
    %start:i32 = sub %thread, %part
    store @out[%start * 4 + 0] within 4 %part
    exit $0)");
  for (const uint64_t length : {10, 16}) {
    const uint64_t bytes = 4 * (63 / length * length + 1);
    EXPECT_EQ(CountChecks(SpecializedTo(blocks, {.n = length, .bytes = bytes})), 0);
    EXPECT_EQ(CountChecks(SpecializedTo(blocks, {.n = length, .bytes = bytes - 1})), 1);
  }
}

TEST(Specialize, ProvesAnArrayThatTheLaunchSizesAndLeavesItToTheLaunch) {
  const ir::Module general = Shaped(R"(
    store @staged[%thread * 4 + 0] within 4 %thread
    barrier
    %x:i32 = load @staged[0] within 4
    store @out[0] within 4 unchecked %x
    exit $0)",
                                    "workgroup @staged\n");
  const FactList facts = FindLaunchFacts(general);
  ASSERT_EQ(facts, (FactList{{FactKind::kSharedSize, 0}}));
  for (const uint64_t bytes : {255, 256}) {
    const absl::StatusOr<ir::Module> special = Specialize(general, facts, {bytes});
    ASSERT_TRUE(special.ok()) << special.status();
    EXPECT_EQ(CountChecks(*special), bytes == 256 ? 0 : 1);
    EXPECT_THAT(ir::Print(*special), testing::HasSubstr("workgroup @staged\n"));
  }
}

// Two passes over a row, which both load each element and square it.
ir::Module TwoPassesOver(uint64_t width) {
  constexpr char kSquare[] = "%x#:i32 = load @in[%i# * 4 + 0] within 4\n %y#:i32 = mul %x#, %x#\n";
  ir::Module module = SpecializedTo(
      Shaped(absl::StrCat(
          StridedLoop("a", "%thread", 64, absl::StrCat(kSquare, "%new#:i32 = add %sum#, %y#")),
          "barrier\n",
          StridedLoop("b", "%thread", 64,
                      absl::StrCat(kSquare, "%new#:i32 = xor %y#, %resulta\n",
                                   "store @out[%i# * 4 + 0] within 4 %new#")),
          "exit $0")),
      {.n = width, .bytes = 4 * width});
  ir::NumberValuesOfSteadyBuffers(module, /*buffers_disjoint=*/true);
  return module;
}

TEST(Specialize, AShortRowIsLoadedAndWorkedOnOnce) {
  const ir::Module module = TwoPassesOver(16 * 64);
  EXPECT_EQ(CountOfOp(module, ir::Op::kLoop) + CountOfOp(module, ir::Op::kIf), 0);
  EXPECT_EQ(CountOfOp(module, ir::Op::kLoad), 16);
  EXPECT_EQ(CountOfOp(module, ir::Op::kMul), 16);
  EXPECT_EQ(CountChecks(module), 0);
}

TEST(Specialize, OnlyTheLastIterationOfARaggedRowKeepsItsTest) {
  const ir::Module module = TwoPassesOver(16 * 64 - 5);
  EXPECT_EQ(CountOfOp(module, ir::Op::kIf), 2);
  EXPECT_EQ(CountOfOp(module, ir::Op::kLoad), 17);
  EXPECT_EQ(CountChecks(module), 0);
}

TEST(Specialize, ALongRowKeepsItsLoops) {
  const ir::Module module = TwoPassesOver(160 * 64);
  EXPECT_EQ(CountOfOp(module, ir::Op::kLoop), 2);
  EXPECT_LT(ir::PeakLiveWords(module), 8);
  EXPECT_EQ(CountChecks(module), 0);
}

TEST(Specialize, LeavesToTheDeviceWhatItOnlyApproximates) {
  constexpr char kScale[] = R"(
    %width:f32 = utof %n
    %scale:f32 = fdiv f32(1), %width
    store @out[0] within 4 %scale
    exit $0)";
  const TestShape shape = {.n = 3, .bytes = 4};
  EXPECT_EQ(CountOfOp(SpecializedTo(Shaped(kScale), shape), ir::Op::kFDiv), 0);
  ir::Module fast = SpecializedTo(Shaped(kScale, "fast_math\n"), shape);
  ir::NarrowByRanges(fast);
  ir::Fold(fast);
  EXPECT_EQ(CountOfOp(fast, ir::Op::kFDiv), 1);
}

TEST(Specialize, AnApproximationOfDataCostsNoMore) {
  constexpr char kRoot[] = R"(
    fast_math
    %x:f32 = load @in[0] within 4 unchecked
    %root:f32 = sqrt %x
    store @out[0] within 4 unchecked %root
    exit $0)";
  const ir::Module general = ir::Kernel(kRoot);
  EXPECT_EQ(ir::Print(SpecializedTo(general, {.bytes = 4})), ir::Print(general));
}

}  // namespace
}  // namespace davit::compiler
