// Barriers that threads miss, faults of one thread, and the lines at which they are reported.

#include <cstddef>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/sites.h"
#include "backends/null/checker/ptx/testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

TEST_F(CheckedPtx, AThreadThatHasExitedMissesABarrier) {
  EXPECT_EQ(Check("bar.sync 0;", 40), "");
  for (const uint32_t first : {5, 32}) {
    EXPECT_EQ(
        Check(absl::StrCat("setp.ge.u32 %p0, %r0, ", first, "; @%p0 exit; bar.sync 0; //a"), 64),
        "divergent_barrier aa");
    EXPECT_EQ(findings_.at(0).sites.at(1).invocation[0], first);
  }
  EXPECT_EQ(Check("setp.ge.u32 %p0, %r0, 32; @%p0 exit; bar.sync 1, 32;", 64), "");
  EXPECT_EQ(Check("setp.ge.u32 %p0, %r0, 32; @%p0 exit; bar.sync 1, 64; //a", 64),
            "divergent_barrier aa");
}

TEST_F(CheckedPtx, AFindingNamesItsEntryPoint) {
  EXPECT_EQ(Check("div.s32 %r9, 7, %r0; //a"), "division_by_zero a");
  EXPECT_THAT(findings_.at(0).text, testing::HasSubstr("in k.ptx, under the entry point k\n"));
}

TEST_F(CheckedPtx, AnAlignedBarrierMustBeOneInstructionByOneWayOfCalls) {
  const auto in_branches = [this](absl::string_view barrier) {
    return Check(
        absl::StrCat("setp.lt.u32 %p0, %r0, 32; @%p0 ", barrier, "; //a\n@!%p0 ", barrier, "; //b"),
        64, 1, ".func meet() { bar.sync 0; //c\n}");
  };
  EXPECT_EQ(in_branches("bar.sync 0"), "divergent_barrier ab");
  EXPECT_EQ(in_branches("call meet"), "divergent_barrier cb");
  EXPECT_EQ(in_branches("barrier.sync 0"), "");
  EXPECT_EQ(in_branches("bar.sync 1, 64"), "");
}

TEST_F(CheckedPtx, ADeadlockNamesWhereEachSideWaits) {
  EXPECT_EQ(Check(R"(setp.lt.u32 %p0, %r0, 16;
                     @%p0 bar.sync 0; //a
                     @!%p0 shfl.sync.idx.b32 %r9, %r0, 0, 31, -1; //b)",
                  32),
            "divergent_barrier ba");
  EXPECT_THAT(findings_.at(0).message, ::testing::HasSubstr("waits for lane 0, which its mask"));
  EXPECT_EQ(Check("bar.sync 0, 64; //a", 32), "trap a");
}

TEST_F(CheckedPtx, AMaskMustNameItsCaller) {
  EXPECT_EQ(Check("vote.sync.ballot.b32 %r9, 1, 0xffff; //a", 16), "");
  EXPECT_EQ(Check("vote.sync.ballot.b32 %r9, 1, 0xffff; //a", 17), "divergent_barrier a");
}

TEST_F(CheckedPtx, OnlyIntegersMayNotBeDividedByZero) {
  EXPECT_EQ(Check("div.s32 %r9, 7, %r0; //a\nrem.u32 %r9, 7, %r0; //b", 2),
            "division_by_zero a, division_by_zero b");
  EXPECT_EQ(Check("div.rn.f32 %r9, 0f3f800000, %r0; div.u64 %d2, 7, 0x100000000;"), "");
}

TEST_F(CheckedPtx, AnAccessOutOfBoundsIsSkippedButATrapEndsTheLaunch) {
  EXPECT_EQ(Check("st.global.u32 [%d1+4], 1; //a\nld.shared.u32 %r9, [%r3+1024]; //b\n"
                  "atom.global.add.u32 %r4, [%d1+-4], 1; //c\nadd.u32 %r9, %r9, 5;"),
            "out_of_bounds a, out_of_bounds b, out_of_bounds c");
  EXPECT_EQ(words_[0], 5);
  EXPECT_EQ(Check("ld.shared.u32 %r9, [%r3+2]; //a\ntrap;"), "trap a");
}

TEST_F(CheckedPtx, AnAccessToWhatIsNotThereSaysWhy) {
  const auto message = [this](absl::string_view point) {
    EXPECT_EQ(Check(absl::StrCat(point, "st.u32 [%d2+4], 1; //a"), 1, 1,
                    R"(.extern .func (.param .b64 p) malloc(.param .b64 n);
                       .extern .func free(.param .b64 p);
                       .func (.reg .b64 p) leak() { .local .b32 own[64]; cvta.local.u64 p, own; })"),
              "out_of_bounds a");
    return findings_.at(0).message;
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(message("mov.u64 %d2, 0;"), HasSubstr("the pointer is null"));
  EXPECT_THAT(message("mov.u64 %d3, 8; call (%d2), malloc, (%d3); call free, (%d2);"),
              HasSubstr("malloc(8)[1]: it has been freed"));
  EXPECT_THAT(message("call (%d2), leak;"), HasSubstr("own[1]: its function has returned"));
}

TEST_F(CheckedPtx, AnIgnoredAccessOutOfBoundsFailsAsItDoesUnchecked) {
  options_.Ignore(Kind::kOutOfBounds);
  EXPECT_THAT(Check("st.global.u32 [%d1+4], 1;"), ::testing::HasSubstr("just past the end"));
  EXPECT_TRUE(findings_.empty());
}

TEST_F(CheckedPtx, TheBudgetEndsALaunchInItsOutermostLoop) {
  options_.step_budget = 1000;
  EXPECT_EQ(Check(R"(outer: mov.u32 %r4, 0;
                     inner: add.u32 %r4, %r4, 1; setp.lt.u32 %p0, %r4, 50; @%p0 bra inner; //a
                     bra outer; //b)"),
            "step_budget b");
  EXPECT_EQ(Check("", 1, 500), "");
}

TEST_F(CheckedPtx, AnAllocationSpendsTheBudgetByItsSize) {
  options_.step_budget = 1000;
  const auto allocate = [this](int bytes) {
    return Check(absl::StrCat("mov.u64 %d3, ", bytes, "; call (%d2), malloc, (%d3); //a"), 1, 1,
                 ".extern .func (.param .b64 p) malloc(.param .b64 n);");
  };
  EXPECT_EQ(allocate(64), "");
  EXPECT_EQ(allocate(1 << 17), "step_budget a");
}

TEST_F(CheckedPtx, ASiteIsTheInnermostLineThatIsTheUsers) {
  EXPECT_EQ(Check(R"(.loc 1 10 1
                     .loc 1 20 1, function_name $f, inlined_at 1 10 1
                     .loc 2 30 1, function_name $g, inlined_at 1 20 1
                     rem.u32 %r9, 1, %r0;
                     .loc 1 11 1
                     call bare, (%r0);
                     .loc 1 12 1
                     call bare, (%r0);
                     .loc 1 13 1
                     mov.u32 %r4, 0;
                     .loc 1 0 1
                     div.u32 %r9, 1, %r4;)",
                  1, 1,
                  R"(.file 1 "k.cu" .file 2 "/cuda/include/cccl/cuda/atomic"
                     .func bare(.reg .b32 x) { div.u32 x, 1, x; })"),
            "division_by_zero ?, division_by_zero ?, division_by_zero ?, division_by_zero ?");
  const uint32_t lines[] = {20, 11, 12, 13};
  for (size_t i = 0; i < findings_.size(); ++i) {
    EXPECT_EQ(findings_[i].sites.at(0).file, "k.cu");
    EXPECT_EQ(findings_[i].sites.at(0).line, lines[i]);
  }
  EXPECT_EQ(findings_.at(1).sites.at(0).instruction, "div.u32 x, 1, x");
}

TEST_F(CheckedPtx, DebugInformationGivesTheLineOfAnInlinedCall) {
  Check(".loc 1 7 1\nmov.u32 %r4, 0;\n.loc 2 99 1\nbegin:\ndiv.u32 %r9, 1, %r4;\nend:", 1, 1,
        R"(.file 1 "k.cu" .file 2 "/cuda/include/cooperative_groups.h"
           .section .debug_abbrev { .b8 1, 29, 0, 17, 1, 18, 1, 88, 11, 89, 11, 0, 0, 0 }
           .section .debug_info { .b32 26 .b8 2, 0 .b32 0 .b8 8, 1 .b64 begin .b64 end .b8 1, 8 })");
  EXPECT_EQ(findings_.at(0).sites.at(0).file, "k.cu");
  EXPECT_EQ(findings_.at(0).sites.at(0).line, 8);
}

TEST(PtxSites, AHeaderIsTheToolkitsByItsOwnName) {
  EXPECT_TRUE(IsToolkitHeader("/opt/x/include/cooperative_groups/details/sync.h"));
  EXPECT_TRUE(IsToolkitHeader("/cuda/bin/../targets/x86_64-linux/include/cuda_fp16.hpp"));
  EXPECT_TRUE(IsToolkitHeader("/home/__nv_nvrtc_builtin_header.h"));
  EXPECT_FALSE(IsToolkitHeader("/home/cuda/include/tiles.cuh"));
  EXPECT_FALSE(IsToolkitHeader("src/cuda/sum.cu"));
}

}  // namespace
}  // namespace davit::null::check
