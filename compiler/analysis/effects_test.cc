#include "compiler/analysis/effects.h"

#include <gtest/gtest.h>

#include "compiler/ir/testing.h"

namespace davit::ir {
namespace {

bool IsDeterministic(absl::string_view body) {
  return FindEffects(Kernel(absl::StrCat("%t:i32 = local_id i32(0)\n", body, "\n exit $0")))
      .deterministic;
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
