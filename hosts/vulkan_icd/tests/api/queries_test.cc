#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

constexpr VkQueryResultFlags kWide = VK_QUERY_RESULT_64_BIT;
constexpr VkQueryResultFlags kWaiting = VK_QUERY_RESULT_WAIT_BIT;
constexpr VkQueryResultFlags kWithAvailability = VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;
constexpr uint32_t kUntouched = 0xeeeeeeee;

class Timestamps : public VulkanWithDigits {
 protected:
  void SetUp() override {
    VulkanWithDigits::SetUp();
    pool = Create(vkCreateQueryPool, vkDestroyQueryPool,
                  {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                   .queryType = VK_QUERY_TYPE_TIMESTAMP,
                   .queryCount = 3});
    vkResetQueryPool(device, pool, 0, 3);
  }

  void Stamp(VkCommandBuffer commands, uint32_t query) {
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
  }

  uint64_t TimeOf(uint32_t query) {
    uint64_t time = 0;
    Check(vkGetQueryPoolResults(device, pool, query, 1, 8, &time, 8, kWide | kWaiting));
    return time;
  }

  bool IsAvailable(uint32_t query) {
    std::array<uint64_t, 2> result = {0, kUntouched};
    const VkResult status = vkGetQueryPoolResults(device, pool, query, 1, 16, result.data(), 16,
                                                  kWide | kWithAvailability);
    EXPECT_EQ(status, result[1] != 0 ? VK_SUCCESS : VK_NOT_READY);
    return result[1] != 0;
  }

  VkQueryPool pool = VK_NULL_HANDLE;
};

TEST_F(Timestamps, TheQueueHasThem) {
  const auto families =
      List<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, physical);
  EXPECT_GE(families.at(0).timestampValidBits, 36U);
  EXPECT_GT(properties.limits.timestampPeriod, 0);
}

TEST_F(Timestamps, AWaitingReadGivesTimesInTheOrderOfTheCommands) {
  Submit({.commands = {Record([&](VkCommandBuffer commands) {
            Stamp(commands, 2);
            Append(commands, 1);
            Stamp(commands, 0);
            Append(commands, 2);
            const auto stamp = DAVIT_EXTENSION_COMMAND(vkCmdWriteTimestamp2KHR);
            stamp(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool, 1);
          })}});
  EXPECT_LE(TimeOf(2), TimeOf(0));
  EXPECT_LE(TimeOf(0), TimeOf(1));
  EXPECT_NE(TimeOf(1), 0U);
}

TEST_F(Timestamps, OneIsAvailableFromItsWriteToItsReset) {
  EXPECT_FALSE(IsAvailable(0));
  Execute([&](VkCommandBuffer commands) {
    for (const uint32_t query : {0, 1, 2}) Stamp(commands, query);
  });
  EXPECT_TRUE(IsAvailable(0));
  vkResetQueryPool(device, pool, 0, 1);
  Execute([&](VkCommandBuffer commands) { vkCmdResetQueryPool(commands, pool, 2, 1); });
  EXPECT_FALSE(IsAvailable(0));
  EXPECT_TRUE(IsAvailable(1));
  EXPECT_FALSE(IsAvailable(2));
}

// Lavapipe waits for its queue in every read.
using DavitTimestamps = Timestamps;

TEST_F(DavitTimestamps, OneInHeldWorkIsNotAvailable) {
  VkSemaphore gate = Timeline();
  Submit({.waits = {{gate, 1}},
          .commands = {Record([&](VkCommandBuffer commands) { Stamp(commands, 0); })}});
  EXPECT_FALSE(IsAvailable(0));
  Signal({gate, 1});
  EXPECT_NE(TimeOf(0), 0U);
}

TEST_F(Timestamps, ANarrowReadFollowsItsStrideAndSkipsWhatIsUnavailable) {
  Execute([&](VkCommandBuffer commands) { Stamp(commands, 1); });
  Words results(6, kUntouched);
  EXPECT_EQ(vkGetQueryPoolResults(device, pool, 0, 2, 24, results.data(), 12, kWithAvailability),
            VK_NOT_READY);
  // Vulkan lets a value that does not fit wrap or saturate.
  EXPECT_THAT(results, testing::ElementsAre(
                           kUntouched, 0U, kUntouched,
                           testing::AnyOf(static_cast<uint32_t>(TimeOf(1)), UINT32_MAX),
                           testing::AllOf(testing::Ne(0U), testing::Ne(kUntouched)), kUntouched));
}

TEST_F(Timestamps, ACopyGivesWhatAReadGives) {
  for (const VkQueryResultFlags flags : {kWide, kWide | kWithAvailability, kWithAvailability, 0U}) {
    const Buffer copied = HostBuffer(Words(14, kUntouched));
    Execute([&](VkCommandBuffer commands) {
      vkCmdResetQueryPool(commands, pool, 0, 3);
      Stamp(commands, 1);
      Stamp(commands, 2);
      vkCmdCopyQueryPoolResults(commands, pool, 1, 2, copied.handle, 8, 24, flags | kWaiting);
    });
    Words read(14, kUntouched);
    Check(vkGetQueryPoolResults(device, pool, 1, 2, 48, &read[2], 24, flags));
    EXPECT_EQ(copied.Read(), read) << "flags " << flags;
  }
}

TEST_F(Timestamps, ACopyTellsThatOneIsUnavailable) {
  const Buffer copied = HostBuffer(Words(4, kUntouched));
  Execute([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 1, copied.handle, 0, 16,
                              kWide | kWithAvailability);
  });
  EXPECT_EQ(copied.words[2], 0U);
  EXPECT_EQ(copied.words[3], 0U);
}

TEST_F(Timestamps, AReusedCommandBufferWritesNewOnes) {
  VkCommandBuffer timed = Record([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, pool, 0, 1);
    Append(commands, 1);
    Stamp(commands, 0);
  });
  uint64_t last = 0;
  for (int round = 0; round < 6; ++round) {
    Execute(timed);
    EXPECT_GT(TimeOf(0), last);
    last = TimeOf(0);
  }
}

}  // namespace
}  // namespace davit::icd::tests
