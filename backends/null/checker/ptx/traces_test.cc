// The edges of runs that one warp records and others repeat.

#include "backends/null/checker/ptx/traces.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/testing.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

// The first warp shows that a run is long, and the second records it. Tests make the last warp or
// one of its lanes differ: %p8 holds in that warp, and %p9 in that lane.
class PtxTraces : public CheckedPtx {
 protected:
  static constexpr uint32_t kThreads = 128;
  static constexpr uint32_t kOddThread = 105;

  // The fences are watched, so a run starts after one and ends before the next. %r8 counts from 0.
  static std::string Loop(absl::string_view before, absl::string_view body,
                          absl::string_view after = "", uint32_t count = 20) {
    return absl::StrCat(
        ".local .align 8 .b32 own[20], next[20]; setp.ge.u32 %p8, %r0, 96; "
        "setp.eq.u32 %p9, %r0, ",
        kOddThread, ";\n", before, "\nmembar.cta; mov.u32 %r8, 0; L:\n", body,
        "\nadd.u32 %r8, %r8, 1; setp.lt.u32 %p7, %r8, ", count, "; @%p7 bra L; //l\nmembar.cta;\n",
        after);
  }

  void ExpectWords(absl::string_view body, uint32_t (*word_of)(uint32_t thread)) {
    ASSERT_EQ(Check(body, kThreads, 2), "") << body;
    for (uint32_t i = 0; i < words_.size(); ++i) {
      ASSERT_EQ(words_[i], word_of(i % kThreads)) << "thread " << i << " of " << body;
    }
  }

  void ExpectFinding(absl::string_view body, absl::string_view summary, uint64_t count) {
    ASSERT_EQ(Check(body, kThreads), summary) << body;
    EXPECT_EQ(findings_.at(0).count, count) << body;
  }
};

TEST_F(PtxTraces, EachLaneHasItsOwnValuesAndSharesTheCounters) {
  ExpectWords(Loop("", "mad.lo.u32 %r9, %r0, %r8, %r9;", "add.u32 %r9, %r9, %r8;"),
              [](uint32_t thread) { return 190 * thread + 20; });
}

TEST_F(PtxTraces, AWarpWithOtherInputsRunsItsOwnSteps) {
  ExpectWords(Loop("selp.u32 %r4, 3, 2, %p8;", "add.u32 %r9, %r9, %r4;"),
              [](uint32_t thread) { return thread >= 96 ? 60U : 40U; });
  ExpectWords(Loop("selp.u32 %r4, 3, 2, %p9;", "add.u32 %r9, %r9, %r4;"),
              [](uint32_t thread) { return thread == kOddThread ? 60U : 40U; });
  ExpectWords(Loop("", "@!%p9 add.u32 %r9, %r9, 1;"),
              [](uint32_t thread) { return thread == kOddThread ? 0U : 20U; });
}

TEST_F(PtxTraces, AValueFromMemoryIsNotTakenToRepeat) {
  constexpr absl::string_view kStore = "selp.u32 %r4, 3, 2, %p8; st.local.u32 [own], %r4;";
  ExpectWords(Loop(kStore, "ld.local.u32 %r5, [own]; add.u32 %r9, %r9, %r5;"),
              [](uint32_t thread) { return thread >= 96 ? 60U : 40U; });
  ExpectWords(Loop(kStore,
                   "ld.local.u32 %r5, [own]; setp.eq.u32 %p0, %r5, 3; "
                   "@%p0 add.u32 %r9, %r9, 1;"),
              [](uint32_t thread) { return thread >= 96 ? 20U : 0U; });
  ExpectWords(
      Loop(kStore, "ld.local.u32 %r5, [own]; add.u32 %r5, %r5, %r8; st.local.u32 [own], %r5;",
           "ld.local.u32 %r9, [own];"),
      [](uint32_t thread) { return thread >= 96 ? 193U : 192U; });
}

TEST_F(PtxTraces, ALoadThatIsCopiedStillSetsARegisterThatIsReadLater) {
  constexpr absl::string_view kStore = "st.local.u32 [own], %r0;";
  const std::string copy = "ld.local.u32 %r4, [own]; mov.u32 %r5, %r4; add.u32 %r9, %r9, %r5;";
  ExpectWords(Loop(kStore, copy + "add.u32 %r9, %r9, %r4; mov.u32 %r4, 0;"),
              [](uint32_t thread) { return 40 * thread; });
  ExpectWords(Loop(kStore, copy, "add.u32 %r9, %r9, %r4;"),
              [](uint32_t thread) { return 21 * thread; });
}

TEST_F(PtxTraces, LanesThatStayOutKeepTheirValuesAndAreMetAgain) {
  ExpectWords(Loop("mov.u32 %r9, 7; and.b32 %r4, %r0, 1; setp.eq.u32 %p0, %r4, 0; @%p0 bra OUT;",
                   "add.u32 %r9, %r9, 1;", "OUT: activemask.b32 %r4; add.u32 %r9, %r9, %r4;"),
              [](uint32_t thread) { return thread % 2 == 0 ? 6U : 26U; });
  ExpectWords(Loop("@%p9 bra OUT;", "add.u32 %r9, %r9, 1;", "OUT:"),
              [](uint32_t thread) { return thread == kOddThread ? 0U : 20U; });
}

TEST_F(PtxTraces, AnUninitialisedInputIsStillFound) {
  ExpectFinding(Loop("@!%p9 st.local.u32 [own], 0;", "ld.local.u32 %r9, [own]; //a",
                     "st.global.u32 [%d1], %r9; mov.u32 %r9, 0; //b\n"),
                "uninitialized ab", 1);
  for (const absl::string_view value : {"0", "%r0"}) {
    ExpectFinding(Loop(absl::StrCat("@!%p9 mov.u32 %r4, ", value, ";"), "add.u32 %r9, %r4, 1; //a",
                       "st.global.u32 [%d1], %r9; mov.u32 %r9, 0; //b\n"),
                  "uninitialized ab", 1);
  }
}

TEST_F(PtxTraces, ADivisorOfALanesOwnIsStillChecked) {
  ExpectFinding(Loop("sub.u32 %r4, %r0, 105;", "div.u32 %r9, 5, %r4; //a"), "division_by_zero a",
                20);
}

TEST_F(PtxTraces, PointersKeepTheirVariablesOnTheWayInAndOut) {
  ExpectFinding(Loop("st.local.u32 [next], 0; mov.u64 %d2, own; add.u64 %d2, %d2, 80; "
                     "@!%p8 mov.u64 %d2, next;",
                     "ld.local.u32 %r9, [%d2]; //a"),
                "out_of_bounds a", 32 * 20);
  ExpectFinding(Loop("st.local.u32 [next], 0; mov.u64 %d2, own;", "add.u64 %d2, %d2, 4;",
                     "ld.local.u32 %r9, [%d2]; //a\n"),
                "out_of_bounds a", kThreads);
}

TEST_F(PtxTraces, RepeatedStepsSpendTheBudget) {
  options_.step_budget = 10000;
  EXPECT_EQ(Check(Loop("", "", "", 600), kThreads), "");
  EXPECT_EQ(Check(Loop("", "", "", 650), kThreads), "step_budget l");
}

TEST_F(PtxTraces, StepsThatNoLaneRunsSpendNothing) {
  options_.step_budget = 10000;
  constexpr absl::string_view kNever = "setp.eq.u32 %p0, %r9, 1;";
  constexpr absl::string_view kSkipped = "@%p0 add.u32 %r9, %r9, 1; @%p0 trap;";
  EXPECT_EQ(Check(Loop(kNever, kSkipped, "", 600), kThreads), "");
}

TEST_F(PtxTraces, APathStopsToMeetAnotherAfterAStepThatNoLaneRuns) {
  ExpectWords(
      "setp.eq.u32 %p0, %r9, 1; setp.lt.u32 %p1, %r0, 5; @%p1 bra OUT; membar.cta; "
      "@%p0 add.u32 %r9, %r9, 1; OUT: activemask.b32 %r9;",
      [](uint32_t) { return UINT32_MAX; });
}

TEST_F(PtxTraces, TheirMemoryIsCounted) {
  const auto peak_of = [this](uint32_t count) {
    EXPECT_EQ(Check(Loop("", "add.u32 %r9, %r9, %r0;", "", count), kThreads), "");
    return peak_bytes_;
  };
  EXPECT_GE(peak_of(1000), peak_of(1) + 1000 * sizeof(Trace::Work));
}

TEST_F(PtxTraces, ALoopMayOutlastATraceAndATurn) {
  ExpectWords(Loop("", "add.u32 %r9, %r9, %r0;", "", 4200),
              [](uint32_t thread) { return 4200 * thread; });
}

}  // namespace
}  // namespace davit::null::check
