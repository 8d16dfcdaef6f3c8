#include <algorithm>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

class Robustness : public Vulkan {
 protected:
  using Vulkan::Vulkan;

  // Runs 64 invocations, each of which reads and writes its own word, on bindings of four words.
  void ExpectBindingsToBeKeptTo(const PipelineChoices& choices) {
    const Kernel kernel = MakeKernel(kAppendDigit, 2, choices);
    Words input(kStepWords, 7);
    std::fill_n(input.begin(), 4, 0);
    const Buffer x = HostBuffer(input);
    const Buffer y = HostBuffer(Words(kStepWords));
    VkDescriptorSet writes_past = SetOf(kernel, {x.Range(), y.Range(0, 16)});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, writes_past, {1}, 64); });
    EXPECT_THAT(Words(y.words.begin() + 4, y.words.end()), testing::Each(0U));

    std::ranges::fill(y.words, 0);
    VkDescriptorSet reads_past = SetOf(kernel, {x.Range(0, 16), y.Range()});
    Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, reads_past, {1}, 64); });
    EXPECT_THAT(y.Read(), testing::Each(1U));
  }

  static VkPipelineRobustnessCreateInfoEXT Asking(VkPipelineRobustnessBufferBehaviorEXT behavior) {
    return {.sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
            .storageBuffers = behavior,
            .uniformBuffers = behavior};
  }
};

TEST_F(Robustness, APipelineMayAskForIt) {
  const auto asked = Asking(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT);
  ExpectBindingsToBeKeptTo({.chain = &asked});
}

class RobustDevices : public Robustness {
 protected:
  RobustDevices() : Robustness({.robust = true}) {}
};

TEST_F(RobustDevices, EveryPipelineKeepsToItsBindings) { ExpectBindingsToBeKeptTo({}); }

TEST_F(RobustDevices, APipelineMayAskForTheDevicesDefault) {
  const auto asked = Asking(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT);
  ExpectBindingsToBeKeptTo({.chain = &asked});
}

TEST_F(RobustDevices, APipelineThatDeclinesItStillWorksWithinItsBindings) {
  const auto asked = Asking(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT);
  const Kernel kernel = MakeKernel(kAppendDigit, 2, {.chain = &asked});
  const Buffer y = HostBuffer({1, 2});
  VkDescriptorSet set = SetOf(kernel, {HostBuffer({3, 4}).Range(), y.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, {0}, 2); });
  EXPECT_EQ(y.Read(), Words({13, 24}));
}

}  // namespace
}  // namespace davit::icd::tests
