#include "backends/vulkan/older_spirv.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "spirv-tools/libspirv.hpp"

namespace davit::vulkan {
namespace {

std::vector<uint32_t> ModuleFor(spv_target_env version, const std::string& head) {
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(version).Assemble(
      "OpCapability Shader " + head + " OpMemoryModel Logical GLSL450", &words));
  return words;
}

TEST(OlderSpirv, DeclaresJustTheExtensionsThatBecamePartOfTheLanguage) {
  const std::string dot_product = "OpCapability DotProduct OpCapability DotProductInputAll ";
  const std::string debug_info = R"( %1 = OpExtInstImport "NonSemantic.Shader.DebugInfo.100")";
  EXPECT_EQ(AsSpirv15(ModuleFor(SPV_ENV_UNIVERSAL_1_6, "")), ModuleFor(SPV_ENV_UNIVERSAL_1_5, ""));
  EXPECT_EQ(AsSpirv15(ModuleFor(SPV_ENV_UNIVERSAL_1_6, dot_product + debug_info)),
            ModuleFor(SPV_ENV_UNIVERSAL_1_5, dot_product + R"(
                OpExtension "SPV_KHR_integer_dot_product"
                OpExtension "SPV_KHR_non_semantic_info")" +
                                                 debug_info));
}

TEST(OlderSpirv, LeavesOtherVersionsAlone) {
  EXPECT_EQ(AsSpirv15(ModuleFor(SPV_ENV_UNIVERSAL_1_5, "")), std::nullopt);
  EXPECT_EQ(AsSpirv15({}), std::nullopt);
}

}  // namespace
}  // namespace davit::vulkan
