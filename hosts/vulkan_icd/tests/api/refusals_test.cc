#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

using testing::HasSubstr;

class DavitRefusals : public Vulkan {
 protected:
  DavitRefusals() : Vulkan({.validated = false}) {}

  // What the driver says, as the call fails.
  static std::string Refusal(const std::function<VkResult()>& call) {
    testing::internal::CaptureStderr();
    const VkResult result = call();
    std::string said = testing::internal::GetCapturedStderr();
    EXPECT_LT(result, VK_SUCCESS) << said;
    return said;
  }

  // A module may be refused as it is made, or with its pipeline.
  std::string RefusalOf(const Words& spirv, VkDescriptorSetLayout set_layout,
                        const PipelineChoices& choices = {}) {
    return Refusal([&] {
      const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = spirv.size() * 4,
                                             .pCode = spirv.data()};
      VkShaderModule shader = VK_NULL_HANDLE;
      VkResult result = vkCreateShaderModule(device, &code, nullptr, &shader);
      if (result != VK_SUCCESS) return result;
      const VkComputePipelineCreateInfo info =
          PipelineInfo(Keep(shader, vkDestroyShaderModule), PipelineLayout({set_layout}), choices);
      auto pipeline = reinterpret_cast<VkPipeline>(shader);
      result = vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
      EXPECT_EQ(pipeline, VK_NULL_HANDLE);
      return result;
    });
  }

  VkDescriptorSetLayout BufferAndImage() {
    return SetLayout({{0}, {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}});
  }
};

TEST_F(DavitRefusals, AnImageMayExistAndBeBoundWhereNoShaderUsesIt) {
  VkImage image = Create(vkCreateImage, vkDestroyImage,
                         {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                          .imageType = VK_IMAGE_TYPE_2D,
                          .format = VK_FORMAT_R32_SFLOAT,
                          .extent = {1, 1, 1},
                          .mipLevels = 1,
                          .arrayLayers = 1,
                          .samples = VK_SAMPLE_COUNT_1_BIT,
                          .usage = VK_IMAGE_USAGE_STORAGE_BIT});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, image, &needs);
  ASSERT_NE(needs.memoryTypeBits & (1U << MemoryType(kOnDevice)), 0U);
  Check(vkBindImageMemory(device, image, Allocate(needs.size, MemoryType(kOnDevice)), 0));
  const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkDescriptorImageInfo view = {
      Create(vkCreateSampler, vkDestroySampler, {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO}),
      Create(vkCreateImageView, vkDestroyImageView,
             {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
              .image = image,
              .viewType = VK_IMAGE_VIEW_TYPE_2D,
              .format = VK_FORMAT_R32_SFLOAT,
              .subresourceRange = whole}),
      VK_IMAGE_LAYOUT_GENERAL};

  const Kernel kernel = MakeKernel(R"(
    layout(binding = 0) writeonly buffer Y { uint y; };
    layout(binding = 1, r32f) uniform image2D picture;
    void main() { y = 7; })",
                                   BufferAndImage());
  const Buffer y = HostBuffer({0});
  VkDescriptorSet set = SetOf(kernel, {y.Range()});
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = 1,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                      .pImageInfo = &view};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  Execute([&](VkCommandBuffer commands) {
    const VkImageMemoryBarrier transition = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                             .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                             .image = image,
                                             .subresourceRange = whole};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &transition);
    Dispatch(commands, kernel, set);
  });
  EXPECT_EQ(y.Read(), Words({7}));
}

TEST_F(DavitRefusals, APipelineThatUsesAnImage) {
  EXPECT_THAT(RefusalOf(CompileGlsl(R"(
                layout(binding = 0) writeonly buffer Y { float y; };
                layout(binding = 1, r32f) uniform image2D picture;
                void main() { y = imageLoad(picture, ivec2(0)).x; })"),
                        BufferAndImage()),
              testing::ContainsRegex("[Ii]mage"));
}

TEST_F(DavitRefusals, InvalidSpirv) {
  const Words valid = CompileGlsl(kAppendDigit);
  Words wrong_magic = valid;
  wrong_magic[0] = 0;
  Words low_bound = valid;
  low_bound[3] = 2;
  for (const Words& spirv : {wrong_magic, low_bound, Words(valid.begin(), valid.end() - 1),
                             Words(valid.begin(), valid.begin() + 3)}) {
    EXPECT_THAT(RefusalOf(spirv, SetLayout({{0}, {1}})), HasSubstr("SPIR-V"));
  }
}

TEST_F(DavitRefusals, AnEntryPointThatTheModuleLacks) {
  EXPECT_THAT(
      RefusalOf(CompileGlsl(kAppendDigit), SetLayout({{0}, {1}}), {.entry_point = "absent"}),
      HasSubstr("absent"));
}

TEST_F(DavitRefusals, ALayoutThatLacksOneOfTheShadersBindings) {
  EXPECT_THAT(RefusalOf(CompileGlsl(kAppendDigit), SetLayout({{0}})), HasSubstr("binding 1"));
}

TEST_F(DavitRefusals, OneBadPipelineLeavesTheOthersOfItsCall) {
  VkShaderModule shader = Module(CompileGlsl(kAppendDigit));
  VkPipelineLayout layout = PipelineLayout({SetLayout({{0}, {1}})});
  const std::array infos = {PipelineInfo(shader, layout, {.entry_point = "absent"}),
                            PipelineInfo(shader, layout)};
  std::array<VkPipeline, 2> pipelines = {};
  Refusal([&] {
    return vkCreateComputePipelines(device, VK_NULL_HANDLE, 2, infos.data(), nullptr,
                                    pipelines.data());
  });
  EXPECT_EQ(pipelines[0], VK_NULL_HANDLE);
  EXPECT_NE(Keep(pipelines[1], vkDestroyPipeline), VK_NULL_HANDLE);
}

TEST_F(DavitRefusals, GraphicsObjects) {
  EXPECT_THAT(Refusal([&] {
                const VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO};
                VkRenderPass pass = VK_NULL_HANDLE;
                return vkCreateRenderPass(device, &info, nullptr, &pass);
              }),
              HasSubstr("vkCreateRenderPass"));
  EXPECT_THAT(
      Refusal([&] {
        const VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO};
        VkPipeline pipeline = VK_NULL_HANDLE;
        return vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
      }),
      HasSubstr("vkCreateGraphicsPipelines"));
}

TEST_F(DavitRefusals, AGraphicsCommandFailsItsRecordingAndNoLaterOne) {
  VkCommandBuffer reused = CommandBuffer();
  EXPECT_THAT(Refusal([&] {
                const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
                Check(vkBeginCommandBuffer(reused, &info));
                vkCmdDraw(reused, 3, 1, 0, 0);
                return vkEndCommandBuffer(reused);
              }),
              HasSubstr("vkCmdDraw"));
  const Buffer y = HostBuffer({0});
  RecordInto(reused,
             [&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, y.handle, 0, 4, 7); });
  Execute(reused);
  EXPECT_EQ(y.Read(), Words({7}));
}

TEST_F(DavitRefusals, MoreMemoryThanAHeapHas) {
  for (uint32_t type = 0; type < memory_properties.memoryTypeCount; ++type) {
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = VkDeviceSize{1} << 50,
                                       .memoryTypeIndex = type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    EXPECT_EQ(vkAllocateMemory(device, &info, nullptr, &memory), VK_ERROR_OUT_OF_DEVICE_MEMORY);
  }
}

}  // namespace
}  // namespace davit::icd::tests
