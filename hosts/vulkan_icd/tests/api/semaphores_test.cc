#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

class Semaphores : public VulkanWithDigits {
 protected:
  VkSemaphore Binary() {
    return Create(vkCreateSemaphore, vkDestroySemaphore,
                  {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
  }

  uint64_t ValueOf(VkSemaphore timeline) {
    uint64_t value = 0;
    Check(vkGetSemaphoreCounterValue(device, timeline, &value));
    return value;
  }
};

TEST_F(Semaphores, ABinaryOneMayBeSignalledAgainAfterItsWait) {
  VkSemaphore binary = Binary();
  for (const uint32_t digit : {1, 3}) {
    Submit({.commands = {Appending(digit)}, .signals = {{binary}}});
    Submit({.waits = {{binary}}, .commands = {Appending(digit + 1)}});
  }
  Check(vkQueueWaitIdle(queue));
  EXPECT_EQ(digits(), 1234U);
}

TEST_F(Semaphores, ATimelineCountsIn64BitsFromItsInitialValue) {
  constexpr uint64_t kHigh = uint64_t{1} << 40;
  VkSemaphore timeline = Timeline(kHigh);
  EXPECT_EQ(ValueOf(timeline), kHigh);
  EXPECT_EQ(Wait({{timeline, kHigh - 1}}, 0), VK_SUCCESS);
  EXPECT_EQ(Wait({{timeline, kHigh + 1}}, 0), VK_TIMEOUT);
  Signal({timeline, kHigh + 5});
  EXPECT_EQ(ValueOf(timeline), kHigh + 5);
}

TEST_F(Semaphores, TheHostWaitsForTheWorkThatReachesAValue) {
  VkSemaphore timeline = Timeline();
  Submit({.commands = {Appending(1)}, .signals = {{timeline, 10}}});
  Submit({.waits = {{timeline, 10}}, .commands = {Appending(2)}, .signals = {{timeline, 20}}});
  EXPECT_EQ(Wait({{timeline, 15}}), VK_SUCCESS);
  EXPECT_EQ(digits(), 12U);
  EXPECT_EQ(Wait({{timeline, 21}}, kMoment), VK_TIMEOUT);
}

TEST_F(Semaphores, PollingAloneSeesAValueRise) {
  VkSemaphore timeline = Timeline();
  Submit({.commands = {Appending(1)}, .signals = {{timeline, 3}}});
  uint64_t value = 0;
  while (value == 0) value = ValueOf(timeline);
  EXPECT_EQ(value, 3U);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Semaphores, WorkWaitsForAHostSignalAndSoDoesAllThatFollows) {
  VkSemaphore gate = Timeline();
  VkSemaphore done = Timeline();
  VkSemaphore binary = Binary();
  VkFence fence = Fence();
  Submit({.waits = {{gate, 2}}, .commands = {Appending(1)}, .signals = {{done, 1}}});
  Submit({.commands = {Appending(2)}, .fence = fence});
  Signal({gate, 1});
  EXPECT_EQ(Wait(fence, kMoment), VK_TIMEOUT);
  EXPECT_EQ(ValueOf(done), 0U);
  EXPECT_EQ(digits(), 0U);
  Signal({gate, 2});
  Submit({.signals = {{binary}}});
  Submit({.waits = {{binary}}, .commands = {Appending(3)}, .signals = {{done, 2}}});
  EXPECT_EQ(Wait({{done, 2}}), VK_SUCCESS);
  EXPECT_EQ(Wait(fence), VK_SUCCESS);
  EXPECT_EQ(digits(), 123U);
}

TEST_F(Semaphores, WorkWaitsForAllItsSemaphores) {
  const std::array gates = {Timeline(), Timeline()};
  VkFence fence = Fence();
  Submit({.waits = {{gates[0], 1}, {gates[1], 1}}, .commands = {Appending(1)}, .fence = fence});
  Signal({gates[0], 1});
  EXPECT_EQ(Wait(fence, kMoment), VK_TIMEOUT);
  Signal({gates[1], 1});
  EXPECT_EQ(Wait(fence), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

TEST_F(Semaphores, HeldWorkSeesWhatTheHostWroteBeforeItsSignal) {
  const Buffer source = HostBuffer({0});
  const Buffer target = HostBuffer({0});
  VkSemaphore timeline = Timeline();
  VkCommandBuffer copy = Record(
      [&](VkCommandBuffer commands) { Copy(commands, source.handle, target.handle, {0, 0, 4}); },
      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  for (const uint64_t turn : {1, 3, 5}) {
    Submit({.waits = {{timeline, turn}}, .commands = {copy}, .signals = {{timeline, turn + 1}}});
  }
  for (const uint32_t turn : {1, 3, 5}) {
    source.words[0] = turn;
    Signal({timeline, turn});
    Check(Wait({{timeline, turn + 1}}));
    EXPECT_EQ(target.Read(), Words({turn}));
  }
}

TEST_F(Semaphores, AHostWaitIsForAnyOrForAll) {
  const std::vector<Point> points = {{Timeline(), 1}, {Timeline(), 1}};
  EXPECT_EQ(Wait(points, kMoment, VK_SEMAPHORE_WAIT_ANY_BIT), VK_TIMEOUT);
  Submit({.commands = {Appending(1)}, .signals = {points[1]}});
  EXPECT_EQ(Wait(points, kPatience, VK_SEMAPHORE_WAIT_ANY_BIT), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
  EXPECT_EQ(Wait(points, kMoment), VK_TIMEOUT);
  Signal(points[0]);
  EXPECT_EQ(Wait(points), VK_SUCCESS);
}

TEST_F(Semaphores, TheSecondFormOfSubmissionWaitsAndSignalsToo) {
  VkSemaphore timeline = Timeline();
  const auto point = [&](uint64_t value) {
    return VkSemaphoreSubmitInfo{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                 .semaphore = timeline,
                                 .value = value,
                                 .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  };
  const std::array points = {point(1), point(2)};
  const VkCommandBufferSubmitInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                              .commandBuffer = Appending(1)};
  const VkSubmitInfo2 batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                               .waitSemaphoreInfoCount = 1,
                               .pWaitSemaphoreInfos = points.data(),
                               .commandBufferInfoCount = 1,
                               .pCommandBufferInfos = &commands,
                               .signalSemaphoreInfoCount = 1,
                               .pSignalSemaphoreInfos = &points[1]};
  Check(DAVIT_EXTENSION_COMMAND(vkQueueSubmit2KHR)(queue, 1, &batch, VK_NULL_HANDLE));
  EXPECT_EQ(Wait({{timeline, 2}}, kMoment), VK_TIMEOUT);
  Signal({timeline, 1});
  EXPECT_EQ(Wait({{timeline, 2}}), VK_SUCCESS);
  EXPECT_EQ(digits(), 1U);
}

}  // namespace
}  // namespace davit::icd::tests
