#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "backends/null/executor/allocation.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/text.h"

namespace davit::null {
namespace {

TEST(NullMemory, AnAccessHappensOnlyIfItsWholeExtentIsInside) {
  for (const char* waiver : {"", "unchecked"}) {
    // Forty pairs and a half, of memory that goes on.
    Words in = Tabulate(200, [](uint32_t i) { return i + 1; });
    Words out(200, 7);
    RunText(
        absl::StrCat(R"(
      workgroup_size 64 1 1
      buffer @in slot 0
      buffer @out slot 1
      %i:i32 = local_id i32(0)
      %x:i32 = load @in[%i * 8 + 0] within 8 )",
                     waiver, "\nstore @out[%i * 8 + 0] within 8 ", waiver, " %x, %i\nexit $0\n"),
        {Bound(in).first(324), Bound(out).first(404)});
    EXPECT_EQ(out, Tabulate(200, [](uint32_t i) -> uint32_t {
                if (i >= 100) return 7;
                if (i % 2 == 1) return i / 2;
                return i < 80 ? i + 1 : 0;
              }));
  }
}

TEST(NullMemory, ARunOfNeighboursIsCheckedAtBothEnds) {
  // From -5 the indices wrap, and from 3 they pass the end. The ranges are only scalar-aligned.
  for (const uint32_t start : {0U, 3U, ~4U}) {
    Words in = Tabulate(80, [](uint32_t i) { return 100 + i; });
    Words out(80);
    RunText(absl::StrCat(R"(
      workgroup_size 64 1 1
      buffer @in slot 0
      buffer @out slot 1
      %lane:i32 = local_id i32(0)
      %i:i32 = add %lane, i32()",
                         start, R"()
      %x:i32 = load @in[%i * 4 + 0] within 4
      store @out[%i * 4 + 0] within 4 %x
      exit $0
    )"),
            {Bound(in).subspan(4, 256), Bound(out).subspan(4, 256)});
    EXPECT_EQ(out, Tabulate(80, [&](uint32_t i) {
                return i >= 1 && i <= 64 && i - 1 - start < 64 ? 100 + i : 0;
              }));
  }
}

TEST(NullMemory, RowsOfATileGiveWhatSingleLoadsWould) {
  using Pattern = uint32_t (*)(uint32_t);
  for (const Pattern pattern : std::initializer_list<Pattern>{
           [](uint32_t lane) { return lane / 8 * 11; },
           [](uint32_t lane) { return lane / 8 * 11 + lane % 8; },
           [](uint32_t lane) { return lane / 8 + (lane % 32 == 11 ? 1 : 0); },
           [](uint32_t lane) { return lane % 8 + (lane % 32 == 30 ? 1 : 0); },
           [](uint32_t lane) { return lane % 8 - 2; }}) {
    Words indices = Tabulate(64, pattern);
    Words in = Tabulate(100, [](uint32_t i) { return 100 + i; });
    RunText(R"(
      workgroup_size 64 1 1
      buffer @indices slot 0
      buffer @in slot 1
      %lane:i32 = local_id i32(0)
      %i:i32 = load @indices[%lane * 4 + 0] within 4
      %x:i32 = load @in[%i * 4 + 0] within 4
      store @indices[%lane * 4 + 0] within 4 %x
      exit $0
    )",
            {Bound(indices), Bound(in).first(280)});
    EXPECT_EQ(indices, Tabulate(64, [&](uint32_t lane) {
                return pattern(lane) < 70 ? 100 + pattern(lane) : 0;
              }));
  }
}

TEST(NullMemory, AnIndexWhoseOffsetWouldWrapIsOutside) {
  Words data = {5, 6};
  RunText(R"(
    buffer @data slot 0
    buffer @empty slot 1
    %x:i32 = load @data[i64(0x4000000000000000) * 4 + 0] within 4
    %y:i32 = atomic.add @data[i64(0x4000000000000001) * 4 + 0] within 4 in_device i32(9)
    %z:i32 = load @empty[0] within 4
    %sum:i32 = add %x, %y
    %all:i32 = add %sum, %z
    store @data[0] within 4 %all
    exit $0
  )",
          {Bound(data), {}});
  EXPECT_EQ(data, Words({0, 6}));
}

TEST(NullMemory, BuffersMayPassFourGibibytes) {
  constexpr uint64_t kFar = uint64_t{5} << 30;
  const auto huge = Allocation::Create(kFar + 256);
  if (!huge) GTEST_SKIP() << "the system refuses 5 GiB of address space";
  RunText(R"(
    workgroup_size 64 1 1
    buffer @huge slot 0
    %lane:i32 = local_id i32(0)
    %i:i32 = add %lane, i32(0x50000000)
    store @huge[%i * 4 + 0] within 4 %lane
    %bytes:i64 = size @huge
    store @huge[0] within 8 %bytes
    exit $0
  )",
          {huge->bytes()});
  Words end(64);
  std::memcpy(end.data(), &huge->bytes()[kFar], 256);
  EXPECT_EQ(end, Tabulate(64, [](uint32_t i) { return i; }));
  uint64_t bytes = 0;
  std::memcpy(&bytes, huge->bytes().data(), sizeof(bytes));
  EXPECT_EQ(bytes, kFar + 256);
}

TEST(NullMemory, EachLaneHasItsOwnPrivateMemoryWhichStartsAsZeros) {
  // The byte store gives the object two widths, and so its other layout.
  for (const char* other_width : {"", "store @own[16383] within 16384 i8(1)\n"}) {
    Words out(size_t{2} * 1000);
    RunText(absl::StrCat(R"(
      workgroup_size 1000 1 1
      buffer @out slot 0
      private @own size 16384
      %lane:i32 = local_id i32(0)
      %stale:i32 = load @own[8] within 12
      store @own[8] within 12 %lane
      %far:i32 = add %lane, i32(3090)
      store @own[%far * 4 + 0] within 4 i32(1000000)
      )",
                         other_width, R"(
      %near:i32 = load @own[8] within 12
      %once:i32 = load @own[16000] within 16004
      %sum:i32 = add %near, %once
      %all:i32 = add %sum, %stale
      %group:i32 = group_id i32(0)
      %first:i32 = mul %group, i32(1000)
      %i:i32 = add %first, %lane
      store @out[%i * 4 + 0] within 4 %all
      exit $0
    )"),
            {Bound(out)}, {.launch = {.grid = {2, 1, 1}}});
    EXPECT_EQ(
        out, Tabulate(2000, [](uint32_t i) { return i % 1000 + (i % 1000 == 910 ? 1000000 : 0); }));
  }
}

TEST(NullMemory, ParametersTablesAndLaunchSizedMemoryHaveTheirOwnBounds) {
  const std::vector<uint8_t> unaligned = {0, 9, 0, 0, 0};
  Words out(12);
  RunText(R"(
    workgroup_size 4 1 1
    buffer @out slot 0
    parameters @given size 4
    table @squares size 3 data 010409
    workgroup @sized
    %i:i32 = local_id i32(0)
    %p:i32 = load @given[%i * 4 + 0] within 4
    %byte:i8 = load @squares[%i * 1 + 0] within 1
    %t:i32 = zext %byte
    store @sized[%i * 4 + 0] within 4 i32(5)
    %s:i32 = load @sized[%i * 4 + 0] within 4
    store @out[%i * 12 + 0] within 12 %p, %t, %s
    exit $0
  )",
          {Bound(out)},
          {.launch = {.parameters = std::as_bytes(std::span(unaligned)).subspan(1),
                      .dynamic_shared_bytes = 8}});
  EXPECT_EQ(out, Words({9, 1, 5, 0, 4, 5, 0, 9, 0, 0, 0, 0}));
}

TEST(NullMemory, AnyByteButZeroLoadsAsTrue) {
  std::vector<uint8_t> data = {0, 1, 2, 128};
  RunText(R"(
    workgroup_size 4 1 1
    buffer @data slot 0
    %i:i32 = local_id i32(0)
    %flag:bool = load @data[%i * 1 + 0] within 1
    store @data[%i * 1 + 0] within 1 %flag
    exit $0
  )",
          {Bound(data)});
  EXPECT_EQ(data, std::vector<uint8_t>({0, 1, 1, 1}));
}

TEST(NullMemory, AtomicsTakeTurnsAndGiveTheValueBefore) {
  struct Case {
    const char* op;
    Words seen;  // By three lanes that offer -1, 0 and 1 to a 6; then what is left.
  };
  const std::vector<Case> cases = {{"add", {6, 5, 5, 6}},        {"umin", {6, 6, 0, 0}},
                                   {"umax", {6, ~0U, ~0U, ~0U}}, {"smin", {6, ~0U, ~0U, ~0U}},
                                   {"smax", {6, 6, 6, 6}},       {"and", {6, 6, 0, 0}},
                                   {"or", {6, ~0U, ~0U, ~0U}},   {"xor", {6, ~6U, ~6U, ~7U}},
                                   {"xchg", {6, ~0U, 0, 1}},     {"cas", {6, 6, 0, 0}}};
  for (const auto& [op, seen] : cases) {
    for (const char* home : {"buffer @cell slot 1", "workgroup @cell size 4"}) {
      Words out(4);
      Words cell(1);
      RunText(absl::StrCat("workgroup_size 3 1 1\nbuffer @out slot 0\n", home, R"(
        store @cell[0] within 4 i32(6)
        %i:i32 = local_id i32(0)
        %offer:i32 = sub %i, i32(1)
        %expected:i32 = add %i, i32(5)
        %before:i32 = atomic.)",
                           op, " @cell[0] within 4 in_device %offer",
                           std::string(op) == "cas" ? ", %expected" : "", R"(
        store @out[%i * 4 + 0] within 4 %before
        %after:i32 = load @cell[0] within 4
        store @out[12] within 16 %after
        exit $0
      )"),
              {Bound(out), Bound(cell)});
      EXPECT_EQ(out, seen) << op << " on " << home;
    }
  }
}

TEST(NullMemory, LackOfMemoryIsAnError) {
  const auto module = ir::Parse(R"(
    workgroup_size 1024 1 1
    private @own size 0x1000000000000
    store @own[0] within 4 i32(1)
    exit $0
  )");
  ASSERT_TRUE(module.ok()) << module.status();
  const auto code = LowerToSteps(*module);
  ASSERT_TRUE(code.ok()) << code.status();
  ThreadPool pool(1);
  EXPECT_EQ(RunGrid(*code, {}, pool).code(), absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace davit::null
