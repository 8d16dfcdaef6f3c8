#include <array>
#include <numeric>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// In each kind of memory.
class Transfers : public Vulkan, public testing::WithParamInterface<VkMemoryPropertyFlags> {
 protected:
  // What the commands make of a buffer that starts with those words.
  Words After(const Words& words, const std::function<void(VkCommandBuffer, VkBuffer)>& change) {
    const Buffer staging = HostBuffer(words);
    VkBuffer subject = UnboundBuffer(words.size() * 4);
    VkDeviceMemory memory = Allocate(words.size() * 4 + 1024, MemoryType(GetParam()));
    Check(vkBindBufferMemory(device, subject, memory, kStep));
    Execute([&](VkCommandBuffer commands) {
      Copy(commands, staging.handle, subject, {0, 0, words.size() * 4});
      change(commands, subject);
      Barrier(commands);
      Copy(commands, subject, staging.handle, {0, 0, words.size() * 4});
    });
    return staging.Read();
  }
};

INSTANTIATE_TEST_SUITE_P(In, Transfers, testing::Values(kOnDevice, kOnHost), [](const auto& each) {
  return each.param == kOnDevice ? "DeviceMemory" : "HostMemory";
});

TEST_P(Transfers, ACopyTakesRegionsOfAnyAlignment) {
  const Buffer source = HostBuffer({0x44332211, 0x88776655});
  EXPECT_EQ(After(Words(3),
                  [&](VkCommandBuffer commands, VkBuffer subject) {
                    const auto regions = std::to_array<VkBufferCopy>({{1, 3, 5}, {7, 9, 1}});
                    vkCmdCopyBuffer(commands, source.handle, subject, 2, regions.data());
                  }),
            Words({0x22000000, 0x66554433, 0x8800}));
}

TEST_P(Transfers, ACopyMayStayWithinOneBuffer) {
  EXPECT_EQ(
      After({1, 2, 3, 4},
            [&](VkCommandBuffer commands, VkBuffer subject) {
              const VkBufferCopy2 region = {VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, 8, 0, 8};
              const VkCopyBufferInfo2 copy = {
                  VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, subject, subject, 1, &region};
              DAVIT_EXTENSION_COMMAND(vkCmdCopyBuffer2KHR)(commands, &copy);
            }),
      Words({3, 4, 3, 4}));
}

TEST_P(Transfers, AFillRepeatsAWordOverItsRange) {
  EXPECT_EQ(After(Words(6),
                  [](VkCommandBuffer commands, VkBuffer subject) {
                    vkCmdFillBuffer(commands, subject, 4, 8, 0x01020304);
                    vkCmdFillBuffer(commands, subject, 16, VK_WHOLE_SIZE, 7);
                  }),
            Words({0, 0x01020304, 0x01020304, 0, 7, 7}));
}

TEST_P(Transfers, AFillOfTheWholeSizeLeavesAPartialWord) {
  const Buffer whole = BoundBuffer(kStepWords, GetParam());
  VkBuffer odd = UnboundBuffer(11);
  Check(vkBindBufferMemory(device, odd, whole.memory, 0));
  const Buffer result = HostBuffer(Words(3));
  Execute([&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, whole.handle, 0, VK_WHOLE_SIZE, 1);
    Barrier(commands);
    vkCmdFillBuffer(commands, odd, 0, VK_WHOLE_SIZE, 2);
    Barrier(commands);
    Copy(commands, whole.handle, result.handle, {0, 0, 12});
  });
  EXPECT_EQ(result.Read(), Words({2, 2, 1}));
}

TEST_P(Transfers, AnUpdateTakesItsDataAsItIsRecorded) {
  EXPECT_EQ(After(Words(4),
                  [](VkCommandBuffer commands, VkBuffer subject) {
                    Words data = {1, 2};
                    vkCmdUpdateBuffer(commands, subject, 0, 8, data.data());
                    data[0] = 3;
                    vkCmdUpdateBuffer(commands, subject, 12, 4, data.data());
                    data.assign(2, 9);
                  }),
            Words({1, 2, 0, 3}));
}

TEST_P(Transfers, UpdatesMayBeOf64KiBEach) {
  constexpr size_t kMostWords = 16384;
  Words data(3 * kMostWords);
  std::iota(data.begin(), data.end(), 1);
  EXPECT_EQ(After(Words(data.size()),
                  [&](VkCommandBuffer commands, VkBuffer subject) {
                    for (size_t first = 0; first < data.size(); first += kMostWords) {
                      vkCmdUpdateBuffer(commands, subject, first * 4, kMostWords * 4, &data[first]);
                    }
                  }),
            data);
}

}  // namespace
}  // namespace davit::icd::tests
