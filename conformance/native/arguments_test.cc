// How a native kernel's own parameters are planned, checked, passed and folded.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/native/programs.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using NativeArguments = NativeContract;
using NativePlans = NativeContract;
using NativeConstants = NativeContract;

constexpr uint64_t kWide = 0x0123456789abcdef;

struct alignas(16) AlignedLongs {
  std::array<uint64_t, 4> values = {1, 2, 3, ~kWide};
};
struct ThreeShorts {
  std::array<uint16_t, 3> values = {1, 2, 0xbeef};
};

// What the kernel `sizes` makes of 200, kWide, 60000, 1.5F, AlignedLongs, -3, ThreeShorts and 0.1.
std::vector<uint64_t> Widened() {
  return {200,    kWide,        60000,  std::bit_cast<uint64_t>(1.5),
          ~kWide, ~uint64_t{2}, 0xbeef, std::bit_cast<uint64_t>(0.1)};
}

TEST_F(NativeArguments, OfEverySizeAndAlignmentArriveFromACStruct) {
  LaunchPlan launch = OneWorkgroup(1);
  launch.parameters = Parameters::of(uint8_t{200}, kWide, uint16_t{60000}, 1.5F, AlignedLongs(),
                                     int8_t{-3}, ThreeShorts(), 0.1);
  std::vector<uint64_t> out(8);
  dispatch_into(BuildPtx("arguments", "sizes"), launch, {}, {out});
  EXPECT_EQ(out, Widened());
}

TEST_F(NativeArguments, AStructMayFillFourKibibytes) {
  const Words table = RandomWords(1022);
  const Buffer out = Upload(Words(1022));
  Launch(BuildPtx("arguments", "largest"), OneWorkgroup(1022), {out, Bytes(table)});
  EXPECT_TRUE(Same(Download(out), table));
}

TEST_F(NativeArguments, AnAddressInsideAStructReachesItsBuffer) {
  const Pipeline add_through = BuildPtx("arguments", "add_through");
  for (const Memory memory : MemoryKinds()) {
    const Buffer words = Upload(Words{1, 2, 3, 4}, memory);
    const std::vector<uint64_t> view = {10, words.address() + 4};
    Launch(add_through, OneWorkgroup(2), {Bytes(view)});
    EXPECT_EQ(Download(words), (Words{1, 12, 13, 4}));
  }
}

TEST_F(NativeArguments, APointerIsTheStartOfItsRange) {
  const Buffer words = Upload(Words{1, 2, 3, 4, 5, 6});
  Launch(BuildPtx("arguments", "affine"), OneWorkgroup(32),
         {words.range(4, 8), 2, words.range(12, 8), 10, 7});
  EXPECT_EQ(Download(words), (Words{1, 2, 3, 27, 37, 6}));
}

TEST_F(NativeArguments, AnEmptyBindingIsANullPointer) {
  const Pipeline optional = BuildPtx("arguments", "optional");
  const Buffer out = Upload(Words{0});
  Launch(optional, OneWorkgroup(1), {nullptr, out});
  EXPECT_EQ(Download(out), Words{77});
  const LaunchPlan one = {.element_count = 1, .workgroup_size = {1}};
  EXPECT_EQ(OutputOf(optional, one, {Words{9}}), Words{9});
  EXPECT_EQ(OutputOf(optional, one, {Words()}), Words{77});
}

TEST_F(NativePlans, PointersBecomeBindingsAndTheRestParameters) {
  const BindingPlan plan = BuildPtx("arguments", "affine").plan();
  ASSERT_EQ(plan.bindings.size(), 2U);
  EXPECT_EQ(plan.at("x").role, Role::kInput);
  EXPECT_EQ(plan.at("y").role, Role::kOutput);
  EXPECT_EQ(plan.at("y").binding, 2U);
  EXPECT_EQ(plan.parameter_bytes, 12U);
  EXPECT_EQ(plan.parameter("scale").position, 3U);
  EXPECT_EQ(plan.parameter("scale").offset, 4U);
}

TEST_F(NativePlans, AHostMayPassAPointerByValue) {
  BindingPlan plan = BuildPtx("arguments", "affine").plan();
  const Pipeline affine = BuildPtx("arguments", "affine", {.plan = plan.make_parameter("x")});
  const Buffer x = Upload(Words{1, 2});
  const Buffer y = Upload(Words(2));
  Launch(affine, OneWorkgroup(2), {x.address(), 2, y, 10, 7});
  EXPECT_EQ(Download(y), (Words{17, 27}));
}

TEST_F(NativePlans, AMismatchIsRefusedAndNamesTheParameter) {
  const BindingPlan right = BuildPtx("arguments", "affine").plan();
  std::vector<BindingPlan> wrong(4, right);
  wrong[0].make_binding("scale", Role::kInput);  // Too small for a pointer.
  wrong[1].parameters[1].count = 2;
  wrong[2].parameters[1].offset = 6;
  wrong[3].parameters.pop_back();
  wrong[3].parameter_bytes = 8;
  const std::vector<std::string> named = {"scale", "scale", "scale", "bias"};
  for (size_t i = 0; i < wrong.size(); ++i) {
    EXPECT_TRUE(Refused([&] { BuildPtx("arguments", "affine", {.plan = wrong[i]}); }, {named[i]}))
        << i;
  }
  BindingPlan past = right;
  past.bindings[1].binding = 5;
  EXPECT_TRUE(Refused([&] { BuildPtx("arguments", "affine", {.plan = past}); }, {"5"}));
}

TEST_F(NativePlans, ParametersOfTheWrongLengthAreRefused) {
  LaunchPlan launch = NativeAffineLaunch(1, 2, 3);
  launch.parameters.bytes.resize(8);
  EXPECT_TRUE(Refused([&] { dispatch(BuildPtx("arguments", "affine"), launch, {Words{1}}); }));
}

TEST_F(NativeConstants, EachValueIsFoldedAndCompiledOnce) {
  const Words x = RandomWords(100);
  LaunchPlan launch = NativeAffineLaunch(100, 0, 0);
  launch.parameters = Parameters::of(100, 9);
  for (const uint32_t scale : {3U, 0xfffffff1U, 3U, 0U, 0xfffffff1U}) {
    const Pipeline affine = BuildPtx("arguments", "affine", {.constants = {{"scale", scale}}});
    EXPECT_EQ(affine.plan().parameter_bytes, 8U);
    EXPECT_TRUE(Same(OutputOf(affine, launch, {x}), Affine(x, scale, 9)));
  }
  EXPECT_EQ(Compiles(), 3U);
  EXPECT_EQ(Counter("pipeline_cache_hits"), 2U);
}

TEST_F(NativeConstants, AScalarOfAnySizeFoldsByNameOrByPosition) {
  const std::vector<Setting> constants = {{0, 200},        {"wide", kWide},  {"narrow", 60000},
                                          {"single", 1.5}, {"negative", -3}, {8, 0.1}};
  const Buffer out = Upload(Words(16));
  Launch(BuildPtx("arguments", "sizes", {.constants = constants}), OneWorkgroup(1),
         {out, AlignedLongs(), ThreeShorts()});
  EXPECT_EQ(queue_.read<uint64_t>(out), Widened());
}

TEST_F(NativeConstants, OneThatIsMissingOrTooLargeIsRefused) {
  EXPECT_TRUE(Refused([&] { BuildPtx("arguments", "affine", {.constants = {{5, 1}}}); }, {"5"}));
  EXPECT_TRUE(
      Refused([&] { BuildPtx("arguments", "sizes", {.constants = {{"aligned", AlignedLongs()}}}); },
              {"aligned"}));
}

}  // namespace
}  // namespace davit::conformance
