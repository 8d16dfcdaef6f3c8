#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/testing.h"
#include "base/check_finding.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

class PtxPointers : public CheckedPtx {
 protected:
  // What the body's only finding is about, such as "low[4]"; or else as Check. `low` and `high` are
  // neighbours in shared memory, of four words each, and %d2 and %d3 their generic addresses.
  std::string Stray(absl::string_view body, uint32_t threads = 1,
                    absl::string_view functions = "") {
    std::string summary =
        Check(absl::StrCat("cvta.shared.u64 %d2, low; cvta.shared.u64 %d3, high; ", body), threads,
              1, absl::StrCat(".shared .b32 low[4]; .shared .b32 high[4]; ", functions));
    if (findings_.size() != 1 || findings_[0].kind != "out_of_bounds") return summary;
    return absl::StrCat(findings_[0].variable, "[", findings_[0].index.value_or(-99), "]");
  }
};

TEST_F(PtxPointers, AnAccessIsHeldToItsOwnVariable) {
  EXPECT_EQ(Stray("st.shared.u32 [low+12], 1;"), "");
  EXPECT_EQ(Stray("st.shared.u32 [low+16], 1;"), "low[4]");
  EXPECT_EQ(Stray("st.u32 [%d3+-4], 1;"), "high[-1]");
  EXPECT_EQ(Stray("st.v2.u32 [%d1], {1, 2};"), "words[1]");
  EXPECT_EQ(Stray("cp.async.ca.shared.global [low+16], [%d0], 4; cp.async.wait_all;"), "low[4]");
  EXPECT_EQ(Stray("cp.async.ca.shared.global [low], [%d0+4], 4; cp.async.wait_all;"), "words[1]");
}

TEST_F(PtxPointers, ANarrowAddressWrapsRoundToANegativeIndex) {
  EXPECT_EQ(Stray("cvta.to.shared.u64 %d4, %d2; cvt.u32.u64 %r4, %d4; sub.u32 %r4, %r4, 40000; "
                  "st.shared.u32 [%r4], 1;"),
            "low[-10000]");
}

TEST_F(PtxPointers, EachLaneFollowsItsOwnChoice) {
  const auto body = [](absl::string_view offset) {
    return absl::StrCat("setp.eq.u32 %p0, %r0, 0; add.u64 %d2, %d2, ", offset,
                        "; selp.u64 %d4, %d3, %d2, %p0; st.u32 [%d4], 1;");
  };
  EXPECT_EQ(Stray(body("12"), 2), "");
  EXPECT_EQ(Stray(body("20"), 2), "low[5]");
}

TEST_F(PtxPointers, APointerKeepsItsVariableInMemoryAndThroughCalls) {
  EXPECT_EQ(Stray(".local .b64 kept; st.local.u64 [kept], %d2; ld.local.u64 %d4, [kept]; "
                  "st.u32 [%d4+16], 1;"),
            "low[4]");
  EXPECT_EQ(Stray("st.shared.u64 [tile], %d2; ld.shared.u64 %d4, [tile]; st.u32 [%d4+16], 1;"),
            "low[4]");
  EXPECT_EQ(Stray("call (%d4), next, (%d2); st.u32 [%d4], 1;", 1,
                  ".func (.reg .b64 out) next(.reg .b64 in) { add.u64 out, in, 16; }"),
            "low[4]");
}

TEST_F(PtxPointers, ADistanceWithinOneVariableIsAPlainNumber) {
  EXPECT_EQ(Stray("add.u64 %d4, %d3, 16; sub.u64 %d4, %d4, %d3; add.u64 %d4, %d2, %d4; "
                  "st.u32 [%d4], 1;"),
            "low[4]");
}

TEST_F(PtxPointers, WhatCannotBeFollowedIsNoFault) {
  for (const absl::string_view to_high : {
           "sub.u64 %d4, %d3, %d2; add.u64 %d4, %d2, %d4;",
           "sub.u64 %d4, %d2, %d3; sub.u64 %d4, %d2, %d4;",
           "sub.u64 %d4, %d3, %d2; shr.s64 %d4, %d4, 2; mad.lo.u64 %d4, %d4, 4, %d2;",
           "neg.s64 %d4, %d2; add.u64 %d4, %d4, %d3; add.u64 %d4, %d4, %d2;",
           "xor.b64 %d4, %d2, %d3; xor.b64 %d4, %d4, %d2;",
           "sub.u64 %d4, %d3, %d2; cvt.u32.u64 %r4, %d4; shfl.sync.idx.b32 %r4, %r4, 0, 31, 1; "
           "mad.wide.s32 %d4, %r4, 1, %d2;",
           "sub.u64 %d4, %d3, %d2; st.shared.u8 [tile], %d4; ld.shared.s8 %d4, [tile]; "
           "add.u64 %d4, %d2, %d4;",
           "st.shared.u64 [tile], %d2; atom.shared.exch.b64 %d4, [tile], %d3; "
           "ld.shared.u64 %d4, [tile];",
       }) {
    EXPECT_EQ(Stray(absl::StrCat(to_high, "st.u32 [%d4], 7; ld.shared.u32 %r9, [high];")), "")
        << to_high;
    EXPECT_EQ(words_[0], 7U) << to_high;
  }
}

TEST_F(PtxPointers, WithoutDebuggingInformationALocalReachesToTheNext) {
  const auto body = [](absl::string_view offset) {
    return absl::StrCat(
        ".local .align 4 .b8 __local_depot0[32]; .reg .b64 %SPL; mov.u64 %SPL, __local_depot0; "
        "add.u64 %d4, %SPL, 0; add.u64 %d5, %SPL, 12; st.local.u32 [%d5+16], 1; "
        "st.local.u32 [%d4+",
        offset, "], 1;");
  };
  EXPECT_EQ(Stray(body("8")), "");
  EXPECT_EQ(Stray(body("12")), "[3]");
}

TEST_F(PtxPointers, ARaceNamesItsElement) {
  Stray("st.shared.u32 [high+8], %r0;", 2);
  ASSERT_EQ(findings_.size(), 1U);
  EXPECT_EQ(findings_[0].variable, "high");
  EXPECT_EQ(findings_[0].index, 2);
}

}  // namespace
}  // namespace davit::null::check
