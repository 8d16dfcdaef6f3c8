#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

using CommandBuffers = VulkanWithDigits;

TEST_F(CommandBuffers, BatchesAndTheirCommandBuffersRunInOrder) {
  const std::array buffers = {Appending(1), Record([](VkCommandBuffer) {}), Appending(2),
                              Appending(3)};
  const auto type = VK_STRUCTURE_TYPE_SUBMIT_INFO;
  const auto batches = std::to_array<VkSubmitInfo>(
      {{.sType = type, .commandBufferCount = 3, .pCommandBuffers = buffers.data()},
       {.sType = type},
       {.sType = type, .commandBufferCount = 1, .pCommandBuffers = &buffers[3]}});
  Check(vkQueueSubmit(queue, 3, batches.data(), VK_NULL_HANDLE));
  Check(vkQueueWaitIdle(queue));
  EXPECT_EQ(digits(), 123U);
}

TEST_F(CommandBuffers, SecondariesRunInTheirPlaces) {
  std::array<VkCommandBuffer, 2> secondaries;
  for (const uint32_t index : {0, 1}) {
    secondaries[index] = CommandBuffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    RecordInto(
        secondaries[index], [&](VkCommandBuffer commands) { Append(commands, index + 2); },
        VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  }
  Execute([&](VkCommandBuffer commands) {
    Append(commands, 1);
    vkCmdExecuteCommands(commands, 2, secondaries.data());
    Append(commands, 4);
    vkCmdExecuteCommands(commands, 1, secondaries.data());
  });
  EXPECT_EQ(digits(), 12342U);
}

TEST_F(CommandBuffers, ASecondarysUpdateKeepsItsOwnData) {
  const Buffer y = HostBuffer(Words(3));
  const auto update = [&](VkCommandBuffer commands, uint32_t value) {
    vkCmdUpdateBuffer(commands, y.handle, VkDeviceSize{value - 1} * 4, 4, &value);
  };
  VkCommandBuffer secondary = CommandBuffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  RecordInto(secondary, [&](VkCommandBuffer commands) { update(commands, 2); });
  Execute([&](VkCommandBuffer commands) {
    update(commands, 1);
    vkCmdExecuteCommands(commands, 1, &secondary);
    update(commands, 3);
  });
  EXPECT_EQ(y.Read(), Words({1, 2, 3}));
}

TEST_F(CommandBuffers, EachKindOfResetForgetsTheCommands) {
  VkCommandPool pool = CommandPool();
  VkCommandBuffer reused = CommandBuffer(VK_COMMAND_BUFFER_LEVEL_PRIMARY, pool);
  const auto record = [&](uint32_t digit) {
    RecordInto(reused, [&](VkCommandBuffer commands) { Append(commands, digit); });
  };
  record(9);
  record(1);
  Execute(reused);
  Check(vkResetCommandBuffer(reused, VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT));
  record(2);
  Execute(reused);
  Check(vkResetCommandPool(device, pool, 0));
  vkTrimCommandPool(device, pool, 0);
  record(3);
  Execute(reused);
  const std::array<VkCommandBuffer, 2> freed = {VK_NULL_HANDLE, reused};
  vkFreeCommandBuffers(device, pool, 2, freed.data());
  EXPECT_EQ(digits(), 123U);
}

TEST_F(CommandBuffers, OneMayBePendingSeveralTimes) {
  VkCommandBuffer commands = Appending(1, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  for (int round = 0; round < 4; ++round) Submit({.commands = {commands, commands}});
  Check(vkDeviceWaitIdle(device));
  EXPECT_EQ(digits(), 11111111U);
}

}  // namespace
}  // namespace davit::icd::tests
