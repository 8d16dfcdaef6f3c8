#include "hosts/vulkan_icd/work/command_buffer.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// The most that vkCmdUpdateBuffer takes.
constexpr uint64_t kStagingBytes = 65536;

struct CommandPool : Object<CommandPool, VkCommandPool> {
  std::unordered_map<VkCommandBuffer, std::unique_ptr<CommandBuffer>> buffers;
};

}  // namespace

void CommandBuffer::Reset(bool release_memory) {
  state_.Clear();
  stream_.Clear();
  run_start_ = 0;
  operations_.clear();
  staged_bytes_ = 0;
  result_ = VK_SUCCESS;
  has_ended_ = false;
  if (!release_memory) return;
  stream_ = CommandStream();
  operations_.shrink_to_fit();
  staging_.clear();
}

VkResult CommandBuffer::End() {
  CloseRun();
  has_ended_ = true;
  return result_;
}

void CommandBuffer::Fail(VkResult result) {
  if (result_ == VK_SUCCESS) result_ = result;
}

void CommandBuffer::Add(const Operation& operation) {
  CloseRun();
  operations_.push_back(operation);
}

DavitBufferRange CommandBuffer::Stage(std::span<const std::byte> bytes) {
  if (bytes.size() > kStagingBytes) {
    throw Failure(VK_ERROR_UNKNOWN, "an update has at most 65536 bytes, not " +
                                        std::to_string(bytes.size()) + "; copy from a buffer");
  }
  const uint64_t room = kStagingBytes - staged_bytes_ % kStagingBytes;
  if (bytes.size() > room) staged_bytes_ += room;
  const size_t block = staged_bytes_ / kStagingBytes;
  const uint64_t offset = staged_bytes_ % kStagingBytes;
  if (block == staging_.size()) {
    staging_.push_back(std::make_unique<Allocation>(device_, kStagingBytes, Memory::kHost));
  }
  const davit::Buffer& buffer = staging_[block]->buffer();
  std::ranges::copy(bytes, buffer.host<std::byte>().subspan(offset).begin());
  staged_bytes_ += bytes.size();
  return buffer.range(offset, bytes.size());
}

std::span<const Operation> CommandBuffer::operations() const {
  if (result_ != VK_SUCCESS) throw Failure(result_, "a command buffer's recording had failed");
  if (!has_ended_) throw Failure(VK_ERROR_UNKNOWN, "a command buffer lacks its vkEndCommandBuffer");
  return operations_;
}

void CommandBuffer::CloseRun() {
  if (run_start_ == stream_.size()) return;
  operations_.emplace_back(RunCommands{&stream_, run_start_, stream_.size() - run_start_});
  run_start_ = stream_.size();
}

void FailRecording(VkCommandBuffer commands, VkResult result) noexcept {
  CommandBuffer::From(commands).Fail(result);
}

VkResult CreateCommandPool(VkDevice, const VkCommandPoolCreateInfo*, const VkAllocationCallbacks*,
                           VkCommandPool* pool) {
  *pool = CommandPool::Create();
  return VK_SUCCESS;
}

void DestroyCommandPool(VkDevice, VkCommandPool pool, const VkAllocationCallbacks*) {
  CommandPool::Destroy(pool);
}

VkResult ResetCommandPool(VkDevice, VkCommandPool pool, VkCommandPoolResetFlags flags) {
  for (const auto& [handle, commands] : CommandPool::From(pool).buffers) {
    commands->Reset((flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT) != 0);
  }
  return VK_SUCCESS;
}

// A pool keeps nothing of the buffers that were freed.
void TrimCommandPool(VkDevice, VkCommandPool, VkCommandPoolTrimFlags) {}

void FreeCommandBuffers(VkDevice, VkCommandPool pool, uint32_t count,
                        const VkCommandBuffer* handles) {
  for (VkCommandBuffer handle : std::span(handles, count)) {
    CommandPool::From(pool).buffers.erase(handle);
  }
}

VkResult AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo* info,
                                VkCommandBuffer* handles) {
  const std::span<VkCommandBuffer> made(handles, info->commandBufferCount);
  std::ranges::fill(made, VK_NULL_HANDLE);
  try {
    for (VkCommandBuffer& handle : made) {
      auto commands = std::make_unique<CommandBuffer>(Device::From(device));
      handle = commands->handle();
      CommandPool::From(info->commandPool).buffers.emplace(handle, std::move(commands));
    }
  } catch (...) {
    FreeCommandBuffers(device, info->commandPool, info->commandBufferCount, handles);
    std::ranges::fill(made, VK_NULL_HANDLE);
    throw;
  }
  return VK_SUCCESS;
}

VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo*) {
  CommandBuffer::From(commands).Reset(/*release_memory=*/false);
  return VK_SUCCESS;
}

VkResult EndCommandBuffer(VkCommandBuffer commands) { return CommandBuffer::From(commands).End(); }

VkResult ResetCommandBuffer(VkCommandBuffer commands, VkCommandBufferResetFlags flags) {
  CommandBuffer::From(commands).Reset((flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT) != 0);
  return VK_SUCCESS;
}

void CmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                        const VkCommandBuffer* secondaries) {
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    for (const Operation& operation : CommandBuffer::From(secondary).operations()) {
      CommandBuffer::From(commands).Add(operation);
    }
  }
}

void CmdSetDeviceMask(VkCommandBuffer, uint32_t mask) {
  if (mask != 1) throw Failure(VK_ERROR_UNKNOWN, "a group has one device, so the mask must be 1");
}

}  // namespace davit::icd
