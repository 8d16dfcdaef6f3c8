#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <spirv-tools/libspirv.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/text.h"
#include "compiler/passes/passes.h"
#include "compiler/spirv/reader.h"
#include "davit/abi_device.h"

namespace davit::spirv {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Newer enumerants are written as numbers, after a !, for the sake of older assemblers.
struct FloatSource {
  std::string modes;  // And decorations.
  std::string body = "%p = OpFMul %float %x %x\n %r = OpFAdd %float %p %x";
  std::string constants;
};

absl::StatusOr<Program> ReadFloats(const FloatSource& source) {
  const std::string text = absl::StrCat(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    )",
                                        source.modes, R"(
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %procedure = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %double = OpTypeFloat 64
    %no_flags = OpConstant %uint 0
    %contract = OpConstant %uint 0x10000
    %all_flags = OpConstant %uint 0x7000f
    %zero = OpConstant %uint 0
    %block = OpTypeStruct %float
    %block_pointer = OpTypePointer StorageBuffer %block
    %pointer = OpTypePointer StorageBuffer %float
    %buffer = OpVariable %block_pointer StorageBuffer
    )",
                                        source.constants, R"(
    %main = OpFunction %void None %procedure
    %entry = OpLabel
    %place = OpAccessChain %pointer %buffer %zero
    %x = OpLoad %float %place
    )",
                                        source.body, R"(
    OpStore %place %r
    OpReturn
    OpFunctionEnd)");
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_4).Assemble(text, &words)) << text;
  return Read({.size = sizeof(DavitKernel),
               .format = DAVIT_FORMAT_SPIRV,
               .code = {words.data(), words.size() * sizeof(uint32_t)}},
              /*fast_math=*/true);
}

std::string FusedText(const FloatSource& source) {
  absl::StatusOr<Program> program = ReadFloats(source);
  if (!program.ok()) return program.status().ToString();
  ir::FuseMultiplyAdd(program->module);
  ir::RemoveDeadCode(program->module);
  return ir::Print(program->module);
}

std::string FastMathDefault(const char* type, const char* flags) {
  return absl::StrCat("OpExecutionModeId %main !6028 ", type, " ", flags, "\n");
}

TEST(FloatControls, AModeHoldsForItsOwnWidthOnly) {
  EXPECT_THAT(FusedText({"OpExecutionMode %main RoundingModeRTZ 32"}), HasSubstr("= fma.rz "));
  EXPECT_THAT(FusedText({"OpExecutionMode %main RoundingModeRTZ 16"}), HasSubstr("= fma "));
  EXPECT_THAT(FusedText({"OpExecutionMode %main DenormFlushToZero 64"}), Not(HasSubstr("flush")));
}

TEST(FloatControls, FlushingStopsNeitherFusingNorFastMath) {
  EXPECT_THAT(FusedText({"OpExecutionMode %main DenormFlushToZero 32"}),
              testing::AllOf(HasSubstr("= fma "), HasSubstr("= flush "), HasSubstr("fast_math")));
}

TEST(FloatControls, ModesThatAskForExactResultsTurnFastMathOff) {
  for (const char* mode :
       {"DenormPreserve", "SignedZeroInfNanPreserve", "RoundingModeRTE", "RoundingModeRTZ"}) {
    EXPECT_THAT(FusedText({absl::StrCat("OpExecutionMode %main ", mode, " 32")}),
                testing::AllOf(HasSubstr("= fma"), Not(HasSubstr("fast_math"))));
  }
}

TEST(FloatControls, OnlyCuttingAndFlushingNeedTheCapability) {
  for (const std::string mode : {"DenormPreserve", "SignedZeroInfNanPreserve", "RoundingModeRTE",
                                 "RoundingModeRTZ", "DenormFlushToZero"}) {
    const auto program = ReadFloats({"OpExecutionMode %main " + mode + " 32"});
    ASSERT_TRUE(program.ok()) << program.status();
    EXPECT_EQ(testing::Value(program->interface.capabilities,
                             testing::Contains(DAVIT_CAP_FLOAT_CONTROLS)),
              mode == "RoundingModeRTZ" || mode == "DenormFlushToZero");
  }
}

TEST(FloatControls, ImpossibleModesAreRefused) {
  EXPECT_THAT(FusedText({"OpExecutionMode %main RoundingModeRTZ 8"}),
              HasSubstr("use 16, 32 or 64"));
  EXPECT_THAT(FusedText({"OpExecutionMode %main DenormPreserve 32\n"
                         "OpExecutionMode %main DenormFlushToZero 32"}),
              HasSubstr("keep one"));
}

TEST(FloatControls, FastMathFlagsLimitFusingAndApproximating) {
  const auto expect = [](const std::string& modes, bool fuses, bool approximates) {
    const std::string text = FusedText({modes});
    EXPECT_THAT(text, HasSubstr(fuses ? "= fma " : "= fadd ")) << modes;
    EXPECT_EQ(testing::Value(text, HasSubstr("fast_math")), approximates) << modes;
  };
  expect(FastMathDefault("%float", "%all_flags"), true, true);
  expect(FastMathDefault("%float", "%contract"), true, false);
  expect(FastMathDefault("%float", "%no_flags"), false, false);
  expect(FastMathDefault("%double", "%all_flags"), false, false);
  expect("OpDecorate %p FPFastMathMode NotNaN", false, false);
  expect(FastMathDefault("%float", "%all_flags") + "OpDecorate %r FPFastMathMode None", false,
         false);
  expect(FastMathDefault("%float", "%no_flags") +
             "OpDecorate %p FPFastMathMode !0x10000\n OpDecorate %r FPFastMathMode !0x10000",
         true, false);
}

TEST(FloatControls, TheFmaInstructionAlwaysFuses) {
  EXPECT_THAT(FusedText({FastMathDefault("%float", "%no_flags"),
                         "%y = OpFNegate %float %x\n OpNoLine\n !0x0006114b %float %r %x %y %x"}),
              HasSubstr("= fma "));
}

TEST(FloatControls, ADecorationOverridesTheRoundingMode) {
  const auto tenth = [](const std::string& decoration) {
    return FusedText({"OpExecutionMode %main RoundingModeRTZ 32\n" + decoration,
                      "%r = OpFConvert %float %tenth", "%tenth = OpConstant %double -0.1"});
  };
  EXPECT_THAT(tenth(""), HasSubstr("(-0.099999994)"));
  EXPECT_THAT(tenth("OpDecorate %r FPRoundingMode RTE"), HasSubstr("(-0.100000001)"));
  EXPECT_THAT(tenth("OpDecorate %r FPRoundingMode RTZ"), HasSubstr("(-0.099999994)"));
  EXPECT_THAT(tenth("OpDecorate %r FPRoundingMode RTP"), HasSubstr("(-0.099999994)"));
  EXPECT_THAT(tenth("OpDecorate %r FPRoundingMode RTN"), HasSubstr("(-0.100000001)"));
}

TEST(FloatControls, SpecialisationObeysTheModes) {
  EXPECT_THAT(FusedText({"OpExecutionMode %main RoundingModeRTZ 32", "",
                         "%tenth = OpSpecConstant %double 0.1\n"
                         "%r = OpSpecConstantOp %float FConvert %tenth"}),
              HasSubstr("(0.099999994)"));
}

TEST(FloatControls, RoundingUpAndDownReachesTheEndsOfTheRange) {
  const auto half = [](ir::Op op, double value) {
    return ir::Evaluate(op, ir::Type::kF16, ir::Type::kF64, {ir::FloatBits(ir::Type::kF64, value)});
  };
  EXPECT_EQ(half(ir::Op::kFToFRu, 1e-300), 0x0001);
  EXPECT_EQ(half(ir::Op::kFToFRu, -1e-300), 0x8000);
  EXPECT_EQ(half(ir::Op::kFToFRu, 0x1.fffp-15), 0x0400);
  EXPECT_EQ(half(ir::Op::kFToFRu, 65504), 0x7bff);
  EXPECT_EQ(half(ir::Op::kFToFRu, 65505), 0x7c00);
  EXPECT_EQ(half(ir::Op::kFToFRd, 1e300), 0x7bff);
  EXPECT_EQ(half(ir::Op::kFToFRd, -65536), 0xfc00);
}

}  // namespace
}  // namespace davit::spirv
