#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

class DavitLoss : public Vulkan {
 protected:
  // Robust access does not reach to device addresses.
  DavitLoss() : Vulkan({.validated = false, .robust = true}) {}

  void SetUp() override {
    Vulkan::SetUp();
    // On a GPU, it would end the context that the other tests share.
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) GTEST_SKIP() << "needs null";
    const Kernel store = MakeKernel(kStoreAtAddress, 0U);
    faulty = Record([&](VkCommandBuffer commands) {
      Dispatch(commands, store, VK_NULL_HANDLE, AddressAndValue(64, 1));
    });
  }

  // Submits the fault, and behind it, work that waits for the host for ever.
  VkFence FenceBehindTheFault() {
    VkSemaphore gate = Timeline();
    VkFence fence = Fence();
    Submit({.waits = {{gate, 1}}, .commands = {faulty}});
    Submit({.waits = {{gate, 2}}, .fence = fence});
    Signal({gate, 1});
    return fence;
  }

  VkCommandBuffer faulty = VK_NULL_HANDLE;
};

TEST_F(DavitLoss, ABadAddressLosesTheDeviceForGoodAndSaysWhy) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(TryExecute(faulty), VK_ERROR_DEVICE_LOST);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("address"));
  EXPECT_EQ(TryExecute(Record([](VkCommandBuffer) {})), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkQueueWaitIdle(queue), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
}

TEST_F(DavitLoss, NoWaitOutlastsIt) {
  EXPECT_EQ(Wait(FenceBehindTheFault()), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(Wait({{Timeline(), 1}}), VK_ERROR_DEVICE_LOST);
}

TEST_F(DavitLoss, NoPollingOutlastsIt) {
  VkFence fence = FenceBehindTheFault();
  VkResult status = VK_NOT_READY;
  while (status == VK_NOT_READY) status = vkGetFenceStatus(device, fence);
  EXPECT_EQ(status, VK_ERROR_DEVICE_LOST);
}

TEST_F(DavitLoss, ANewDeviceWorksAfterIt) {
  ASSERT_EQ(TryExecute(faulty), VK_ERROR_DEVICE_LOST);
  TearDown();
  SetUp();
  const Buffer y = HostBuffer({0});
  Execute([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, y.handle, 0, 4, 7); });
  EXPECT_EQ(y.Read(), Words({7}));
}

}  // namespace
}  // namespace davit::icd::tests
