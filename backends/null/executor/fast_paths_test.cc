// Each step that has a faster form is run against the general one.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "backends/null/executor/full_ballots.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/random_kernel.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/text.h"

namespace davit::null {
namespace {

// The indices of one subgroup, in an array of 100. An index of 77777 makes its lane inactive.
using IndexPattern = uint32_t (*)(uint32_t lane);
constexpr uint32_t kIdle = 77777;
constexpr std::array<IndexPattern, 26> kIndexPatterns = {
    [](uint32_t lane) { return lane + 3; },
    [](uint32_t lane) { return lane + 68; },
    [](uint32_t lane) { return lane + 69; },
    [](uint32_t lane) { return lane - 1; },
    [](uint32_t lane) { return lane == 17 ? 0 : lane; },
    [](uint32_t lane) { return lane % 3 == 0 ? kIdle : lane + 40; },
    [](uint32_t lane) { return lane < 5 ? kIdle : lane - 5; },
    [](uint32_t) { return 99U; },
    [](uint32_t) { return 100U; },
    [](uint32_t lane) { return lane == 9 ? 8U : 7U; },
    [](uint32_t lane) { return lane % 2 == 0 ? kIdle : 42; },
    [](uint32_t lane) { return 99 - 3 * lane; },
    [](uint32_t lane) { return 100 - 3 * lane; },
    [](uint32_t lane) { return lane == 20 ? 0x40000001 : lane / 4; },
    [](uint32_t lane) { return 2 * lane + 1; },
    [](uint32_t lane) { return 2 * lane + 37; },
    [](uint32_t lane) { return lane / 4 * 9 + lane % 4; },
    [](uint32_t lane) { return lane / 2 + 60; },
    [](uint32_t lane) { return lane / 2 + 84; },
    [](uint32_t lane) { return lane == 18 ? 23 : lane; },
    [](uint32_t lane) { return lane == 18 ? 24 : lane; },
    [](uint32_t lane) { return lane == 18 ? 32 : lane; },
    [](uint32_t lane) { return lane == 18 ? 48 : lane; },
    [](uint32_t lane) { return lane == 10 ? 7 : lane; },
    [](uint32_t) { return kIdle; },
    [](uint32_t lane) { return lane * lane % 100; }};
constexpr uint32_t kPatternLanes = 32 * kIndexPatterns.size();

// `body` has %lane and its index %i, and runs where that is not kIdle.
void ExpectAccessesAgree(absl::string_view body, uint32_t data_words) {
  const std::string text =
      absl::StrCat("workgroup_size ", kPatternLanes, R"( 1 1
    buffer @indices slot 0
    buffer @data slot 1
    buffer @lanes slot 2
    private @own size 400
    %lane:i32 = local_id i32(0)
    %i:i32 = load @indices[%lane * 4 + 0] within 4
    %idle:bool = eq %i, i32()",
                   kIdle, ")\nif $1 %idle {\nexit $0\n} else {\nexit $1\n}\n", body, "\nexit $0\n");
  const std::vector<Words> before = {
      Tabulate(kPatternLanes, [](uint32_t lane) { return kIndexPatterns[lane / 32](lane % 32); }),
      RandomWords(data_words, 1), RandomWords(4 * kPatternLanes, 2)};
  EXPECT_NE(ExpectAllWaysAgree(text, before), before);
}

TEST(NullFastPaths, BlocksBroadcastsWindowsAndGathersMoveWhatCheckedLanesWould) {
  for (const uint32_t bytes : {1, 2, 4, 8}) {
    for (const uint32_t stride : {bytes, 3 * bytes}) {
      const std::string own = absl::StrCat("@lanes[%lane * 16 + 0] within ", bytes);
      const std::string indexed = absl::StrCat("@data[%i * ", stride, " + 0] within ", bytes);
      for (const auto& [from, to] : {std::pair(indexed, own), std::pair(own, indexed)}) {
        ExpectAccessesAgree(absl::Substitute("%x:i$0 = load $1\nstore $2 %x", 8 * bytes, from, to),
                            25 * stride);
      }
    }
  }
}

TEST(NullFastPaths, FourWordsMoveTogetherAsTheyWouldApart) {
  const char* const own = "@lanes[%lane * 16 + 0] within 16";
  const char* const indexed = "@data[%i * 16 + 0] within 16";
  for (const auto& [from, to] : {std::pair(indexed, own), std::pair(own, indexed)}) {
    for (const uint32_t words : {400, 403, 3}) {
      if (words < 4 && to == indexed) continue;  // Nothing would change.
      ExpectAccessesAgree(
          absl::Substitute("%a:i32, %b:i32, %c:i32, %d:i32 = load $0\nstore $1 %d, %a, %b, %c",
                           from, to),
          words);
    }
  }
}

TEST(NullFastPaths, LanesWithOneIndexStillHaveTheirOwnPrivateMemory) {
  ExpectAccessesAgree(R"(
    store @own[28] within 32 %lane
    store @own[%i * 4 + 0] within 4 %i
    %other:i32 = xor %i, i32(15)
    %x:i32 = load @own[%i * 4 + 0] within 4
    %y:i32 = load @own[%other * 4 + 0] within 4
    %z:i32 = load @own[28] within 32
    store @lanes[%lane * 16 + 0] within 12 %x, %y, %z)",
                      1);
}

TEST(NullFastPaths, ShufflesReductionsAndScansAgreeWhicheverLanesAreActive) {
  const auto expect_agreement = [](const char* type, const std::string& operation) {
    ExpectAccessesAgree(absl::Substitute(R"(
      %word:i32, %amount:i32 = load @lanes[%lane * 16 + 0] within 8
      %small:i32 = sshr %word, i32(22)
      %number:f32 = stof %small
      %f32:f32 = fmul %number, f32(0x3b4ccccd)
      %f16:f16 = ftof %f32
      %i32:i32 = add %word, %lane
      %result:$0 = $1
      store @lanes[%lane * 16 + 0] within 4 %result)",
                                         type, operation),
                        1);
  };
  for (const char* shuffle : {"shuffle", "shuffle.xor", "shuffle.up", "shuffle.down"}) {
    expect_agreement("i32", absl::StrCat(shuffle, " %i32, i32(35)"));
    expect_agreement("f16", absl::StrCat(shuffle, " %f16, %amount"));
  }
  const auto combine = [&](const char* type, const std::vector<const char*>& ops) {
    for (const char* op : ops) {
      expect_agreement(type, absl::StrCat("scan ", op, " %", type));
      expect_agreement(type, absl::StrCat("reduce ", op, " %", type, ", i32(32)"));
    }
    for (const int cluster : {1, 2, 4, 8, 16}) {
      expect_agreement(type, absl::StrCat("reduce ", ops[0], " %", type, ", i32(", cluster, ")"));
    }
  };
  combine("i32", {"add", "umin", "umax", "smin", "smax", "and", "or", "xor"});
  combine("f32", {"fadd", "fmul", "fmin", "fmax"});
  combine("f16", {"fadd", "fmax"});
}

TEST(NullFastPaths, TilesAgreeOnOrdinaryAndExtremeNumbers) {
  // The masks leave halves and floats that are near one, then any that are finite, then any.
  for (const auto& [mask, set] : {std::pair(0x8fff8fffU, 0x30003000U), std::pair(0xbfffbfffU, 0U),
                                  std::pair(0x83ff0000U, 0U), std::pair(~0U, 0U)}) {
    Words in = RandomWords(8 * 72, mask);
    for (uint32_t& word : in) word = (word & mask) | set;
    for (const char* operation :
         {"%w:i32, %x:i32, %y:i32, %z:i32 = tile.spread %a, %b, %c, %d",
          "%w:i32, %x:i32, %y:i32, %z:i32 = tile.spread.t %a, %b, %c, %d",
          "%w:i32, %x:i32, %y:i32, %z:i32 = mma.su %a, %b, %c, %d, %e, %f, %g, %h, %a, %b",
          "%w:f32, %x:f32, %y:f32, %z:f32 = mma.f32 %a, %b, %c, %d, %e, %f, %p, %q, %q, %p",
          R"(%w:i32, %x:i32 = mma.f16 %a, %b, %c, %d, %e, %f, %g, %h
             %y:i32, %z:i32 = mma.f16 %a, %b, %c, %w, %x)"}) {
      ExpectAllWaysAgree(absl::Substitute(R"(
        workgroup_size 72 1 1
        buffer @in slot 0
        buffer @out slot 1
        %t:i32 = local_id i32(0)
        %a:i32, %b:i32, %c:i32, %d:i32 = load @in[%t * 32 + 0] within 32
        %e:i32, %f:i32, %g:i32, %h:i32 = load @in[%t * 32 + 16] within 32
        %p:f32 = bitcast %g
        %q:f32 = bitcast %h
        $0
        store @out[%t * 16 + 0] within 16 %w, %x, %y, %z
        exit $$0)",
                                          operation),
                         {in, Words(size_t{4} * 72)});
    }
  }
}

TEST(NullFastPaths, BuffersNeedNotBeAlignedOrHoldWholeVectors) {
  for (const size_t skipped : {0, 4}) {
    Words in = Tabulate(200, [](uint32_t i) { return i; });
    Words out(40);
    RunText(R"(
      workgroup_size 40 1 1
      buffer @in slot 0
      buffer @out slot 1
      %lane:i32 = local_id i32(0)
      %a:i32 = load @in[%lane * 16 + 0] within 4
      %b:i32 = load @in[%lane * 16 + 4] within 8
      %c:i32 = load @in[%lane * 16 + 8] within 12
      %d:i32 = load @in[%lane * 16 + 12] within 16
      %ab:i32 = add %a, %b
      %cd:i32 = add %c, %d
      %sum:i32 = add %ab, %cd
      store @out[%lane * 4 + 0] within 4 %sum
      exit $0)",
            {Bound(in).subspan(skipped, 35 * 16 + 8), Bound(out)});
    EXPECT_EQ(out, Tabulate(40, [&](uint32_t lane) -> uint32_t {
                const uint32_t first = 4 * lane + skipped / 4;
                if (lane == 35) return 2 * first + 1;
                return lane < 35 ? 4 * first + 6 : 0;
              }));
  }
}

TEST(NullFastPaths, ABallotIsAConstantOnlyWhereEveryLaneTakesIt) {
  int folded = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const uint32_t lanes = seed % 4 == 0 ? 40 : 64;
    const std::string text = RandomKernel(seed, /*with_subgroups=*/true).Write(lanes);
    ir::Module module = ir::Parse(text).value();
    if (FoldFullBallots(module)) ++folded;
    ExpectAllWaysAgree(text, {Words(lanes)});
  }
  EXPECT_GT(folded, 2);
}

// Reading past either end would fault.
TEST(NullFastPaths, NoLoadTouchesAByteOutsideItsBuffer) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* const mapping = mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  const absl::Cleanup unmap = [&] { munmap(mapping, 3 * page); };
  const std::span open(static_cast<std::byte*>(mapping) + page, page);
  ASSERT_EQ(mprotect(open.data(), page, PROT_READ | PROT_WRITE), 0);
  std::ranges::fill(open, std::byte{1});
  for (const uint32_t bytes : {1, 2, 4}) {
    for (const uint32_t repeats : {1, 2, 32}) {
      // Workgroup g starts at scalar g - 40, of 100.
      const std::string text = absl::Substitute(R"(
        workgroup_size 32 1 1
        buffer @in slot 0
        buffer @out slot 1
        %lane:i32 = local_id i32(0)
        %group:i32 = group_id i32(0)
        %start:i32 = sub %group, i32(40)
        %step:i32 = udiv %lane, i32($2)
        %i:i32 = add %start, %step
        %x:i$1 = load @in[%i * $0 + 0] within $0
        %seen:bool = ne %x, i$1(0)
        %one:i32 = select %seen, i32(1), i32(0)
        %before:i32 = atomic.add @out[0] within 4 in_device %one
        exit $$0)",
                                                bytes, 8 * bytes, repeats);
      for (const auto in : {open.first(size_t{100} * bytes), open.last(size_t{100} * bytes)}) {
        Words count(1);
        RunText(text, {in, Bound(count)}, {.launch = {.grid = {150, 1, 1}}, .as_written = true});
        EXPECT_EQ(count[0], 32 * 100);
      }
    }
  }
}

TEST(NullInstructionSet, TheEnvironmentMayLowerItButNeverRaiseIt) {
  setenv("DAVIT_SIMD", "baseline", /*overwrite=*/1);
  EXPECT_EQ(ConfiguredInstructionSet().value(), InstructionSet::kBaseline);
  setenv("DAVIT_SIMD", "avx2", /*overwrite=*/1);
  EXPECT_EQ(ConfiguredInstructionSet().value(), HostInstructionSet());
  setenv("DAVIT_SIMD", "fastest", /*overwrite=*/1);
  EXPECT_EQ(ConfiguredInstructionSet().status().code(), absl::StatusCode::kInvalidArgument);
  unsetenv("DAVIT_SIMD");
  EXPECT_EQ(ConfiguredInstructionSet().value(), HostInstructionSet());
}

}  // namespace
}  // namespace davit::null
