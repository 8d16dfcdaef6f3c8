#include "backends/vulkan/recording.h"

#include <array>
#include <utility>

#include "backends/vulkan/layout.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

constexpr uint32_t kQueriesInPool = 64;
constexpr uint64_t kScratchesInBuffer = 32;
// No device asks more of a binding's offset.
constexpr uint64_t kScratchStride = 256;

}  // namespace

absl::Status Recording::Begin(VkCommandBufferUsageFlags usage) {
  const Functions& vk = context_.vk();
  if (commands_ == VK_NULL_HANDLE) {
    DAVIT_RETURN_IF_ERROR(CreateCommandBuffer());
  } else {
    DAVIT_RETURN_IF_ERROR(context_.Check(
        vk.ResetCommandPool(context_.device(), command_pool_.get(), 0), "reusing commands"));
  }
  for (; open_descriptor_pools_ > 0; --open_descriptor_pools_) {
    vk.ResetDescriptorPool(context_.device(), descriptor_pools_[open_descriptor_pools_ - 1].get(),
                           0);
  }
  descriptors_left_ = queries_ = 0;
  on_device_.taken = on_host_.taken = 0;
  const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = usage};
  return context_.Check(vk.BeginCommandBuffer(commands_, &info), "recording commands");
}

absl::StatusOr<VkDescriptorSet> Recording::TakeSet(VkDescriptorSetLayout layout,
                                                   uint32_t descriptors) {
  if (descriptors > descriptors_left_) DAVIT_RETURN_IF_ERROR(OpenDescriptorPool());
  descriptors_left_ -= descriptors;
  const VkDescriptorSetAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = descriptor_pools_[open_descriptor_pools_ - 1].get(),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  DAVIT_RETURN_IF_ERROR(context_.Check(
      context_.vk().AllocateDescriptorSets(context_.device(), &info, &set), "binding buffers"));
  return set;
}

absl::StatusOr<Recording::Query> Recording::TakeQuery() {
  if (queries_ == query_pools_.size() * kQueriesInPool) {
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = kQueriesInPool};
    const Functions& vk = context_.vk();
    DAVIT_ASSIGN_OR_RETURN(
        Owned<VkQueryPool> pool,
        context_.Create(vk.CreateQueryPool, vk.DestroyQueryPool, info, "recording a timestamp"));
    query_pools_.push_back(std::move(pool));
  }
  const uint32_t query = queries_++;
  return Query{.pool = query_pools_[query / kQueriesInPool].get(), .index = query % kQueriesInPool};
}

absl::StatusOr<backend::BufferRange> Recording::TakeScratch(DavitMemory memory) {
  Scratch& scratch = memory == DAVIT_MEMORY_DEVICE ? on_device_ : on_host_;
  if (scratch.taken == scratch.buffers.size() * kScratchesInBuffer) {
    DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<Buffer> buffer,
                           memory_.Allocate(memory, kScratchesInBuffer * kScratchStride));
    scratch.buffers.push_back(std::move(buffer));
  }
  const uint64_t index = scratch.taken++;
  return backend::BufferRange{.buffer = scratch.buffers[index / kScratchesInBuffer].get(),
                              .offset = index % kScratchesInBuffer * kScratchStride,
                              .size = kScratchBytes};
}

absl::Status Recording::CreateCommandBuffer() {
  const Functions& vk = context_.vk();
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = context_.properties().queue_family};
  DAVIT_ASSIGN_OR_RETURN(command_pool_, context_.Create(vk.CreateCommandPool, vk.DestroyCommandPool,
                                                        pool, "recording commands"));
  const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = command_pool_.get(),
                                            .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                            .commandBufferCount = 1};
  return context_.Check(vk.AllocateCommandBuffers(context_.device(), &info, &commands_),
                        "recording commands");
}

absl::Status Recording::OpenDescriptorPool() {
  if (open_descriptor_pools_ == descriptor_pools_.size()) {
    const std::array<VkDescriptorPoolSize, 2> sizes = {
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMostDescriptors},
         {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kMostDescriptors}}};
    const VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = kMostDescriptors,
                                             .poolSizeCount = sizes.size(),
                                             .pPoolSizes = sizes.data()};
    const Functions& vk = context_.vk();
    DAVIT_ASSIGN_OR_RETURN(Owned<VkDescriptorPool> pool,
                           context_.Create(vk.CreateDescriptorPool, vk.DestroyDescriptorPool, info,
                                           "binding buffers"));
    descriptor_pools_.push_back(std::move(pool));
  }
  ++open_descriptor_pools_;
  descriptors_left_ = kMostDescriptors;
  return absl::OkStatus();
}

}  // namespace davit::vulkan
