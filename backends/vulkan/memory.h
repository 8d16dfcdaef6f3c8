// Buffers in device and host memory.

#ifndef DAVIT_BACKENDS_VULKAN_MEMORY_H_
#define DAVIT_BACKENDS_VULKAN_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/common/objects.h"
#include "backends/vulkan/block_pool.h"
#include "backends/vulkan/context.h"
#include "davit/abi_device.h"

namespace davit::vulkan {

// Each has a VkBuffer of its own, since robust access may stray anywhere within one.
class Buffer final : public backend::Buffer {
 public:
  explicit Buffer(DavitMemory memory) : backend::Buffer(memory, 0, 0, nullptr) {}
  Buffer(DavitMemory memory, uint64_t address, uint64_t size, BlockPool::Lease lease,
         Owned<VkBuffer> buffer)
      : backend::Buffer(memory, address, size, lease.mapped()),
        lease_(std::move(lease)),
        buffer_(std::move(buffer)) {}

  // Null if it is empty.
  VkBuffer handle() const { return buffer_.get(); }

 private:
  std::optional<BlockPool::Lease> lease_;
  Owned<VkBuffer> buffer_;
};

// These two take a range that is not empty.
inline VkBuffer HandleOf(const backend::BufferRange& range) {
  return static_cast<const Buffer*>(range.buffer)->handle();
}
inline std::byte* HostBytesOf(const backend::BufferRange& range) {
  return static_cast<std::byte*>(range.buffer->host_pointer()) + range.offset;
}

inline backend::BufferRange WholeOf(backend::Buffer& buffer) {
  return {.buffer = &buffer, .size = buffer.size()};
}

// Outlives its buffers. Host memory is coherent, and cached where the device has such memory.
class Memory {
 public:
  static absl::StatusOr<std::unique_ptr<Memory>> Create(Context& context);
  Memory(Context& context, uint32_t device_type, uint32_t host_type, uint64_t alignment)
      : context_(context),
        device_(context, device_type, /*mapped=*/false, alignment),
        host_(context, host_type, /*mapped=*/true, alignment) {}

  absl::StatusOr<std::shared_ptr<Buffer>> Allocate(DavitMemory memory, uint64_t size);
  void Trim();
  // Needs VK_EXT_memory_budget.
  DavitMemoryBudget Budget() const;
  void AppendCounters(std::vector<DavitCounter>& counters) const;

 private:
  Context& context_;
  BlockPool device_;
  BlockPool host_;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_MEMORY_H_
