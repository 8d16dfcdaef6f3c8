// backends/null/executor/load_motion_test.cc runs random loops before and after these passes.

#include "compiler/passes/load_motion.h"

#include <gtest/gtest.h>

#include <string>

#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

const MotionOptions kRoomForTwo = {.buffers_disjoint = true, .spare_words = 2};
const MotionOptions kMayOverlap = {.buffers_disjoint = false, .spare_words = 2};

using MotionPass = bool (*)(Module&, const MotionOptions&);

bool Moves(MotionPass pass, absl::string_view text, const MotionOptions& options = kRoomForTwo) {
  Module module = Kernel(text);
  return pass(module, options);
}

void ExpectMotion(MotionPass pass, absl::string_view before, absl::string_view after) {
  const auto move_and_tidy = [&](Module& module) {
    EXPECT_TRUE(pass(module, kRoomForTwo));
    Fold(module);
    NumberValues(module);
    RemoveDeadCode(module);
  };
  ExpectPass(move_and_tidy, before, after);
}

std::string LoopUpTo(absl::string_view bound, absl::string_view body, absl::string_view hint = "") {
  return absl::StrCat("%n:i32 = local_id i32(0)\n loop $1 ", hint,
                      " (%i:i32 = i32(0)) {\n %more:bool = ult %i, ", bound,
                      "\n if $2 %more {\n exit $2\n } else {\n exit $1\n }\n", body,
                      "\n %next:i32 = add %i, i32(1)\n repeat $1 %next\n }\n exit $0");
}

constexpr char kCopyOneWord[] = R"(
    %x:i32 = load @in[%i * 4 + 0] within 4
    store @out[%i * 4 + 0] within 4 %x)";

TEST(BatchLoops, ALoopOfWholeBatchesTestsOnceInEach) {
  ExpectMotion(BatchLoops, LoopUpTo("i32(1000)", kCopyOneWord), R"(
    loop $1 keep_rolled (%i:i32 = i32(0)) {
      %more:bool = ult %i, i32(1000)
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      %j:i32 = add %i, i32(1)
      %x:i32 = load @in[%i * 4 + 0] within 4
      %y:i32 = load @in[%j * 4 + 0] within 4
      store @out[%i * 4 + 0] within 4 %x
      store @out[%j * 4 + 0] within 4 %y
      %next:i32 = add %i, i32(2)
      repeat $1 %next
    }
    exit $0)");
}

TEST(BatchLoops, LoadsPassTheStoresOfOtherElementsAlone) {
  const auto update = [](absl::string_view place) {
    return LoopUpTo(
        "%n", absl::StrCat("%x:i32 = load @out[%i * 4 + 0] within 4\n store @out", place, " %x"));
  };
  EXPECT_TRUE(Moves(BatchLoops, update("[%i * 4 + 0] within 4")));
  EXPECT_FALSE(Moves(BatchLoops, update("[%i * 4 + 4] within 8")));
  EXPECT_FALSE(Moves(BatchLoops, update("[%n * 4 + 0] within 4")));
  EXPECT_FALSE(Moves(BatchLoops, LoopUpTo("%n", kCopyOneWord), kMayOverlap));
}

TEST(BatchLoops, LeavesLoopsThatItWouldHarm) {
  EXPECT_TRUE(Moves(BatchLoops, LoopUpTo("%n", kCopyOneWord)));
  EXPECT_FALSE(Moves(BatchLoops, LoopUpTo("%n", kCopyOneWord, "keep_rolled")));
  EXPECT_FALSE(Moves(BatchLoops, LoopUpTo("i32(1)", kCopyOneWord)));
  EXPECT_FALSE(Moves(BatchLoops, LoopUpTo("%n", kCopyOneWord),
                     {.buffers_disjoint = true, .spare_words = 1}));
  EXPECT_FALSE(Moves(BatchLoops, LoopUpTo("%n", "%x:i32 = load @in[%n * 4 + 0] within 4")));
  EXPECT_FALSE(
      Moves(BatchLoops, LoopUpTo("%n", absl::StrCat(kCopyOneWord, "\n %b:i32 = ballot true"))));
}

// Of a loop of 1000 iterations, with all the registers that it could want.
int LoadsInBatch(absl::string_view body) {
  Module module = Kernel(LoopUpTo("i32(1000)", body));
  BatchLoops(module, {.buffers_disjoint = true, .spare_words = 64});
  int loads = 0;
  ForEachInstruction(module.body, [&](const Instruction& each) { loads += each.op == Op::kLoad; });
  return loads;
}

TEST(BatchLoops, OnlyAWriteToDeviceMemoryShortensABatch) {
  constexpr char kLoad[] = "%x:i32 = load @in[%i * 4 + 0] within 4\n";
  EXPECT_EQ(LoadsInBatch(kLoad), 8);
  EXPECT_EQ(LoadsInBatch(absl::StrCat(kLoad, "%y:i32 = load @in[%i * 8 + 0] within 4")), 16);
  EXPECT_EQ(
      LoadsInBatch(absl::StrCat(kLoad, "%y:i32 = atomic.add @tile[0] within 4 in_workgroup %x")),
      8);
  EXPECT_EQ(LoadsInBatch(kCopyOneWord), 4);
}

constexpr char kStageOneWord[] = R"(
    %x:i32 = load @in[%i * 4 + 0] within 4
    store @tile[0] within 4 %x
    barrier
    %y:i32 = load @tile[4] within 8
    store @out[0] within 4 %y
)";

TEST(PrefetchLoads, LoadsTheNextTileBeforeTheBarrierIfThereIsOne) {
  ExpectMotion(PrefetchLoads, LoopUpTo("i32(1000)", kStageOneWord), R"(
    %first:i32 = load @in[0] within 4
    loop $1 (%i:i32 = i32(0), %x:i32 = %first) {
      %more:bool = ult %i, i32(1000)
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      store @tile[0] within 4 %x
      %next:i32 = add %i, i32(1)
      %again:bool = ult %next, i32(1000)
      %early:i32 = if $3 %again {
        %loaded:i32 = load @in[%next * 4 + 0] within 4
        exit $3 %loaded
      } else {
        exit $3 i32(0)
      }
      barrier
      %y:i32 = load @tile[4] within 8
      store @out[0] within 4 %y
      repeat $1 %next, %early
    }
    exit $0)");
}

TEST(PrefetchLoads, TheLastIterationMayLoadItsOwnTileAgain) {
  const auto prefetch_twice = [](Module& module) {
    const MotionOptions options = {
        .buffers_disjoint = true, .spare_words = 2, .repeats_last = true};
    EXPECT_TRUE(PrefetchLoads(module, options));
    Fold(module);
    NumberValues(module);
    RemoveDeadCode(module);
    EXPECT_FALSE(PrefetchLoads(module, options));
  };
  ExpectPass(prefetch_twice, LoopUpTo("i32(1000)", kStageOneWord), R"(
    %first:i32 = load @in[0] within 4
    loop $1 (%i:i32 = i32(0), %x:i32 = %first) {
      %more:bool = ult %i, i32(1000)
      if $2 %more {
        exit $2
      } else {
        exit $1
      }
      store @tile[0] within 4 %x
      %next:i32 = add %i, i32(1)
      %again:bool = ult %next, i32(1000)
      %place:i32 = select %again, %next, %i
      %early:i32 = load @in[%place * 4 + 0] within 4
      barrier
      %y:i32 = load @tile[4] within 8
      store @out[0] within 4 %y
      repeat $1 %next, %early
    }
    exit $0)");
}

TEST(PrefetchLoads, NeedsLoadsThatAreCertainAndUnchanging) {
  EXPECT_FALSE(Moves(PrefetchLoads, LoopUpTo("%n", kStageOneWord), kMayOverlap));
  EXPECT_FALSE(Moves(PrefetchLoads, LoopUpTo("%n", absl::StrCat(kStageOneWord, R"(
    %done:bool = eq %y, i32(0)
    if $3 %done {
      exit $1
    } else {
      exit $3
    })"))));
}

constexpr char kCopyUnlessLate[] = R"(
    %t:i32 = local_id i32(0)
    %x:i32 = load @in[%t * 8 + 0] within 4
    store @out[%t * 8 + 0] within 4 %x
    %late:bool = ult i32(40), %t
    if $1 %late {
      exit $0
    } else {
      exit $1
    }
    %y:i32 = load @in[%t * 8 + 4] within 8 unchecked
    store @out[%t * 8 + 4] within 8 %y
    exit $0)";

TEST(GatherLoads, ALoadKeepsTheConditionsThatItPasses) {
  ExpectMotion(GatherLoads, kCopyUnlessLate, R"(
    %t:i32 = local_id i32(0)
    %x:i32 = load @in[%t * 8 + 0] within 4
    %late:bool = ult i32(40), %t
    %early:bool = ule %t, i32(40)
    %y:i32 = if $2 %early {
      %loaded:i32 = load @in[%t * 8 + 4] within 8 unchecked
      exit $2 %loaded
    } else {
      exit $2 i32(0)
    }
    store @out[%t * 8 + 0] within 4 %x
    if $1 %late {
      exit $0
    } else {
      exit $1
    }
    store @out[%t * 8 + 4] within 8 %y
    exit $0)");
}

TEST(GatherLoads, NeedsRegistersAndNoStoreThatMayOverlap) {
  EXPECT_FALSE(Moves(GatherLoads, kCopyUnlessLate, kMayOverlap));
  EXPECT_FALSE(Moves(GatherLoads, kCopyUnlessLate, {.buffers_disjoint = true, .spare_words = 1}));
}

TEST(GatherLoads, AKernelsOwnPrefetchStaysAfterTheBarrier) {
  const auto repeating_with = [](absl::string_view carried) {
    return absl::StrCat(R"(
      loop $1 (%x:i32 = i32(0)) {
        store @tile[0] within 4 %x
        barrier
        %next:i32 = load @in[%x * 4 + 0] within 4
        %sum:i32 = add %next, %x
        repeat $1 )",
                        carried, "\n }\n exit $0");
  };
  EXPECT_FALSE(Moves(GatherLoads, repeating_with("%next")));
  EXPECT_TRUE(Moves(GatherLoads, repeating_with("%sum")));
}

TEST(GatherLoads, NoLoadPassesAnAcquiringLoadOfItsBuffer) {
  const auto after_flag = [](absl::string_view ordering) {
    return absl::StrCat("%flag:i32 = load @in[0] within 4 ", ordering, R"(
      %unset:bool = eq %flag, i32(0)
      if $1 %unset {
        store @out[0] within 4 %flag
        exit $1
      } else {
        exit $1
      }
      barrier
      %x:i32 = load @in[4] within 8
      store @out[4] within 8 %x
      exit $0)");
  };
  EXPECT_TRUE(Moves(GatherLoads, after_flag("")));
  EXPECT_FALSE(Moves(GatherLoads, after_flag("in_device acquire")));
}

TEST(GatherLoads, OnlyAReadOnlyLoadPassesABarrier) {
  const auto after_barrier = [](absl::string_view buffer) {
    return absl::StrCat("store @out[4] within 8 i32(1)\n barrier\n %x:i32 = load ", buffer,
                        "[4] within 8\n store @out[0] within 4 %x\n exit $0");
  };
  EXPECT_TRUE(Moves(GatherLoads, after_barrier("@in")));
  EXPECT_FALSE(Moves(GatherLoads, after_barrier("@out")));
}

}  // namespace
}  // namespace davit::ir
