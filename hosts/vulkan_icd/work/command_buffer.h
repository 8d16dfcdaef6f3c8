// Command buffers.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_COMMAND_BUFFER_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_COMMAND_BUFFER_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "hosts/vulkan_icd/device/device.h"
#include "hosts/vulkan_icd/device/memory.h"
#include "hosts/vulkan_icd/object.h"
#include "hosts/vulkan_icd/work/command_stream.h"
#include "hosts/vulkan_icd/work/compute_state.h"
#include "hosts/vulkan_icd/work/operation.h"

namespace davit::icd {

class CommandBuffer : public Dispatchable<CommandBuffer, VkCommandBuffer> {
 public:
  explicit CommandBuffer(Device& device)
      : device_(device), state_(device.physical().properties().limits) {}

  void Reset(bool release_memory);
  // Gives the first failure since the last reset.
  VkResult End();
  void Fail(VkResult result);

  ComputeState& state() { return state_; }
  // Commands and other operations run in the order in which they are added.
  CommandStream& stream() { return stream_; }
  void Add(const Operation& operation);
  // Copies `bytes` to where the device can read them, until the next reset.
  DavitBufferRange Stage(std::span<const std::byte> bytes);

  // Fails unless it was recorded whole.
  std::span<const Operation> operations() const;

 private:
  void CloseRun();

  Device& device_;
  ComputeState state_;
  CommandStream stream_;
  size_t run_start_ = 0;  // The first command that is in no operation yet.
  std::vector<Operation> operations_;
  std::vector<std::unique_ptr<Allocation>> staging_;
  uint64_t staged_bytes_ = 0;  // Counted through all of `staging_`.
  VkResult result_ = VK_SUCCESS;
  bool has_ended_ = false;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_COMMAND_BUFFER_H_
