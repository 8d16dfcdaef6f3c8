#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

constexpr VkPipelineStageFlags kAllCommands = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

class Events : public VulkanWithDigits {
 protected:
  using VulkanWithDigits::VulkanWithDigits;

  void SetUp() override {
    VulkanWithDigits::SetUp();
    event = Create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  }

  void WaitForEvent(VkCommandBuffer commands, VkPipelineStageFlags setter) {
    vkCmdWaitEvents(commands, 1, &event, setter, kAllCommands, 0, nullptr, 0, nullptr, 0, nullptr);
  }
  VkResult status() const { return vkGetEventStatus(device, event); }

  VkEvent event = VK_NULL_HANDLE;
};

TEST_F(Events, TheHostSetsAndResetsOne) {
  EXPECT_EQ(status(), VK_EVENT_RESET);
  Check(vkSetEvent(device, event));
  EXPECT_EQ(status(), VK_EVENT_SET);
  Check(vkResetEvent(device, event));
  EXPECT_EQ(status(), VK_EVENT_RESET);
}

TEST_F(Events, TheDeviceSetsAndResetsOneEachTimeItsCommandsRun) {
  VkCommandBuffer setting =
      Record([&](VkCommandBuffer commands) { vkCmdSetEvent(commands, event, kAllCommands); });
  VkCommandBuffer resetting =
      Record([&](VkCommandBuffer commands) { vkCmdResetEvent(commands, event, kAllCommands); });
  for (int round = 0; round < 4; ++round) {
    EXPECT_EQ(status(), VK_EVENT_RESET);
    Execute(setting);
    EXPECT_EQ(status(), VK_EVENT_SET);
    Execute(resetting);
  }
}

TEST_F(Events, PollingAloneSeesTheDeviceSetOneAfterItsWork) {
  Submit({.commands = {Record([&](VkCommandBuffer commands) {
            Append(commands, 1);
            vkCmdSetEvent(commands, event, kAllCommands);
          })}});
  VkResult seen = VK_EVENT_RESET;
  while (seen == VK_EVENT_RESET) seen = status();
  EXPECT_EQ(seen, VK_EVENT_SET);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Events, AWaitPassesOneThatAnEarlierCommandSet) {
  Execute([&](VkCommandBuffer commands) {
    Append(commands, 1);
    vkCmdSetEvent(commands, event, kAllCommands);
    WaitForEvent(commands, kAllCommands);
    Append(commands, 2);
    vkCmdResetEvent(commands, event, kAllCommands);
  });
  EXPECT_EQ(digits(), 12U);
  EXPECT_EQ(status(), VK_EVENT_RESET);
}

TEST_F(Events, AWaitPassesOneThatTheHostSetBeforeSubmitting) {
  VkCommandBuffer waiting = Record([&](VkCommandBuffer commands) {
    WaitForEvent(commands, VK_PIPELINE_STAGE_HOST_BIT);
    Append(commands, 1);
  });
  Check(vkSetEvent(device, event));
  Execute(waiting);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Events, TheSecondFormsOfTheCommandsWorkToo) {
  const VkMemoryBarrier2 barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                    .srcStageMask = kAllCommands,
                                    .dstStageMask = kAllCommands};
  const VkDependencyInfo dependency = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                       .memoryBarrierCount = 1,
                                       .pMemoryBarriers = &barrier};
  Execute([&](VkCommandBuffer commands) {
    DAVIT_EXTENSION_COMMAND(vkCmdSetEvent2KHR)(commands, event, &dependency);
    DAVIT_EXTENSION_COMMAND(vkCmdWaitEvents2KHR)(commands, 1, &event, &dependency);
  });
  EXPECT_EQ(status(), VK_EVENT_SET);
  Execute([&](VkCommandBuffer commands) {
    DAVIT_EXTENSION_COMMAND(vkCmdPipelineBarrier2KHR)(commands, &dependency);
    DAVIT_EXTENSION_COMMAND(vkCmdResetEvent2KHR)(commands, event, kAllCommands);
  });
  EXPECT_EQ(status(), VK_EVENT_RESET);
}

// Vulkan once allowed this, and programs still do it.
class LateEvents : public Events {
 protected:
  LateEvents() : Events({.validated = false}) {}
};

TEST_F(LateEvents, WorkStopsAtAWaitUntilTheHostSetsTheEvent) {
  VkEvent reached =
      Create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkFence fence = Fence();
  Submit({.commands = {Record([&](VkCommandBuffer commands) {
            Append(commands, 1);
            vkCmdSetEvent(commands, reached, kAllCommands);
            WaitForEvent(commands, VK_PIPELINE_STAGE_HOST_BIT);
            Append(commands, 2);
          })}});
  Submit({.commands = {Appending(3)}, .fence = fence});
  while (vkGetEventStatus(device, reached) == VK_EVENT_RESET) Wait(fence, 0);
  EXPECT_EQ(Wait(fence, kMoment), VK_TIMEOUT);
  EXPECT_EQ(digits(), 1U);
  Check(vkSetEvent(device, event));
  EXPECT_EQ(Wait(fence), VK_SUCCESS);
  EXPECT_EQ(digits(), 123U);
}

}  // namespace
}  // namespace davit::icd::tests
