#include "backends/vulkan/reconvergence.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "spirv-tools/libspirv.hpp"

namespace davit::vulkan {
namespace {

constexpr const char* kAsksUniform = R"(
    OpExtension "SPV_KHR_subgroup_uniform_control_flow"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main SubgroupUniformControlFlowKHR)";

// Old assemblers lack the name of the mode.
constexpr const char* kAsksMaximal = R"(
    OpExtension "SPV_KHR_maximal_reconvergence"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main !6023)";

// Two paths meet at block 90, and only then go on to their merge.
constexpr const char* kMeetsEarly = R"(
    OpSelectionMerge %merge None
    OpBranchConditional %true %left %right
    %left = OpLabel
    OpBranch %90
    %right = OpLabel
    OpBranch %90
    %90 = OpLabel
    OpBranch %merge
    %merge = OpLabel)";

std::vector<uint32_t> KernelWith(const std::string& head, const std::string& body = "") {
  const std::string text = "OpCapability Shader OpCapability Int64" + head + R"(
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %ulong = OpTypeInt 64 0
      %true = OpConstantTrue %bool
      %narrow = OpConstant %uint 0
      %wide = OpConstant %ulong 0
      %main = OpFunction %void None %signature
      %start = OpLabel
      )" + body + "\nOpReturn\nOpFunctionEnd";
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_VULKAN_1_1)
                  .Assemble(text, &words, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS))
      << text;
  return words;
}

TEST(MaximalReconvergence, ReplacesTheExtensionAndTheModeAndNothingElse) {
  EXPECT_EQ(WithMaximalReconvergence(KernelWith(kAsksUniform)), KernelWith(kAsksMaximal));
  EXPECT_EQ(WithMaximalReconvergence(KernelWith(kAsksMaximal)), std::nullopt);
  EXPECT_EQ(WithMaximalReconvergence({}), std::nullopt);
}

TEST(MaximalReconvergence, EachEntryPointThatAsksTakesTheModeOnce) {
  const auto with_modes = [](const std::string& extension, const std::string& modes) {
    return KernelWith(" OpExtension \"" + extension + R"("
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpEntryPoint GLCompute %other "other"
        OpEntryPoint GLCompute %plain "plain")" +
                      modes);
  };
  const std::string both = " OpExecutionMode %main !4421 OpExecutionMode %main !6023";
  EXPECT_EQ(WithMaximalReconvergence(with_modes("SPV_KHR_subgroup_uniform_control_flow",
                                                both + " OpExecutionMode %other !4421")),
            with_modes("SPV_KHR_maximal_reconvergence",
                       " OpExecutionMode %main !6023 OpExecutionMode %other !6023"));
}

TEST(MaximalReconvergence, PathsMayMeetAtAHeaderAMergeAContinueTargetOrACase) {
  for (const std::string selector : {"%narrow", "%wide"}) {
    const std::string body = R"(
        OpBranch %header
        %header = OpLabel
        OpLoopMerge %exit %continue None
        OpBranchConditional %true %choice %exit
        %choice = OpLabel
        OpSelectionMerge %merge None
        OpSwitch )" + selector +
                             R"( %merge 1 %first 2 %second
        %first = OpLabel
        OpBranchConditional %true %second %more
        %more = OpLabel
        OpBranch %second
        %second = OpLabel
        OpBranchConditional %true %continue %merge
        %merge = OpLabel
        OpBranch %continue
        %continue = OpLabel
        OpBranchConditional %true %header %exit
        %exit = OpLabel)";
    EXPECT_EQ(WithMaximalReconvergence(KernelWith(kAsksUniform, body)),
              KernelWith(kAsksMaximal, body));
  }
}

TEST(MaximalReconvergence, PathsMayMeetNowhereElse) {
  EXPECT_EQ(WithMaximalReconvergence(KernelWith(kAsksUniform, kMeetsEarly)), std::nullopt);
  EXPECT_EQ(WithMaximalReconvergence(KernelWith(kAsksUniform, R"(
      OpSelectionMerge %merge None
      OpBranchConditional %true %merge %merge
      %merge = OpLabel)")),
            std::nullopt);
}

TEST(MaximalReconvergence, TheValueOfACaseIsNotALabel) {
  for (const std::string selector : {"%narrow", "%wide"}) {
    const std::string choice =
        "\nOpSelectionMerge %end None OpSwitch " + selector + " %end 90 %end\n%end = OpLabel";
    EXPECT_EQ(WithMaximalReconvergence(KernelWith(kAsksUniform, kMeetsEarly + choice)),
              std::nullopt);
  }
}

}  // namespace
}  // namespace davit::vulkan
