// A command buffer, with the descriptors, queries and scratch memory that its commands use.

#ifndef DAVIT_BACKENDS_VULKAN_RECORDING_H_
#define DAVIT_BACKENDS_VULKAN_RECORDING_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/common/objects.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/memory.h"

namespace davit::vulkan {

// All that it hands out lasts until the next Begin, which reuses it. One thread uses it at a time.
class Recording {
 public:
  static constexpr uint64_t kScratchBytes = 16;

  struct Query {
    VkQueryPool pool = VK_NULL_HANDLE;
    uint32_t index = 0;
  };

  Recording(Context& context, Memory& memory) : context_(context), memory_(memory) {}

  // No submission of it may still be running.
  absl::Status Begin(VkCommandBufferUsageFlags usage);
  VkCommandBuffer commands() const { return commands_; }

  absl::StatusOr<VkDescriptorSet> TakeSet(VkDescriptorSetLayout layout, uint32_t descriptors);
  absl::StatusOr<Query> TakeQuery();
  // kScratchBytes, at an offset that can be bound.
  absl::StatusOr<backend::BufferRange> TakeScratch(DavitMemory memory);

 private:
  struct Scratch {
    std::vector<std::shared_ptr<Buffer>> buffers;
    uint64_t taken = 0;
  };

  absl::Status CreateCommandBuffer();
  absl::Status OpenDescriptorPool();

  Context& context_;
  Memory& memory_;
  Scratch on_device_;
  Scratch on_host_;
  std::vector<Owned<VkQueryPool>> query_pools_;
  uint32_t queries_ = 0;
  std::vector<Owned<VkDescriptorPool>> descriptor_pools_;
  size_t open_descriptor_pools_ = 0;
  uint32_t descriptors_left_ = 0;  // In the last open pool.
  Owned<VkCommandPool> command_pool_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_RECORDING_H_
