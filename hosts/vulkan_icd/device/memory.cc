#include "hosts/vulkan_icd/device/memory.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// Gives `size`, or for VK_WHOLE_SIZE, what is left of `whole`.
uint64_t FitRange(uint64_t offset, uint64_t size, const char* kind, uint64_t whole) {
  if (size == VK_WHOLE_SIZE && offset <= whole) return whole - offset;
  if (offset <= whole && size <= whole - offset) return size;
  const std::string what = size == VK_WHOLE_SIZE ? "the bytes" : std::to_string(size) + " bytes";
  throw Failure(VK_ERROR_UNKNOWN, what + " at offset " + std::to_string(offset) + " do not fit " +
                                      kind + " of " + std::to_string(whole));
}

const davit::Buffer& BufferOf(VkDeviceMemory memory) {
  return DeviceMemory::From(memory).allocation.buffer();
}

[[noreturn]] void RefuseCaptureAndReplay() {
  throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, "bufferDeviceAddressCaptureReplay is not supported");
}

}  // namespace

VkMemoryRequirements RequirementsOf(VkDevice device, uint64_t size) {
  const PhysicalDevice& physical = Device::From(device).physical();
  const VkPhysicalDeviceLimits& limits = physical.properties().limits;
  return {.size = size,
          .alignment = std::max(limits.minStorageBufferOffsetAlignment,
                                limits.minUniformBufferOffsetAlignment),
          .memoryTypeBits = (1U << physical.memory().memoryTypeCount) - 1};
}

void FillRequirements(VkDevice device, uint64_t size, VkMemoryRequirements2& requirements) {
  requirements.memoryRequirements = RequirementsOf(device, size);
  if (auto* dedicated = FindInChain<VkMemoryDedicatedRequirements>(
          requirements.pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS)) {
    dedicated->prefersDedicatedAllocation = VK_FALSE;
    dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

void Buffer::Bind(const davit::Buffer& memory, uint64_t offset) {
  FitRange(offset, size_, "an allocation", memory.size());
  memory_ = memory.handle();
  offset_ = offset;
  address_ = memory.address() + offset;
}

DavitBufferRange Buffer::Range(uint64_t offset, uint64_t size) const {
  if (memory_ == nullptr) {
    throw Failure(VK_ERROR_UNKNOWN, "a buffer has no memory; call vkBindBufferMemory first");
  }
  return {memory_, offset_ + offset, FitRange(offset, size, "a buffer", size_)};
}

VkResult AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo* info,
                        const VkAllocationCallbacks*, VkDeviceMemory* memory) {
  Device& device = Device::From(handle);
  const VkPhysicalDeviceMemoryProperties& properties = device.physical().memory();
  if (info->memoryTypeIndex >= properties.memoryTypeCount) {
    throw Failure(VK_ERROR_UNKNOWN,
                  "the device has no memory type " + std::to_string(info->memoryTypeIndex));
  }
  const VkMemoryType& type = properties.memoryTypes[info->memoryTypeIndex];
  const uint64_t heap_bytes = properties.memoryHeaps[type.heapIndex].size;
  if (info->allocationSize > heap_bytes) {
    throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY, std::to_string(info->allocationSize) +
                                                     " bytes do not fit a heap of " +
                                                     std::to_string(heap_bytes));
  }
  const bool visible = (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
  *memory =
      DeviceMemory::Create(device, info->allocationSize, visible ? Memory::kHost : Memory::kDevice,
                           device.physical().usage(info->memoryTypeIndex));
  return VK_SUCCESS;
}

void FreeMemory(VkDevice, VkDeviceMemory memory, const VkAllocationCallbacks*) {
  DeviceMemory::Destroy(memory);
}

VkResult MapMemory(VkDevice, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                   VkMemoryMapFlags, void** data) {
  const davit::Buffer& buffer = BufferOf(memory);
  if (buffer.memory() != Memory::kHost) {
    throw Failure(VK_ERROR_MEMORY_MAP_FAILED, "the memory's type is not host-visible");
  }
  FitRange(offset, size, "an allocation", buffer.size());
  *data = buffer.host<std::byte>().data() + offset;
  return VK_SUCCESS;
}

// All memory that the host can see is coherent, and is mapped for as long as it lives.
void UnmapMemory(VkDevice, VkDeviceMemory) {}

VkResult FlushMappedMemoryRanges(VkDevice, uint32_t, const VkMappedMemoryRange*) {
  return VK_SUCCESS;
}

VkResult InvalidateMappedMemoryRanges(VkDevice, uint32_t, const VkMappedMemoryRange*) {
  return VK_SUCCESS;
}

void GetDeviceMemoryCommitment(VkDevice, VkDeviceMemory memory, VkDeviceSize* bytes) {
  *bytes = BufferOf(memory).size();
}

VkResult CreateBuffer(VkDevice, const VkBufferCreateInfo* info, const VkAllocationCallbacks*,
                      VkBuffer* buffer) {
  if (info->flags != 0) {
    throw Failure(VK_ERROR_FEATURE_NOT_PRESENT,
                  "sparse, protected and captured buffers are not supported");
  }
  *buffer = Buffer::Create(info->size);
  return VK_SUCCESS;
}

void DestroyBuffer(VkDevice, VkBuffer buffer, const VkAllocationCallbacks*) {
  Buffer::Destroy(buffer);
}

void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                 VkMemoryRequirements* requirements) {
  *requirements = RequirementsOf(device, Buffer::From(buffer).size());
}

void GetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2* info,
                                  VkMemoryRequirements2* requirements) {
  FillRequirements(device, Buffer::From(info->buffer).size(), *requirements);
}

void GetDeviceBufferMemoryRequirements(VkDevice device,
                                       const VkDeviceBufferMemoryRequirements* info,
                                       VkMemoryRequirements2* requirements) {
  FillRequirements(device, info->pCreateInfo->size, *requirements);
}

VkResult BindBufferMemory(VkDevice, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  Buffer::From(buffer).Bind(BufferOf(memory), offset);
  return VK_SUCCESS;
}

VkResult BindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const VkBindBufferMemoryInfo& info : std::span(infos, count)) {
    BindBufferMemory(device, info.buffer, info.memory, info.memoryOffset);
  }
  return VK_SUCCESS;
}

VkDeviceAddress GetBufferDeviceAddress(VkDevice, const VkBufferDeviceAddressInfo* info) {
  return Buffer::From(info->buffer).address();
}

uint64_t GetBufferOpaqueCaptureAddress(VkDevice, const VkBufferDeviceAddressInfo*) {
  RefuseCaptureAndReplay();
}

uint64_t GetDeviceMemoryOpaqueCaptureAddress(VkDevice,
                                             const VkDeviceMemoryOpaqueCaptureAddressInfo*) {
  RefuseCaptureAndReplay();
}

}  // namespace davit::icd
