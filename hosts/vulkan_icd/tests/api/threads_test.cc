#include <array>
#include <chrono>
#include <future>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

class Threads : public VulkanWithDigits {
 protected:
  // The layer's locks would hide the driver's races, and it forbids a wait beside a submission.
  Threads() : VulkanWithDigits({.validated = false}) {}

  // Starts a wait, and sees that it does not end by itself.
  static std::future<VkResult> Blocked(std::function<VkResult()> wait) {
    std::future<VkResult> result = std::async(std::launch::async, std::move(wait));
    EXPECT_EQ(result.wait_for(std::chrono::milliseconds(10)), std::future_status::timeout);
    return result;
  }

  static void OnFourThreads(const std::function<void(uint32_t thread)>& body) {
    std::array<std::future<void>, 4> ends;
    for (uint32_t thread = 0; thread < ends.size(); ++thread) {
      ends[thread] = std::async(std::launch::async, body, thread);
    }
    for (std::future<void>& end : ends) end.get();
  }
};

TEST_F(Threads, AFenceMayBeAwaitedBeforeItIsSubmitted) {
  const std::array fences = {Fence(), Fence()};
  auto one = Blocked([&] { return Wait(fences[1]); });
  auto any =
      Blocked([&] { return vkWaitForFences(device, 2, fences.data(), VK_FALSE, kPatience); });
  Submit({.commands = {Appending(1)}, .fence = fences[1]});
  EXPECT_EQ(one.get(), VK_SUCCESS);
  EXPECT_EQ(any.get(), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Threads, AValueMayBeAwaitedBeforeAnythingIsToSignalIt) {
  VkSemaphore timeline = Timeline();
  auto by_host = Blocked([&] { return Wait({{timeline, 1}}); });
  auto by_device = Blocked([&] { return Wait({{timeline, 2}}); });
  Signal({timeline, 1});
  EXPECT_EQ(by_host.get(), VK_SUCCESS);
  Submit({.commands = {Appending(1)}, .signals = {{timeline, 2}}});
  EXPECT_EQ(by_device.get(), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Threads, AQueueIsNotIdleWhileItsWorkWaitsForTheHost) {
  VkSemaphore gate = Timeline();
  Submit({.waits = {{gate, 1}}, .commands = {Appending(1)}});
  auto idle = Blocked([&] { return vkQueueWaitIdle(queue); });
  Signal({gate, 1});
  EXPECT_EQ(idle.get(), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Threads, EachMayMakeRecordSubmitAndDestroyItsOwn) {
  VkShaderModule shader = Module(CompileGlsl(kAppendDigit));
  VkDescriptorSetLayout set_layout = SetLayout({{0}, {1}});
  VkPipelineLayout layout = PipelineLayout({set_layout});
  const Buffer x = HostBuffer({1});
  OnFourThreads([&](uint32_t thread) {
    VkCommandBuffer reused = CommandBuffer();
    for (int round = 0; round < 4; ++round) {
      const Kernel kernel = {set_layout, layout, Pipeline(shader, layout)};
      const Buffer y = HostBuffer({0});
      VkDescriptorSet set = SetOf(kernel, {x.Range(), y.Range()});
      for (int repeat = 0; repeat < 3; ++repeat) {
        RecordInto(reused, [&](VkCommandBuffer commands) {
          Dispatch(commands, kernel, set, {thread});
          Dispatch(commands, kernel, set, {thread});
        });
        Execute(reused);
      }
      EXPECT_EQ(y.Read(), Words({(thread + 1) * 111111}));
      Destroy(y);
      Destroy(kernel.pipeline);
    }
  });
}

TEST_F(Threads, TheyMayTakeTurnsWithTheDeviceOnOneTimeline) {
  VkSemaphore timeline = Timeline();
  for (uint64_t turn = 0; turn < 8; ++turn) {
    Submit({.waits = {{timeline, 2 * turn + 1}},
            .commands = {Appending(turn + 1)},
            .signals = {{timeline, 2 * turn + 2}}});
  }
  OnFourThreads([&](uint32_t thread) {
    for (uint64_t turn = thread; turn < 8; turn += 4) {
      Check(Wait({{timeline, 2 * turn}}));
      EXPECT_EQ(digits() % 10, turn);
      Signal({timeline, 2 * turn + 1});
    }
  });
  Check(Wait({{timeline, 16}}));
  EXPECT_EQ(digits(), 12345678U);
}

}  // namespace
}  // namespace davit::icd::tests
