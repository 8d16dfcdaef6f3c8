// The edges of the steps that run unwatched.

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/testing.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

class PtxShortcuts : public CheckedPtx {
 protected:
  // For a whole warp and part of another.
  void ExpectWords(absl::string_view body, uint32_t (*word_of)(uint32_t thread),
                   absl::string_view declarations = "") {
    ASSERT_EQ(Check(body, 40, 2, declarations), "") << body;
    for (uint32_t i = 0; i < words_.size(); ++i) ASSERT_EQ(words_[i], word_of(i % 40)) << body;
  }
};

TEST_F(PtxShortcuts, LanesThatSkipAWriteKeepTheValueThatAllShared) {
  ExpectWords("add.u32 %r9, %r9, 7; setp.lt.u32 %p0, %r0, 3; @%p0 add.u32 %r9, %r9, 1;",
              [](uint32_t thread) { return thread < 3 ? 8U : 7U; });
  ExpectWords("mov.u32 %r9, 7; setp.gt.u32 %p0, %r0, 3; @%p0 mov.u32 %r9, 2; @!%p0 mov.u32 %r9, 5;",
              [](uint32_t thread) { return thread > 3 ? 2U : 5U; });
  ExpectWords("mov.u32 %r9, 7; setp.eq.u32 %p0, %r0, 0; @%p0 mov.u32 %r9, %r0;",
              [](uint32_t thread) { return thread == 0 ? 0U : 7U; });
}

TEST_F(PtxShortcuts, LanesLeaveALoopWithTheirOwnCounts) {
  ExpectWords("rem.u32 %r4, %r0, 5; L: add.u32 %r9, %r9, 1; setp.le.u32 %p0, %r9, %r4; @%p0 bra L;",
              [](uint32_t thread) { return thread % 5 + 1; });
}

TEST_F(PtxShortcuts, OneLaneInTheMiddleMayDiffer) {
  ExpectWords("setp.eq.u32 %p0, %r0, 9; selp.u32 %r4, 1, 0, %p0; add.u32 %r9, %r4, 1;",
              [](uint32_t thread) { return thread == 9 ? 2U : 1U; });
  ExpectWords("mov.u32 %r9, %laneid;", [](uint32_t thread) { return thread % 32; });
}

TEST_F(PtxShortcuts, EachLaneHasItsOwnCarry) {
  ExpectWords("add.cc.u32 %r4, %r0, -2; addc.u32 %r9, 0, 0;",
              [](uint32_t thread) { return thread >= 2 ? 1U : 0U; });
  ExpectWords("mov.u32 %r4, -1; add.cc.u32 %r4, %r4, 1; addc.u32 %r9, %r0, 0;",
              [](uint32_t thread) { return thread + 1; });
}

TEST_F(PtxShortcuts, ShufflesAndRecursionSeeEveryLanesValue) {
  ExpectWords("add.u32 %r4, %r9, 6; shfl.sync.idx.b32 %r9, %r4, 5, 31, -1;",
              [](uint32_t) { return 6U; });
  ExpectWords(
      "call (%r9), sum, (3);", [](uint32_t) { return 12U; },
      ".func (.reg .b32 %o) sum(.reg .b32 %n) { .reg .pred %p; .reg .b32 %twice, %less; "
      "mov.u32 %o, 0; setp.eq.u32 %p, %n, 0; @%p ret; add.u32 %twice, %n, %n; "
      "sub.u32 %less, %n, 1; call (%o), sum, (%less); add.u32 %o, %o, %twice; ret; }");
}

TEST_F(PtxShortcuts, AFaultThatAllLanesShareCountsForEach) {
  EXPECT_EQ(Check("div.u32 %r9, 5, %r9; //a", 32), "division_by_zero a");
  EXPECT_EQ(findings_.at(0).count, 32);
  EXPECT_EQ(Check(".local .b32 own[2], next[2]; st.local.u32 [next], 1; mov.u64 %d2, own; "
                  "add.u64 %d2, %d2, 8;\nld.local.u32 %r9, [%d2]; //a",
                  32),
            "out_of_bounds a");
  EXPECT_EQ(findings_.at(0).count, 32);
}

TEST_F(PtxShortcuts, EqualAddressesMayComeFromDifferentVariables) {
  EXPECT_EQ(Check(".local .b32 own[2], next[2]; st.local.u32 [next], 1; mov.u64 %d2, own; "
                  "add.u64 %d2, %d2, 8; setp.ne.u32 %p0, %r0, 9; @%p0 mov.u64 %d2, next;\n"
                  "ld.local.u32 %r9, [%d2]; //a",
                  32),
            "out_of_bounds a");
  EXPECT_EQ(findings_.at(0).count, 1);
}

TEST_F(PtxShortcuts, LocalWordsKeepEachLanesValue) {
  ExpectWords(
      ".local .align 8 .b32 own[2]; st.local.u64 [own], 0; neg.s32 %r4, %r0; "
      "st.local.v2.u32 [own], {%r0, %r4}; ld.local.s32 %d2, [own+4]; ld.local.u64 %d3, [own]; "
      "shr.u64 %d2, %d2, 60; add.u64 %d2, %d2, %d3; cvt.u32.u64 %r9, %d2;",
      [](uint32_t thread) { return thread == 0 ? 0 : thread + 15; });
  EXPECT_EQ(Check(".local .align 8 .b32 own[2]; st.local.u64 [own], 0;\n"
                  "ld.local.u32 %r9, [own+2]; //a"),
            "trap a");
}

TEST_F(PtxShortcuts, ALocalWordIsPlainOnlyInTheLanesAndBytesThatMadeItSo) {
  for (const absl::string_view stores :
       {"@%p0 st.local.u32 [own], 1;", "@%p0 st.local.u32 [own], 1; st.local.u16 [own], 1;",
        "st.local.u32 [own], 1; ld.local.u32 %r4, [own+4]; @!%p0 st.local.u32 [own], %r4;"}) {
    EXPECT_EQ(Check(absl::StrCat(".local .b32 own[2]; setp.ne.u32 %p0, %r0, 9; ", stores,
                                 "ld.local.u32 %r4, [own]; setp.eq.u32 %p1, %r4, 0; //a\n"
                                 "@%p1 mov.u32 %r9, 1; //b"),
                    32),
              "uninitialized ab")
        << stores;
    EXPECT_EQ(findings_.at(0).count, 1);
  }
}

TEST_F(PtxShortcuts, APointerThatReplacesAPlainWordKeepsItsVariable) {
  EXPECT_EQ(Check(".local .b64 held; .local .b32 own, next; st.local.u32 [next], 0; "
                  "st.local.u64 [held], 0; mov.u64 %d2, own; st.local.u64 [held], %d2; "
                  "ld.local.u64 %d3, [held];\nld.local.u32 %r9, [%d3+4]; //a",
                  32),
            "out_of_bounds a");
}

TEST_F(PtxShortcuts, AFrameOrAnAllocationThatIsUsedAgainIsUninitialisedAgain) {
  EXPECT_EQ(Check("call (%r4), f, (1); call (%r9), f, (0);\nst.global.u32 [%d1], %r9; //b\n"
                  "mov.u32 %r9, 0;",
                  32, 1,
                  ".func (.reg .b32 %o) f(.reg .b32 %n) { .local .b32 own; .reg .pred %p; "
                  "setp.eq.u32 %p, %n, 1; @%p st.local.u32 [own], 1; ld.local.u32 %o, [own]; //a\n"
                  "ret; }"),
            "uninitialized ab");
  EXPECT_EQ(Check("stacksave.u64 %d2; alloca.u64 %d3, 8; st.local.u32 [%d3], 1; "
                  "stackrestore.u64 %d2; alloca.u64 %d3, 8; ld.local.u32 %r4, [%d3]; //a\n"
                  "st.global.u32 [%d1], %r4; //b",
                  32),
            "uninitialized ab");
}

TEST_F(PtxShortcuts, AResultThatLandsOnAnArgumentKeepsItsDoubt) {
  EXPECT_EQ(Check("{ .param .b32 in; st.param.b32 [in], 1; call g, (in); } "
                  "{ .param .b32 out; call (out), f, (); ld.param.b32 %r4, [out]; }\n"
                  "st.global.u32 [%d1], %r4; //b",
                  32, 1,
                  ".func g(.param .b32 n) { ret; } .func (.param .b32 o) f() { .local .b32 own; "
                  ".reg .b32 %v; ld.local.u32 %v, [own]; st.param.b32 [o], %v; ret; } //a"),
            "uninitialized ab");
}

TEST_F(PtxShortcuts, OneLaneInTheMiddleMaySpoilAWarpsAccess) {
  const auto with_offset = [this](absl::string_view offset, absl::string_view access) {
    return Check(absl::StrCat("st.shared.u32 [%r3], 0; setp.eq.u32 %p0, %r0, 9; @%p0 add.u32 %r3, "
                              "%r3, ",
                              offset, "; @%p0 add.u64 %d1, %d1, ", offset, ";\n", access,
                              " //a\nmad.wide.u32 %d1, %r2, 4, %d0;"),
                 32, 1, ".shared .b32 beyond[256];");
  };
  for (const absl::string_view access : {"ld.shared.u32 %r4, [%r3];", "st.global.u32 [%d1], 0;"}) {
    EXPECT_EQ(with_offset("2", access), "trap a") << access;
    for (const absl::string_view offset : {"1024", "-40"}) {
      EXPECT_EQ(with_offset(offset, access), "out_of_bounds a") << access << offset;
      EXPECT_EQ(findings_.at(0).count, 1);
    }
  }
}

TEST_F(PtxShortcuts, OneAccessMayReachSeveralSpaces) {
  ExpectWords(
      ".local .b32 own; cvta.local.u64 %d2, own; cvt.u64.u32 %d3, %r3; cvta.shared.u64 %d3, %d3; "
      "setp.eq.u32 %p0, %r0, 9; setp.eq.u32 %p1, %r0, 7; selp.u64 %d4, %d2, %d1, %p0; "
      "selp.u64 %d4, %d3, %d4, %p1; st.u32 [%d4], %r0; ld.u32 %r9, [%d4];",
      [](uint32_t thread) { return thread; });
}

TEST_F(PtxShortcuts, UnwatchedStepsSpendTheBudget) {
  options_.step_budget = 1000;
  constexpr absl::string_view kLoop =
      "L: add.u32 %r9, %r9, 1; setp.lt.u32 %p0, %r9, N; @%p0 bra L; //a";
  EXPECT_EQ(Check(absl::StrReplaceAll(kLoop, {{"N", "200"}}), 32), "");
  EXPECT_EQ(Check(absl::StrReplaceAll(kLoop, {{"N", "400"}}), 32), "step_budget a");
}

// With no lines of its own, in a module that has a file, it is a function of the library.
constexpr absl::string_view kLibraryQuotient =
    ".file 1 \"k.cu\"\n.func (.param .b32 q) over(.param .b32 a, .param .b32 b) { .reg .b32 %v<3>; "
    "ld.param.u32 %v0, [a]; ld.param.u32 %v1, [b]; div.u32 %v2, %v1, %v0; "
    "st.param.b32 [q], %v2; ret; }";

std::string CallOfQuotient(absl::string_view after = "") {
  return absl::StrCat(
      "{ .param .b32 x; .param .b32 y; .param .b32 z; st.param.b32 [x], %r4; "
      "st.param.b32 [y], %r0; call (z), over, (x, y); ld.param.b32 %r9, [z]; ",
      after, "}");
}

TEST_F(PtxShortcuts, ACallToOneInstructionKeepsItsOperandsAndItsResult) {
  ExpectWords(
      "mov.u32 %r4, 3;" + CallOfQuotient(), [](uint32_t thread) { return thread / 3; },
      kLibraryQuotient);
  ExpectWords(
      "mov.u32 %r4, 3;" + CallOfQuotient("ld.param.b32 %r5, [z]; add.u32 %r9, %r9, %r5;"),
      [](uint32_t thread) { return thread / 3 * 2; }, kLibraryQuotient);
}

TEST_F(PtxShortcuts, ACallToOneLoadIsHeldToItsBuffer) {
  constexpr absl::string_view kLoad =
      ".file 1 \"k.cu\"\n.func (.param .b32 q) ldg(.param .b64 a) { .reg .b64 %a; .reg .b32 %v; "
      "ld.param.u64 %a, [a]; ld.global.nc.u32 %v, [%a]; st.param.b32 [q], %v; ret; }";
  constexpr absl::string_view kCall =
      "\n.loc 1 7 0\n{ .param .b64 x; .param .b32 z; st.param.b64 [x], %d2; call (z), ldg, (x); "
      "ld.param.b32 %r9, [z]; }\n.loc 1 8 0\n";
  ExpectWords(
      absl::StrCat("st.global.u32 [%d1], %r0; mov.u64 %d2, %d1;", kCall),
      [](uint32_t thread) { return thread; }, kLoad);
  EXPECT_EQ(Check(absl::StrCat("add.u64 %d2, %d1, 4;", kCall), 1, 1, kLoad), "out_of_bounds ?");
  EXPECT_EQ(findings_.at(0).sites.at(0).line, 7);
  EXPECT_EQ(findings_.at(0).variable, "words");
}

TEST_F(PtxShortcuts, AFaultInSuchACallIsAtTheCallersLineUnlessTheCalleeHasOne) {
  const std::string body = "mov.u32 %r4, 0;\n.loc 1 7 0\n" + CallOfQuotient();
  EXPECT_EQ(Check(body, 1, 1, kLibraryQuotient), "division_by_zero ?");
  EXPECT_EQ(findings_.at(0).sites.at(0).line, 7);
  Check(body, 1, 1, absl::StrReplaceAll(kLibraryQuotient, {{"div", "\n.loc 1 3 0\ndiv"}}));
  EXPECT_EQ(findings_.at(0).sites.at(0).line, 3);
}

}  // namespace
}  // namespace davit::null::check
