#include <array>
#include <cstring>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

constexpr std::string_view kTwoEntryPoints = R"(
             OpCapability Shader
             OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %first "first"
             OpEntryPoint GLCompute %second "second"
             OpExecutionMode %first LocalSize 1 1 1
             OpExecutionMode %second LocalSize 1 1 1
             OpDecorate %block Block
             OpMemberDecorate %block 0 Offset 0
             OpDecorate %a DescriptorSet 0
             OpDecorate %a Binding 0
             OpDecorate %b DescriptorSet 0
             OpDecorate %b Binding 1
     %void = OpTypeVoid
 %function = OpTypeFunction %void
     %uint = OpTypeInt 32 0
    %block = OpTypeStruct %uint
 %to_block = OpTypePointer StorageBuffer %block
  %to_uint = OpTypePointer StorageBuffer %uint
     %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      %two = OpConstant %uint 2
        %a = OpVariable %to_block StorageBuffer
        %b = OpVariable %to_block StorageBuffer
    %first = OpFunction %void None %function
  %start_a = OpLabel
     %in_a = OpAccessChain %to_uint %a %zero
             OpStore %in_a %one
             OpReturn
             OpFunctionEnd
   %second = OpFunction %void None %function
  %start_b = OpLabel
     %in_b = OpAccessChain %to_uint %b %zero
             OpStore %in_b %two
             OpReturn
             OpFunctionEnd)";

using ComputePipelines = Vulkan;

TEST_F(ComputePipelines, EachEntryPointNeedsOnlyItsOwnBindingsAndNotItsModule) {
  VkShaderModule shader = Module(Assemble(kTwoEntryPoints));
  std::array<Kernel, 2> kernels;
  std::array<VkComputePipelineCreateInfo, 2> infos;
  for (const uint32_t index : {0, 1}) {
    kernels[index].set_layout = SetLayout({{index}});
    kernels[index].layout = PipelineLayout({kernels[index].set_layout});
    infos[index] = PipelineInfo(shader, kernels[index].layout,
                                {.entry_point = index == 0 ? "first" : "second"});
  }
  std::array<VkPipeline, 2> pipelines = {};
  Check(
      vkCreateComputePipelines(device, VK_NULL_HANDLE, 2, infos.data(), nullptr, pipelines.data()));
  Destroy(shader);
  for (const uint32_t index : {0, 1}) {
    kernels[index].pipeline = Keep(pipelines[index], vkDestroyPipeline);
    const Buffer y = HostBuffer({0});
    VkDescriptorSet set = Set(kernels[index].set_layout);
    Write(set, index, {y.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernels[index], set); });
    EXPECT_EQ(y.Read(), Words({index + 1}));
  }
}

class PipelineCaches : public Vulkan {
 protected:
  using Data = std::vector<uint8_t>;

  VkPipelineCache Cache(const Data& data = {}) {
    return Create(vkCreatePipelineCache, vkDestroyPipelineCache,
                  {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                   .initialDataSize = data.size(),
                   .pInitialData = data.data()});
  }

  Data DataOf(VkPipelineCache cache) {
    size_t bytes = 0;
    Check(vkGetPipelineCacheData(device, cache, &bytes, nullptr));
    Data data(bytes);
    Check(vkGetPipelineCacheData(device, cache, &bytes, data.data()));
    return data;
  }

  bool MakesAWorkingPipeline(VkPipelineCache cache) {
    const Kernel kernel = MakeKernel(kAppendDigit, 2, {.cache = cache});
    const Buffer y = HostBuffer({1});
    VkDescriptorSet set = SetOf(kernel, {HostBuffer({2}).Range(), y.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, {3}); });
    return y.words[0] == 15;
  }
};

TEST_F(PipelineCaches, DataStartsWithAHeaderThatNamesTheDevice) {
  const Data data = DataOf(Cache());
  VkPipelineCacheHeaderVersionOne header;
  ASSERT_GE(data.size(), sizeof(header));
  std::memcpy(&header, data.data(), sizeof(header));
  EXPECT_EQ(header.headerSize, sizeof(header));
  EXPECT_EQ(header.headerVersion, VK_PIPELINE_CACHE_HEADER_VERSION_ONE);
  EXPECT_EQ(header.vendorID, properties.vendorID);
  EXPECT_EQ(header.deviceID, properties.deviceID);
  EXPECT_THAT(header.pipelineCacheUUID, testing::ElementsAreArray(properties.pipelineCacheUUID));
}

TEST_F(PipelineCaches, RoomForLessThanAHeaderGetsNothing) {
  Data data(31, 0xee);
  size_t bytes = data.size();
  EXPECT_EQ(vkGetPipelineCacheData(device, Cache(), &bytes, data.data()), VK_INCOMPLETE);
  EXPECT_EQ(bytes, 0U);
  EXPECT_EQ(data, Data(31, 0xee));
}

TEST_F(PipelineCaches, SavedAndMergedCachesWork) {
  VkPipelineCache first = Cache();
  EXPECT_TRUE(MakesAWorkingPipeline(first));
  VkPipelineCache restored = Cache(DataOf(first));
  EXPECT_TRUE(MakesAWorkingPipeline(restored));
  Check(vkMergePipelineCaches(device, restored, 1, &first));
  Destroy(first);
  EXPECT_TRUE(MakesAWorkingPipeline(restored));
}

TEST_F(PipelineCaches, ForeignDataIsIgnored) {
  EXPECT_TRUE(MakesAWorkingPipeline(Cache(Data(100, 0xab))));
}

}  // namespace
}  // namespace davit::icd::tests
