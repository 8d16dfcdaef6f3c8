#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

using Fences = VulkanWithDigits;

TEST_F(Fences, AFenceKeepsItsStateUntilItIsReset) {
  VkFence fence = Fence(VK_FENCE_CREATE_SIGNALED_BIT);
  EXPECT_EQ(Wait(fence, 0), VK_SUCCESS);
  for (const uint32_t digit : {1, 2}) {
    EXPECT_EQ(vkGetFenceStatus(device, fence), VK_SUCCESS);
    Check(vkResetFences(device, 1, &fence));
    EXPECT_EQ(vkGetFenceStatus(device, fence), VK_NOT_READY);
    Submit({.commands = {Appending(digit)}, .fence = fence});
    EXPECT_EQ(Wait(fence, UINT64_MAX), VK_SUCCESS);
    EXPECT_EQ(digits() % 10, digit);
  }
}

TEST_F(Fences, PollingAloneSeesWorkEnd) {
  VkFence fence = Fence();
  Submit({.commands = {Appending(1)}, .fence = fence});
  VkResult status = VK_NOT_READY;
  while (status == VK_NOT_READY) status = vkGetFenceStatus(device, fence);
  EXPECT_EQ(status, VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Fences, AFenceWithNoWorkCoversAllEarlierWork) {
  VkFence fence = Fence();
  Submit({.commands = {Appending(1)}});
  Check(vkQueueSubmit(queue, 0, nullptr, fence));
  EXPECT_EQ(Wait(fence), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Fences, AWaitIsForAnyOrForAllAndMayRunOut) {
  const std::array fences = {Fence(), Fence()};
  const auto wait = [&](VkBool32 all, uint64_t timeout) {
    return vkWaitForFences(device, 2, fences.data(), all, timeout);
  };
  EXPECT_EQ(wait(VK_FALSE, 0), VK_TIMEOUT);
  EXPECT_EQ(wait(VK_FALSE, kMoment), VK_TIMEOUT);
  Submit({.commands = {Appending(1)}, .fence = fences[1]});
  EXPECT_EQ(wait(VK_FALSE, kPatience), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
  EXPECT_EQ(wait(VK_TRUE, kMoment), VK_TIMEOUT);
  Submit({.fence = fences[0]});
  EXPECT_EQ(wait(VK_TRUE, kPatience), VK_SUCCESS);
}

}  // namespace
}  // namespace davit::icd::tests
