// What puts the accesses of a PTX kernel in order, and what does not.

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/pending_copies.h"
#include "backends/null/checker/ptx/testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

// Each thread writes its word, and reads that of the thread `distance` away.
std::string PassWords(absl::string_view between, int distance) {
  return absl::StrCat("st.shared.u32 [%r3], %r0; //a\n", between, "\nxor.b32 %r4, %r3, ",
                      4 * distance, "; ld.shared.u32 %r9, [%r4]; //b");
}

TEST_F(CheckedPtx, ABarrierOrdersWarps) {
  EXPECT_EQ(Check(PassWords("", 32), 64), "race ab");
  EXPECT_EQ(Check(PassWords("bar.warp.sync -1;", 32), 64), "race ab");
  EXPECT_EQ(Check(PassWords("membar.cta;", 32), 64), "race ab");
  EXPECT_EQ(Check(PassWords("bar.red.popc.u32 %r5, 0, 1;", 32), 64), "");
  EXPECT_EQ(Check(PassWords("bar.sync 0;", 32), 64), "");
  EXPECT_EQ(words_[1], 33);
}

TEST_F(CheckedPtx, ANamedBarrierOrdersOnlyItsOwnWarps) {
  constexpr absl::string_view kInPairs = "shr.u32 %r5, %r0, 6; bar.sync %r5, 64;";
  EXPECT_EQ(Check(PassWords(kInPairs, 32), 128), "");
  EXPECT_EQ(Check(PassWords(kInPairs, 64), 128), "race ba");
}

TEST_F(CheckedPtx, AWarpBarrierOrdersTheLanesOfItsMaskButAShuffleDoesNot) {
  constexpr absl::string_view kInHalves =
      "and.b32 %r5, %r0, 16; shl.b32 %r5, 0xffff, %r5; bar.warp.sync %r5;";
  EXPECT_EQ(Check(PassWords(kInHalves, 1), 32), "");
  EXPECT_EQ(Check(PassWords(kInHalves, 16), 32), "race ba");
  EXPECT_EQ(Check(PassWords("shfl.sync.bfly.b32 %r5, %r0, 1, 31, -1;", 1), 32), "race ba");
}

TEST_F(CheckedPtx, AnArrivalOrdersOnlyWhatCameBeforeIt) {
  const auto produce = [](absl::string_view before, absl::string_view after) {
    return absl::StrCat("setp.lt.u32 %p0, %r0, 32;\n", before, "\n@%p0 bar.arrive 1, 64;\n", after,
                        "\n@!%p0 bar.sync 1, 64; @!%p0 ld.shared.u32 %r9, [%r3+-128]; //b");
  };
  constexpr absl::string_view kWrite = "@%p0 st.shared.u32 [%r3], 1; //a";
  EXPECT_EQ(Check(produce(kWrite, ""), 64), "");
  EXPECT_EQ(Check(produce("", kWrite), 64), "race ba");
}

TEST_F(CheckedPtx, AFlagOrdersBlocksByReleaseAndAcquireOfEnoughScope) {
  const auto pass = [this](absl::string_view raise, absl::string_view poll,
                           absl::string_view after = "") {
    return Check(absl::StrCat("setp.eq.u32 %p0, %r1, 1; @%p0 bra wait;\n"
                              "st.global.u32 [note], 7; //a\n",
                              raise, " [flag], 1; //c\n exit; wait: ", poll,
                              " %r4, [flag]; //d\nsetp.eq.u32 %p1, %r4, 0; @%p1 bra wait;", after,
                              "\nld.global.u32 %r9, [note]; //b"),
                 1, 2, ".global .u32 note; .global .u32 flag;");
  };
  EXPECT_EQ(pass("st.release.gpu.u32", "ld.acquire.gpu.u32"), "");
  EXPECT_EQ(pass("red.release.sys.add.u32", "ld.relaxed.gpu.u32", "fence.acq_rel.gpu;"), "");
  EXPECT_EQ(pass("membar.gl; st.volatile.u32", "ld.volatile.u32", "membar.gl;"), "");
  EXPECT_EQ(pass("red.add.u32", "ld.acquire.gpu.u32"), "race ba");
  EXPECT_EQ(pass("membar.cta; st.volatile.u32", "ld.volatile.u32", "membar.gl;"), "race ba");
  EXPECT_EQ(pass("st.release.cta.u32", "ld.acquire.gpu.u32"), "race dc, race ba");
}

TEST_F(CheckedPtx, AReadThatASwapFollowsRacesOnlyWithPlainWrites) {
  const auto update = [this](absl::string_view then) {
    return Check(absl::StrCat("ld.global.u32 %r4, [total]; //a\n", then), 2, 2,
                 ".global .u32 total; .global .u32 other;");
  };
  constexpr absl::string_view kSwap = "atom.cas.b32 %r5, [total], %r4, 1; //b\n";
  EXPECT_EQ(update(kSwap), "");
  EXPECT_EQ(update("atom.add.u32 %r5, [total], 1; //b"), "race ba");
  EXPECT_EQ(update("atom.cas.b32 %r5, [other], %r4, 1; atom.add.u32 %r5, [total], 1; //b"),
            "race ba");
  EXPECT_THAT(update(absl::StrCat(kSwap, "st.global.u32 [total], 1; //c")),
              ::testing::HasSubstr("race ca"));
}

TEST_F(CheckedPtx, ATicketThatIsDrawnAfterAFenceAcquires) {
  const auto finish = [this](absl::string_view draw) {
    return Check(absl::StrCat("setp.eq.u32 %p0, %r1, 0; @%p0 st.global.u32 [note], 7; //a\n", draw,
                              "setp.eq.u32 %p1, %r4, 1; @%p1 ld.global.u32 %r9, [note]; //b"),
                 1, 2, ".global .u32 note; .global .u32 drawn;");
  };
  EXPECT_EQ(finish("membar.gl; atom.inc.u32 %r4, [drawn], 9;"), "");
  EXPECT_EQ(finish("@%p0 membar.gl; atom.inc.u32 %r4, [drawn], 9;"), "race ba");
  EXPECT_EQ(finish("membar.gl; atom.relaxed.gpu.inc.u32 %r4, [drawn], 9;"), "race ba");
  EXPECT_EQ(finish("membar.gl; atom.exch.b32 %r4, [drawn], 1;"), "race ba");
}

TEST_F(CheckedPtx, AVectorAndAGenericAddressReachTheSameBytes) {
  EXPECT_EQ(Check(R"(setp.eq.u32 %p0, %r0, 0; cvta.shared.u64 %d2, tile;
                     @%p0 st.v4.u32 [%d2], {1, 2, 3, 4}; //a
                     @!%p0 ld.shared.u8 %r9, [tile+15]; //b)",
                  2),
            "race ba");
}

TEST_F(CheckedPtx, AMemoryBarrierOrdersThoseThatWaitForIt) {
  const auto pass = [this](absl::string_view wait) {
    return Check(
        absl::StrCat(
            "setp.eq.u32 %p0, %r0, 0; @%p0 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;",
            PassWords(absl::StrCat("mbarrier.arrive.shared.b64 %d2, [gate];", wait), 32)),
        64, 1, ".shared .b64 gate;");
  };
  EXPECT_EQ(pass("again: mbarrier.test_wait.shared.b64 %p1, [gate], %d2; @!%p1 bra again;"), "");
  EXPECT_EQ(pass(""), "race ab");
}

TEST_F(CheckedPtx, TheScratchOfCooperativeGroupsOnlyGivesOrder) {
  EXPECT_EQ(Check(PassWords(R"(mov.u32 %r5, %reserved_smem_offset_1; st.shared.u32 [%r5+4], %r0;
                               red.release.cta.shared.add.u32 [%r5], 1;
                               again: ld.acquire.cta.shared.u32 %r6, [%r5];
                               setp.lt.u32 %p0, %r6, 64; @%p0 bra again;)",
                            32),
                  64),
            "");
}

TEST_F(CheckedPtx, AnAsynchronousCopyWritesUntilItsThreadWaits) {
  const auto copy = [this](absl::string_view then, int distance) {
    return Check(
        absl::StrCat("cp.async.ca.shared.global [%r3], [%d1], 4; //a\n", then,
                     "\nxor.b32 %r4, %r3, ", 4 * distance, "; ld.shared.u32 %r9, [%r4]; //b"),
        32);
  };
  EXPECT_EQ(copy("cp.async.wait_all;", 0), "");
  EXPECT_EQ(copy("cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1;", 0), "");
  EXPECT_EQ(copy("cp.async.commit_group; cp.async.wait_group 1;", 0), "race ba");
  EXPECT_EQ(copy("cp.async.wait_group 0;", 0), "race ba");
  EXPECT_EQ(copy("cp.async.wait_all; bar.sync 0;", 1), "");
  EXPECT_EQ(copy("bar.sync 0; cp.async.wait_all;", 1), "race ba");
}

TEST(PendingCopies, ThoseThatNothingWaitsForAreNotAllKept) {
  PendingCopies copies;
  for (uint64_t i = 0; i <= PendingCopies::kMostUnawaited; ++i) copies.Start({.bytes = 4});
  copies.Commit(0);
  EXPECT_EQ(copies.Await(0, 0).size(), 1U);
  EXPECT_TRUE(copies.empty());
}

TEST_F(CheckedPtx, ABulkCopyWritesUntilAWaitAtItsBarrierSucceeds) {
  options_.step_budget = 1000;
  const auto copy = [this](absl::string_view wait) {
    return Check(absl::StrCat(R"(setp.eq.u32 %p0, %r0, 0;
        @%p0 mbarrier.init.shared.b64 [gate], 1; bar.sync 0;
        @%p0 mbarrier.arrive.expect_tx.shared.b64 %d2, [gate], 16;
        @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [from], 16, [gate]; //a
        )",
                              wait, "ld.shared.u32 %r9, [%r3]; //b"),
                 4, 1, ".shared .b64 gate; .global .align 16 .b32 from[4];");
  };
  EXPECT_EQ(copy("again: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra again;"),
            "");
  EXPECT_EQ(copy("bar.sync 0;"), "race ba");
  EXPECT_EQ(copy("bar.sync 0; @%p0 exit;"), "race ba");
  EXPECT_THAT(findings_.at(0).message, ::testing::HasSubstr("wait for the asynchronous"));
}

TEST_F(CheckedPtx, AMatrixLoadBelongsToItsWholeWarp) {
  const auto load = [this](absl::string_view between, uint32_t threads) {
    return Check(
        absl::StrCat("st.shared.u32 [%r3], %r0; //a\n", between,
                     "and.b32 %r4, %r0, 7; mov.u32 %r5, tile; mad.lo.u32 %r4, %r4, 16, %r5;"
                     "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r9}, [%r4]; //b"),
        threads);
  };
  EXPECT_EQ(load("", 32), "");
  EXPECT_EQ(load("", 64), "race ba");
  EXPECT_EQ(load("bar.sync 0;", 64), "");
}

}  // namespace
}  // namespace davit::null::check
