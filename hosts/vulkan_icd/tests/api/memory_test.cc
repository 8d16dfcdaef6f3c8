#include <algorithm>
#include <array>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

using Allocations = Vulkan;

TEST_F(Allocations, EveryMemoryTypeHoldsABuffersData) {
  const Buffer source = HostBuffer({1, 2, 3});
  for (uint32_t type = 0; type < memory_properties.memoryTypeCount; ++type) {
    VkBuffer middle = UnboundBuffer(12);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, middle, &needs);
    ASSERT_NE(needs.memoryTypeBits & (1U << type), 0U) << "type " << type;
    Check(vkBindBufferMemory(device, middle, Allocate(needs.size, type), 0));
    const Buffer target = HostBuffer(Words(3));
    Execute([&](VkCommandBuffer commands) {
      Copy(commands, source.handle, middle, {0, 0, 12});
      Copy(commands, middle, target.handle, {0, 0, 12});
    });
    EXPECT_EQ(target.Read(), Words({1, 2, 3})) << "type " << type;
  }
}

TEST_F(Allocations, DeviceLocalMemoryLiesInADeviceLocalHeap) {
  const uint32_t heap = memory_properties.memoryTypes[MemoryType(kOnDevice)].heapIndex;
  ASSERT_LT(heap, memory_properties.memoryHeapCount);
  EXPECT_NE(memory_properties.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT, 0U);
  EXPECT_GT(memory_properties.memoryHeaps[heap].size, 0U);
}

TEST_F(Allocations, ABuffersAlignmentSuitsItsBindings) {
  const VkBufferMemoryRequirementsInfo2 info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2, .buffer = UnboundBuffer(1001)};
  VkMemoryDedicatedRequirements dedicated = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS,
      .requiresDedicatedAllocation = VK_TRUE};
  VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2,
                                 .pNext = &dedicated};
  vkGetBufferMemoryRequirements2(device, &info, &needs);
  const VkDeviceSize alignment = needs.memoryRequirements.alignment;
  EXPECT_GE(needs.memoryRequirements.size, 1001U);
  EXPECT_EQ(alignment % properties.limits.minStorageBufferOffsetAlignment, 0U);
  EXPECT_EQ(alignment % properties.limits.minUniformBufferOffsetAlignment, 0U);
  EXPECT_FALSE(dedicated.requiresDedicatedAllocation);
}

TEST_F(Allocations, AMappingStartsAtItsOffsetAndContentsOutliveIt) {
  VkDeviceMemory memory = Allocate(1024, MemoryType(kOnHost));
  const std::span<uint32_t> part = Map(memory, kStep, 1);
  EXPECT_EQ(
      (reinterpret_cast<uintptr_t>(part.data()) - kStep) % properties.limits.minMemoryMapAlignment,
      0U);
  part[0] = 7;
  const VkMappedMemoryRange range = {
      .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .memory = memory, .size = VK_WHOLE_SIZE};
  vkUnmapMemory(device, memory);
  const std::span<uint32_t> whole = Map(memory, 0, 256);
  EXPECT_EQ(vkFlushMappedMemoryRanges(device, 1, &range), VK_SUCCESS);
  EXPECT_EQ(vkInvalidateMappedMemoryRanges(device, 1, &range), VK_SUCCESS);
  EXPECT_EQ(whole[kStepWords], 7U);
}

TEST_F(Allocations, BuffersInOneAllocationStartAtTheirOffsets) {
  VkDeviceMemory memory = Allocate(1024, MemoryType(kOnHost));
  const std::span<uint32_t> words = Map(memory, 0, 256);
  std::ranges::fill(words, 0);
  VkBuffer x = UnboundBuffer(4);
  VkBuffer y = UnboundBuffer(4);
  const auto type = VK_STRUCTURE_TYPE_BIND_BUFFER_MEMORY_INFO;
  const auto binds = std::to_array<VkBindBufferMemoryInfo>(
      {{type, nullptr, x, memory, 256}, {type, nullptr, y, memory, 768}});
  Check(vkBindBufferMemory2(device, 2, binds.data()));
  words[64] = 5;
  const Kernel kernel = MakeKernel(kAppendDigit, 2);
  VkDescriptorSet set = SetOf(kernel, {{x, 0, VK_WHOLE_SIZE}, {y, 0, VK_WHOLE_SIZE}});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, {1}); });
  EXPECT_EQ(words[192], 6U);
  EXPECT_EQ(std::ranges::count(words, 0U), 254);
}

TEST_F(Allocations, AliasedBuffersShareTheirBytes) {
  VkDeviceMemory memory = Allocate(1024, MemoryType(kOnDevice));
  VkBuffer whole = UnboundBuffer(1024);
  VkBuffer part = UnboundBuffer(8);
  Check(vkBindBufferMemory(device, whole, memory, 0));
  Check(vkBindBufferMemory(device, part, memory, 512));
  const Buffer result = HostBuffer(Words(4));
  Execute([&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, whole, 0, VK_WHOLE_SIZE, 1);
    Barrier(commands);
    vkCmdFillBuffer(commands, part, 0, VK_WHOLE_SIZE, 2);
    Barrier(commands);
    Copy(commands, whole, result.handle, {508, 0, 16});
  });
  EXPECT_EQ(result.Read(), Words({1, 2, 2, 1}));
}

TEST_F(Allocations, OneBufferMayBeBothInputAndOutput) {
  const Buffer both = HostBuffer({1, 2});
  const Kernel kernel = MakeKernel(kAppendDigit, 2);
  VkDescriptorSet set = SetOf(kernel, {both.Range(), both.Range()});
  Execute([&](VkCommandBuffer commands) { Dispatch(commands, kernel, set, {0}, 2); });
  EXPECT_EQ(both.Read(), Words({11, 22}));
}

TEST_F(Allocations, MemoryMayBeFreedBeforeItsBufferIsDestroyed) {
  const Buffer first = HostBuffer({1});
  Destroy(first.memory);
  Destroy(first.handle);
  vkFreeMemory(device, VK_NULL_HANDLE, nullptr);
  vkDestroyBuffer(device, VK_NULL_HANDLE, nullptr);
  EXPECT_EQ(HostBuffer({2}).Read(), Words({2}));
}

TEST_F(Allocations, ADeviceAddressCountsFromItsBuffersStart) {
  const Kernel kernel = MakeKernel(kStoreAtAddress, 0U);
  for (const VkMemoryPropertyFlags place : {kOnDevice, kOnHost}) {
    const Buffer whole = BoundBuffer(256, place);
    VkBuffer part = UnboundBuffer(8);
    Check(vkBindBufferMemory(device, part, whole.memory, 512));
    const Buffer result = HostBuffer(Words(3));
    Execute([&](VkCommandBuffer commands) {
      vkCmdFillBuffer(commands, whole.handle, 0, VK_WHOLE_SIZE, 1);
      Barrier(commands);
      Dispatch(commands, kernel, VK_NULL_HANDLE, AddressAndValue(AddressOf(part) + 4, 9));
      Copy(commands, whole.handle, result.handle, {512, 0, 12});
    });
    EXPECT_EQ(result.Read(), Words({1, 9, 1}));
  }
}

}  // namespace
}  // namespace davit::icd::tests
