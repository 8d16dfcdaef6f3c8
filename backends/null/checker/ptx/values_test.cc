// How uninitialised values move through a PTX kernel.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

// %r4 is uninitialised, and `steps` make %r5, which is stored.
std::string FromUnwrittenWord(absl::string_view steps) {
  return absl::StrCat("ld.shared.u32 %r4, [%r3]; //a\n", steps, "\nst.global.u32 [%d1], %r5; //b");
}

TEST_F(CheckedPtx, AnUninitializedValueIsAFaultOnlyOnceItIsUsed) {
  const auto use = [this](absl::string_view step) {
    return Check(absl::StrCat("ld.shared.u32 %r4, [%r3]; //a\n", step, " //b"));
  };
  EXPECT_EQ(use("mul.lo.u32 %r4, %r4, %r4; st.shared.u32 [%r3+4], %r4;"), "");
  EXPECT_EQ(use("setp.eq.u32 %p0, %r4, 1; @%p0 exit;"), "uninitialized ab");
  EXPECT_EQ(use("ld.shared.u32 %r5, [%r4];"), "uninitialized ab");
  EXPECT_EQ(use("red.global.add.u32 [%d1], %r4;"), "uninitialized ab");
  EXPECT_EQ(use("div.u32 %r5, 1, %r4;"), "");
}

TEST_F(CheckedPtx, BitsThatAreDroppedOrOverwrittenAreNoFault) {
  for (const absl::string_view steps : {
           "selp.b32 %r5, %r4, 1, 0;",
           "and.b32 %r5, %r4, 0xff00; or.b32 %r5, %r5, 0xff00; add.u32 %r5, %r5, 1;",
           "bfi.b32 %r5, 3, %r4, 8, 4; bfe.u32 %r5, %r5, 8, 4; add.u32 %r5, %r5, 1;",
           "prmt.b32 %r5, %r4, 9, 0x4444; add.u32 %r5, %r5, 1;",
           "shl.b32 %r5, %r4, 16; cvt.u16.u32 %h0, %r5; cvt.rn.f32.u16 %r5, %h0;",
           "mov.b64 %d2, {%r4, %r0}; mov.b64 {%r6, %r5}, %d2;",
           "setp.eq.u32 %p0, %r4, 0; and.pred %p0, %p0, 0; selp.b32 %r5, 1, 2, %p0;",
           "mul.lo.u32 %r5, %r4, %r9;",
           "shr.u32 %r5, %r4, 20; add.f16x2 %r5, %r5, %r5; shr.u32 %r5, %r5, 16; neg.s32 %r5, %r5;",
           "mad.lo.u32 %r5, %r9, %r4, 3;",
           "st.shared.u8 [%r3], 1; ld.shared.u32 %r5, [%r3];",
           "mov.b64 %d2, {%r4, %r0}; st.shared.b64 [%r3+8], %d2; ld.shared.u32 %r5, [%r3+12];",
       }) {
    EXPECT_EQ(Check(FromUnwrittenWord(steps)), "") << steps;
  }
}

TEST_F(CheckedPtx, BitsThatSurviveKeepTheirOrigin) {
  for (const absl::string_view steps : {
           "selp.b32 %r5, %r4, 1, 1;",
           "mul.lo.u32 %r5, %r4, %r4;",
           "mul.f32 %r5, %r4, %r9;",
           "shr.u32 %r5, %r4, 20; add.f16x2 %r5, %r5, %r5; shr.u32 %r5, %r5, 15; neg.s32 %r5, %r5;",
           "mad.lo.u32 %r5, %r9, 3, %r4;",
           "setp.eq.u32 %p0, %r4, 0; selp.b32 %r5, 1, 2, %p0;",
           "and.b32 %r5, %r4, 0xff00; or.b32 %r5, %r5, 0xfe00; add.u32 %r5, %r5, 1;",
           "bfi.b32 %r5, 3, %r4, 8, 4; bfe.u32 %r5, %r5, 8, 5; add.u32 %r5, %r5, 1;",
           "mov.b64 %d2, {%r4, %r0}; mov.b64 {%r5, %r6}, %d2;",
           "st.shared.v2.b32 [%r3+8], {%r0, %r4}; ld.shared.v2.b32 {%r6, %r5}, [%r3+8];",
           "{ .local .b32 own; st.local.b32 [own], %r4; ld.local.b32 %r5, [own]; }",
           "setp.eq.u32 %p0, %r4, 0; bar.red.popc.u32 %r5, 0, %p0;",
           "call (%r5), second, (%r0, %r4);",
       }) {
    EXPECT_EQ(Check(FromUnwrittenWord(steps), 1, 1,
                    ".func (.reg .b32 z) second(.reg .b32 x, .reg .b32 y) { mov.b32 z, y; }"),
              "uninitialized ab")
        << steps;
  }
}

TEST_F(CheckedPtx, AShuffleGivesTheOriginOfTheLaneThatItReads) {
  const auto from_lane = [this](int lane) {
    return Check(FromUnwrittenWord(absl::StrCat("setp.eq.u32 %p0, %r0, 0; @%p0 mov.u32 %r4, 1;"
                                                "shfl.sync.idx.b32 %r5, %r4, ",
                                                lane, ", 31, -1; //c")),
                 2);
  };
  EXPECT_EQ(from_lane(0), "");
  EXPECT_EQ(from_lane(1), "uninitialized ab");
  EXPECT_EQ(from_lane(2), "uninitialized cb");
  EXPECT_THAT(findings_.at(0).message, ::testing::HasSubstr("a lane which took no part"));
}

TEST_F(CheckedPtx, ARegisterIsUninitializedUntilItsOwnLaneWritesIt) {
  constexpr absl::string_view kBody = R"(setp.eq.u32 %p0, %r0, 0; @%p0 mov.u32 %r4, 1;
                                         mov.u32 %r5, %r4;
                                         add.u32 %r5, %r5, 1; //a
                                         st.global.u32 [%d1], %r5; //b)";
  EXPECT_EQ(Check(kBody, 1, 2), "");
  EXPECT_EQ(Check(kBody, 2), "uninitialized ab");
  EXPECT_EQ(findings_.at(0).variable, "%r5");
  options_.Ignore(Kind::kUninitialized);
  EXPECT_EQ(Check(kBody, 2), "");
}

TEST_F(CheckedPtx, EachCallStartsWithAnUninitializedFrame) {
  EXPECT_EQ(Check("call (%r5), f, (1); call (%r5), f, (0); st.global.u32 [%d1], %r5; //b", 1, 1,
                  R"(.func (.reg .b32 z) f(.reg .b32 x) { .local .b32 own; .reg .pred p;
                       setp.eq.u32 p, x, 1; @p st.local.b32 [own], 1; ld.local.b32 z, [own]; //a
                     })"),
            "uninitialized ab");
}

TEST_F(CheckedPtx, ABranchInTheMathLibraryOnlySpoilsItsResult) {
  const auto call = [this](absl::string_view result) {
    return Check(
        FromUnwrittenWord(absl::StrCat("call (%r6), sign, (%r4); mov.b32 %r5, ", result, ";")), 1,
        1, R"(.file 1 "k.cu" .func (.reg .b32 z) sign(.reg .b32 x) { .reg .pred p;
                            setp.lt.s32 p, x, 0; mov.b32 z, 1; @p mov.b32 z, -1; })");
  };
  EXPECT_EQ(call("0"), "");
  EXPECT_EQ(call("%r6"), "uninitialized ab");
}

TEST_F(CheckedPtx, AnAtomicOnOneByteMayCarryTheRestOfItsWord) {
  constexpr absl::string_view kUpdate =
      "ld.relaxed.cta.shared.u32 %r4, [%r3]; //a\natom.shared.cas.b32 %r9, [%r3], %r4, 1; //b";
  EXPECT_EQ(Check(absl::StrCat("st.shared.u8 [%r3], 0;", kUpdate)), "");
  EXPECT_EQ(Check(kUpdate), "uninitialized ab, uninitialized bb");
}

TEST_F(CheckedPtx, RecursionKeepsEachCallsOwnRegisters) {
  EXPECT_EQ(Check("call (%r9), f, (1);", 1, 1,
                  R"(.func (.reg .b32 z) f(.reg .b32 x) { .reg .pred p; .reg .b32 y;
                       setp.eq.u32 p, x, 1; @p mov.b32 y, 7; @p call (z), f, (0); mov.b32 z, y; })"),
            "");
  EXPECT_EQ(words_[0], 7);
}

TEST_F(CheckedPtx, MemoryFromMallocStartsUninitialized) {
  const auto read = [this](int offset) {
    return Check(absl::StrCat("mov.u64 %d3, 8; call (%d2), malloc, (%d3); st.u32 [%d2], 1;"
                              "ld.u32 %r5, [%d2+",
                              offset, "]; //a\nst.global.u32 [%d1], %r5; //b"),
                 1, 1, ".extern .func (.param .b64 p) malloc(.param .b64 n);");
  };
  EXPECT_EQ(read(0), "");
  EXPECT_EQ(read(4), "uninitialized ab");
}

TEST_F(CheckedPtx, ASpareRowOfAMatrixSpoilsOnlyItsOwnResults) {
  const auto store = [this](absl::string_view result) {
    return Check(FromUnwrittenWord(absl::StrCat(
                     "mov.b32 %r6, 0; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 "
                     "{%r7, %r8}, {%r6, %r4}, {%r6}, {%r6, %r6}; mov.b32 %r5, ",
                     result, ";")),
                 32);
  };
  EXPECT_EQ(store("%r7"), "");
  EXPECT_EQ(store("%r8"), "uninitialized ab");
}

}  // namespace
}  // namespace davit::null::check
