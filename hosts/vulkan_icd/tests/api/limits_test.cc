#include <array>
#include <string>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// Tries the limits at the values that the device states.
class DavitLimits : public Vulkan {
 protected:
  DavitLimits() : Vulkan({.validated = false}) {}

  const VkPhysicalDeviceLimits& limits() const { return properties.limits; }

  static std::string Define(const std::string& name, uint32_t value) {
    return "#define " + name + " " + std::to_string(value) + "u\n";
  }

  // Gives the first word of binding 0.
  uint32_t ResultOf(const std::string& glsl, const std::array<uint32_t, 3>& grid = {1, 1, 1}) {
    const Kernel kernel = MakeKernel(glsl, 1);
    const Buffer y = HostBuffer({0});
    VkDescriptorSet set = SetOf(kernel, {y.Range()});
    Execute([&](VkCommandBuffer commands) {
      Dispatch(commands, kernel, set, {}, 0);
      vkCmdDispatch(commands, grid[0], grid[1], grid[2]);
    });
    return y.words[0];
  }

  // Pushes the most buffers, of which number i holds i + 1, and gives what the first then holds.
  uint32_t ResultOn(const std::string& glsl, const Words& constants) {
    const uint32_t count = limits().maxPerStageResources;
    VkDescriptorSetLayout set_layout =
        SetLayout({{0, kStorage, count}}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                       limits().maxPushConstantsSize};
    VkPipelineLayout layout = Create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = 1,
                                      .pSetLayouts = &set_layout,
                                      .pushConstantRangeCount = 1,
                                      .pPushConstantRanges = &range});
    const Kernel kernel = {set_layout, layout, Pipeline(Module(CompileGlsl(glsl)), layout)};
    const Buffer all = HostBuffer(Words(size_t{count} * kStepWords));
    Ranges ranges;
    for (uint32_t index = 0; index < count; ++index) {
      all.words[size_t{index} * kStepWords] = index + 1;
      ranges.push_back(all.Range(VkDeviceSize{index} * kStep, kStep));
    }
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .descriptorCount = count,
                                        .descriptorType = kStorage,
                                        .pBufferInfo = ranges.data()};
    Execute([&](VkCommandBuffer commands) {
      DAVIT_EXTENSION_COMMAND(vkCmdPushDescriptorSetKHR)(commands, kCompute, layout, 0, 1, &write);
      Dispatch(commands, kernel, VK_NULL_HANDLE, constants);
    });
    return all.words[0];
  }
};

TEST_F(DavitLimits, AKernelTakesTheMostBuffersAndPushConstantsAtOnce) {
  const uint32_t count = limits().maxPerStageResources;
  Words constants(limits().maxPushConstantsSize / 4);
  constants.front() = count - 1;
  constants.back() = 1000;
  EXPECT_EQ(ResultOn(Define("BUFFERS", count) + Define("WORDS", constants.size()) + R"(
              layout(binding = 0) buffer X { uint x[]; } all_of[BUFFERS];
              layout(push_constant) uniform Parameters { uint words[WORDS]; };
              void main() { all_of[0].x[0] = all_of[words[0]].x[0] + words[WORDS - 1]; })",
                     constants),
            1000 + count);
}

TEST_F(DavitLimits, VariablesThatShareDescriptorsCountOnce) {
  const uint32_t count = limits().maxPerStageResources;
  EXPECT_EQ(ResultOn(R"(
              #extension GL_EXT_nonuniform_qualifier : require
              layout(binding = 0) buffer X { uint x[]; } words[];
              layout(binding = 0) buffer Y { uvec4 y[]; } vectors[];
              layout(push_constant) uniform Parameters { uint last; };
              void main() { words[last - last].x[0] = vectors[last].y[0].x; })",
                     {count - 1}),
            count);
}

TEST_F(DavitLimits, TheLastSetMayBeBound) {
  const uint32_t last = limits().maxBoundDescriptorSets - 1;
  std::vector<VkDescriptorSetLayout> sets(last, SetLayout({}));
  sets.push_back(SetLayout({{60000}}));
  VkShaderModule shader = Module(CompileGlsl(Define("LAST", last) + R"(
    layout(set = LAST, binding = 60000) buffer Y { uint y; };
    void main() { y = 7; })"));
  VkPipelineLayout layout = PipelineLayout(sets);
  const Kernel kernel = {sets.back(), layout, Pipeline(shader, layout)};
  const Buffer y = HostBuffer({0});
  VkDescriptorSet set = Set(sets.back());
  Write(set, 60000, {y.Range()});
  Execute([&](VkCommandBuffer commands) {
    vkCmdBindDescriptorSets(commands, kCompute, kernel.layout, last, 1, &set, 0, nullptr);
    Dispatch(commands, kernel, VK_NULL_HANDLE);
  });
  EXPECT_EQ(y.Read(), Words({7}));
}

TEST_F(DavitLimits, TheLargestWorkgroupsHaveAllTheSharedMemory) {
  for (const uint32_t axis : {0, 1, 2}) {
    const uint32_t size = limits().maxComputeWorkGroupSize[axis];
    const uint32_t rest = limits().maxComputeWorkGroupInvocations / size;
    const uint32_t words = limits().maxComputeSharedMemorySize / 4;
    EXPECT_EQ(ResultOf(Define("WORDS", words) + Define("COUNT", size * rest) +
                       "layout(local_size_" + "xyz"[axis] + " = " + std::to_string(size) +
                       ", local_size_" + "yzx"[axis] + " = " + std::to_string(rest) + R"() in;
                layout(binding = 0) buffer Y { uint y; };
                shared uint tile[WORDS];
                void main() {
                  tile[WORDS - 1 - gl_LocalInvocationIndex] = 1;
                  barrier();
                  atomicAdd(y, tile[WORDS - COUNT + gl_LocalInvocationIndex]);
                })"),
              size * rest);
  }
}

TEST_F(DavitLimits, AGridMayBeTallerAndDeeperThanCudas) {
  const std::string glsl = R"(
    layout(binding = 0) buffer Y { uint y; };
    void main() {
      if (gl_WorkGroupID + 1 == gl_NumWorkGroups) y = gl_WorkGroupID.y + gl_WorkGroupID.z;
    })";
  EXPECT_EQ(ResultOf(glsl, {1, 65537, 1}), 65536U);
  EXPECT_EQ(ResultOf(glsl, {1, 1, 65537}), 65536U);
}

}  // namespace
}  // namespace davit::icd::tests
