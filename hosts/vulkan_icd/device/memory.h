// Device memory, and the buffers that are bound to it.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_MEMORY_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_MEMORY_H_

#include <atomic>
#include <cstdint>

#include "davit/buffer.hpp"
#include "hosts/vulkan_icd/device/device.h"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

// A buffer of Davit that the queue's prepared lists do not keep alive.
class Allocation {
 public:
  Allocation(Device& device, uint64_t bytes, Memory memory)
      : queue_(device.queue()), buffer_(device.davit().create_buffer(bytes, memory)) {}
  ~Allocation() { queue_.Forget(buffer_.handle()); }

  const davit::Buffer& buffer() const { return buffer_; }

 private:
  Queue& queue_;
  davit::Buffer buffer_;
};

struct DeviceMemory : Object<DeviceMemory, VkDeviceMemory> {
  DeviceMemory(Device& device, uint64_t bytes, Memory memory, std::atomic<uint64_t>& usage)
      : allocation(device, bytes, memory), heap_usage(usage) {
    heap_usage += bytes;
  }
  ~DeviceMemory() { heap_usage -= allocation.buffer().size(); }

  Allocation allocation;
  std::atomic<uint64_t>& heap_usage;
};

class Buffer : public Object<Buffer, VkBuffer> {
 public:
  explicit Buffer(uint64_t size) : size_(size) {}

  void Bind(const davit::Buffer& memory, uint64_t offset);

  uint64_t size() const { return size_; }
  uint64_t address() const { return address_; }
  // Takes VK_WHOLE_SIZE. Fails if the range does not fit, or no memory is bound.
  DavitBufferRange Range(uint64_t offset, uint64_t size) const;

 private:
  uint64_t size_;
  DavitBuffer memory_ = nullptr;
  uint64_t offset_ = 0;
  uint64_t address_ = 0;
};

// For an object of that size. Any type of memory will do, and none need be dedicated.
VkMemoryRequirements RequirementsOf(VkDevice device, uint64_t size);
void FillRequirements(VkDevice device, uint64_t size, VkMemoryRequirements2& requirements);

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_MEMORY_H_
