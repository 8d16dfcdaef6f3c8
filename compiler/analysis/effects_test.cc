#include "compiler/analysis/effects.h"

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_replace.h"
#include "compiler/ir/testing.h"

namespace davit::ir {
namespace {

bool IsDeterministic(absl::string_view body) {
  return FindEffects(Kernel(absl::StrCat("%t:i32 = local_id i32(0)\n", body, "\n exit $0")))
      .deterministic;
}

// Of @in, where it may overlap @out.
bool IsSteady(absl::string_view body) {
  const std::string text = absl::StrReplaceAll(body, {{"LOAD", "%x:i32 = load @in[0] within 4\n"},
                                                      {"STORE", "store @out[0] within 4 %t\n"}});
  const Module module =
      Kernel(absl::StrCat("%t:i32 = local_id i32(0)\n %c:bool = eq %t, i32(0)\n", text, "exit $0"));
  return FindSteadyBuffers(module, /*buffers_disjoint=*/false)[0];
}

TEST(Effects, ABufferIsSteadyIfNoWriteComesBeforeItsLoads) {
  EXPECT_TRUE(IsSteady("store @tile[0] within 4 %t\n barrier\n LOAD STORE"));
  EXPECT_TRUE(IsSteady("if $1 %c {\n STORE exit $1\n } else {\n LOAD exit $1\n }\n"));
  EXPECT_FALSE(IsSteady("STORE LOAD"));
  EXPECT_FALSE(IsSteady("fence in_device acquire\n LOAD"));
  EXPECT_FALSE(IsSteady("if $1 %c {\n STORE exit $0\n } else {\n exit $1\n }\n barrier\n LOAD"));
  EXPECT_FALSE(IsSteady("loop $1 () {\n LOAD STORE repeat $1\n }\n"));
  EXPECT_FALSE(IsSteady("%flag:i32 = load @tile[0] within 4 in_workgroup acquire\n LOAD"));
}

TEST(Effects, AtomicsOfOneKindCommute) {
  EXPECT_TRUE(IsDeterministic(R"(
    %a:i32 = atomic.add @out[%t * 4 + 0] within 4 in_device %t
    %b:i32 = atomic.add @out[0] within 4 in_device %t)"));
}

TEST(Effects, AtomicsOfTwoKindsCommuteOnlyOnDifferentWords) {
  EXPECT_TRUE(IsDeterministic(R"(
    %a:i32 = atomic.add @out[0] within 4 in_device %t
    %b:i32 = atomic.umax @out[4] within 8 in_device %t)"));
  EXPECT_FALSE(IsDeterministic(R"(
    %a:i32 = atomic.add @out[%t * 4 + 0] within 4 in_device %t
    %b:i32 = atomic.umax @out[%t * 4 + 4] within 8 in_device %t)"));
}

TEST(Effects, AnAtomicsResultShowsTheOrder) {
  EXPECT_FALSE(IsDeterministic(R"(
    %a:i32 = atomic.add @tile[0] within 4 in_workgroup i32(1)
    store @out[%t * 4 + 0] within 4 %a)"));
  EXPECT_FALSE(IsDeterministic("%a:i32 = atomic.xchg @out[0] within 4 in_device %t"));
}

TEST(Effects, ACoherentAccessShowsTheOrderOnlyOfWhatIsWritten) {
  EXPECT_TRUE(IsDeterministic("%a:i32 = load @in[0] within 4 in_device"));
  EXPECT_FALSE(IsDeterministic("store @out[0] within 4 in_device %t"));
}

TEST(Layout, TheObjectThatALaunchSizesComesLast) {
  const Module module = Kernel(R"(
    workgroup @dynamic
    workgroup @odd size 5
    store @dynamic[0] within 1 i8(0)
    store @odd[0] within 1 i8(0)
    exit $0)");
  const Layout layout = LayOut(module, FindEffects(module), Space::kWorkgroup);
  EXPECT_EQ(layout.static_bytes, 16);
  EXPECT_EQ(layout.offsets[module.objects.size() - 2], 16);
  EXPECT_EQ(layout.offsets.back(), 0);
}

TEST(FindEffects, AddressesAndSumsOfFloatsAreNotDeterministic) {
  const auto is_deterministic = [](const char* line) {
    return FindEffects(Kernel(absl::StrCat("addressed @memory\n", line, "\n exit $0")))
        .deterministic;
  };
  EXPECT_FALSE(is_deterministic("%x:i32 = load @memory[i64(64) * 1 + 0] within 4 unchecked"));
  EXPECT_FALSE(is_deterministic("%x:f32 = atomic.fadd @out[0] within 4 in_device f32(1)"));
  EXPECT_TRUE(is_deterministic("%x:f32 = atomic.fmax @out[0] within 4 in_device f32(1)"));
}

}  // namespace
}  // namespace davit::ir
