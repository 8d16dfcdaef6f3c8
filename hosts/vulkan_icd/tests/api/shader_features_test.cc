// The offered extensions that only change shaders. Their kernels pass through the whole driver.

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// In a workgroup of 32, the last invocation finds `value` to be 7.
struct ShaderFeature {
  const char* extension;
  const char* glsl_extensions;
  const char* declarations;
  const char* value;
  const char* attributes = "";
};

constexpr ShaderFeature kShaderFeatures[] = {
    {"VK_KHR_zero_initialize_workgroup_memory", "GL_EXT_null_initializer",
     "shared uint zeros[32] = {};", "zeros[31 - i] + 7"},
    {"VK_KHR_workgroup_memory_explicit_layout", "GL_EXT_shared_memory_block",
     "shared A { uint words[32]; }; shared B { float floats[32]; };",
     "(words[i] = 0x40e00000, uint(floats[i]))"},
    {"VK_EXT_scalar_block_layout", "GL_EXT_scalar_block_layout",
     "layout(binding = 0, scalar) buffer Packed { uint first; uvec3 rest[]; };", "rest[1].y"},
    {"VK_KHR_shader_subgroup_uniform_control_flow", "GL_EXT_subgroup_uniform_control_flow", "",
     "subgroupAdd(i < 7 ? 1 : 0)", "[[subgroup_uniform_control_flow]]"},
    {"VK_KHR_shader_maximal_reconvergence", "GL_EXT_maximal_reconvergence", "",
     "subgroupAdd(i < 7 ? 1 : 0)", "[[maximally_reconverges]]"},
    {"VK_KHR_shader_subgroup_rotate", "GL_KHR_shader_subgroup_rotate", "", "subgroupRotate(i, 8)"},
    {"VK_KHR_shader_quad_control", "GL_KHR_shader_subgroup_vote GL_EXT_shader_quad_control", "",
     "subgroupQuadAny(i == 28) ? 7 : 0"},
    {"VK_KHR_shader_expect_assume", "GL_EXT_expect_assume", "", "expectEXT(i - 24, 0u)"},
    {"VK_EXT_shader_subgroup_ballot", "GL_ARB_shader_ballot", "", "readInvocationARB(i, 7)"},
    {"VK_EXT_shader_subgroup_vote", "GL_ARB_shader_group_vote", "",
     "anyInvocationARB(i == 3) ? 7 : 0"},
    {"VK_NV_shader_sm_builtins", "GL_NV_shader_sm_builtins", "",
     "gl_SMIDNV < gl_SMCountNV && gl_WarpIDNV < gl_WarpsPerSMNV ? 7 : 0"},
};

std::string SourceOf(const ShaderFeature& feature) {
  std::istringstream names(std::string("GL_KHR_shader_subgroup_arithmetic ") +
                           feature.glsl_extensions);
  std::string source;
  for (std::string name; names >> name;) source += "#extension " + name + " : require\n";
  return source + "layout(local_size_x = 32) in;\nlayout(binding = 0) buffer Y { uint y[]; };\n" +
         feature.declarations + "\nvoid main() " + feature.attributes +
         " {\nuint i = gl_LocalInvocationID.x;\nuint value = " + feature.value +
         ";\nif (i == 31) y[0] = value;\n}\n";
}

// The fixture's device enables none of these, which only a layer would mind.
class DavitShaderFeatures : public Vulkan {
 protected:
  DavitShaderFeatures() : Vulkan({.validated = false}) {}
};

TEST_F(DavitShaderFeatures, EachThatIsOfferedWorks) {
  const auto offered =
      List<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, physical, nullptr);
  int tried = 0;
  for (const ShaderFeature& feature : kShaderFeatures) {
    SCOPED_TRACE(feature.extension);
    const auto matches = [&](const VkExtensionProperties& each) {
      return std::string_view(each.extensionName) == feature.extension;
    };
    if (std::ranges::none_of(offered, matches)) continue;
    const Buffer buffer = HostBuffer({0, 0, 0, 0, 0, 7, 0, 0});
    const Kernel kernel = MakeKernel(SourceOf(feature), 1);
    VkDescriptorSet set = SetOf(kernel, {buffer.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set); });
    EXPECT_EQ(buffer.words[0], 7U);
    ++tried;
  }
  EXPECT_GE(tried, 7);
}

}  // namespace
}  // namespace davit::icd::tests
