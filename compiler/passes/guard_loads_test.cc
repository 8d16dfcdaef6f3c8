#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "compiler/ir/testing.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

auto Guarding(bool buffers_small) {
  return [=](Module& module) { GuardLoads(module, buffers_small); };
}

std::string InLoop(absl::string_view body) {
  return absl::StrCat("loop $1 (%i:i32 = i32(0)) {\n", body, "\n repeat $1 %a\n }\n exit $0");
}

std::string ThreeLoads(absl::string_view between) {
  return InLoop(absl::StrCat(R"(
    %before:i32 = add %i, i32(-1)
    %a:i32, %b:i32, %c:i32, %d:i32 = load @in[%before * 16 + 0] within 16
    %e:i32, %f:i32, %g:i32, %h:i32 = load @in[%i * 16 + 0] within 16
    )",
                             between, R"(
    %after:i32 = add %i, i32(2)
    %j:i32, %k:i32, %l:i32, %m:i32 = load @in[%after * 16 + 0] within 16)"));
}

TEST(GuardLoads, OneComparisonCoversAllLoadsFromABase) {
  ExpectPass(Guarding(true), ThreeLoads("store @tile[0] within 4 %a"), InLoop(R"(
    %before:i32 = add %i, i32(-1)
    %after:i32 = add %i, i32(2)
    %a:i32, %b:i32, %c:i32, %d:i32, %e:i32, %f:i32, %g:i32, %h:i32, %j:i32, %k:i32, %l:i32, %m:i32 = block $2 {
      %first:i32 = add %i, i32(-1)
      %wide:i64 = size @in stride 16 within 64
      %limit:i32 = narrow %wide
      %inside:bool = ult %first, %limit
      if $3 %inside {
        %a1:i32, %b1:i32, %c1:i32, %d1:i32 = load @in[%first * 16 + 0] within 16 unchecked
        %e1:i32, %f1:i32, %g1:i32, %h1:i32 = load @in[%first * 16 + 16] within 32 unchecked
        %j1:i32, %k1:i32, %l1:i32, %m1:i32 = load @in[%first * 16 + 48] within 64 unchecked
        exit $2 %a1, %b1, %c1, %d1, %e1, %f1, %g1, %h1, %j1, %k1, %l1, %m1
      } else {
        exit $3
      }
      %before2:i32 = add %i, i32(-1)
      %a2:i32, %b2:i32, %c2:i32, %d2:i32 = load @in[%before2 * 16 + 0] within 16
      %e2:i32, %f2:i32, %g2:i32, %h2:i32 = load @in[%i * 16 + 0] within 16
      %after2:i32 = add %i, i32(2)
      %j2:i32, %k2:i32, %l2:i32, %m2:i32 = load @in[%after2 * 16 + 0] within 16
      exit $2 %a2, %b2, %c2, %d2, %e2, %f2, %g2, %h2, %j2, %k2, %l2, %m2
    }
    store @tile[0] within 4 %a)"));
}

TEST(GuardLoads, TheMembersOfABlockShareAComparisonOfItsNumber) {
  std::string body = R"(
    %t:i32 = local_id i32(0)
    %held:i32 = umin %i, i32(8388608)
    %row:i32 = shl %held, i32(7)
    %index:i32 = add %t, %row
    %a:i32 = load @in[%i * 512 + 0] within 4)";
  for (int k = 1; k <= 6; ++k) {
    absl::StrAppend(&body, "\n %x", k, ":i32 = load @in[%index * 4 + ", 4 * k, "] within ",
                    4 * k + 4);
  }
  Module module = Kernel(InLoop(body));
  ASSERT_TRUE(GuardLoads(module, /*buffers_small=*/true));
  EXPECT_EQ(Verify(module), absl::OkStatus());
  std::vector<std::pair<uint64_t, uint64_t>> compared;
  ForEachInstruction(module.body, [&](const Instruction& each) {
    if (each.op == Op::kSize) compared.emplace_back(each.access.stride, each.access.extent);
  });
  EXPECT_EQ(compared, (decltype(compared){{512, 63 * 4 + 28}}));
}

TEST(GuardLoads, NeedsSmallBuffersAndCrossesNoWriteToOne) {
  ExpectUnchanged(Guarding(false), ThreeLoads(""));
  ExpectUnchanged(Guarding(true), ThreeLoads("store @out[0] within 4 %a"));
  ExpectUnchanged(Guarding(true), ThreeLoads("barrier"));
}

TEST(GuardLoads, LeavesLoadsThatWaitOutABarrierForTheNextIteration) {
  ExpectUnchanged(Guarding(true),
                  absl::StrReplaceAll(ThreeLoads(""), {{"repeat $1", "barrier\n repeat $1"}}));
}

TEST(GuardLoads, LeavesABranchThatLoadsForTheNextIteration) {
  const auto guards = [](absl::string_view next) {
    Module module = Kernel(absl::StrCat(R"(
      loop $1 (%i:i32 = i32(0)) {
        %more:bool = ult %i, i32(100)
        %x:i32 = if $2 %more {
          %before:i32 = add %i, i32(-1)
          %a:i32, %b:i32, %c:i32, %d:i32 = load @in[%before * 16 + 0] within 16
          %e:i32, %f:i32, %g:i32, %h:i32 = load @in[%i * 16 + 0] within 16
          %after:i32 = add %i, i32(2)
          %j:i32, %k:i32, %l:i32, %m:i32 = load @in[%after * 16 + 0] within 16
          exit $2 %a
        } else {
          exit $2 i32(0)
        }
        %sum:i32 = add %i, %x
        repeat $1 )",
                                        next, "\n }\n exit $0"));
    return GuardLoads(module, /*buffers_small=*/true);
  };
  EXPECT_TRUE(guards("%sum"));
  EXPECT_FALSE(guards("%x"));
}

}  // namespace
}  // namespace davit::ir
