// One VkDevice: its functions, its queues, and whether it is lost.

#ifndef DAVIT_BACKENDS_VULKAN_CONTEXT_H_
#define DAVIT_BACKENDS_VULKAN_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/properties.h"
#include "base/status.h"

namespace davit::vulkan {

// CmdPushDescriptorSetKHR is null without its extension.
// clang-format off
#define DAVIT_VULKAN_DEVICE_FUNCTIONS(F)                                                        \
  F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer)   \
  F(BindBufferMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline) F(CmdCopyBuffer)              \
  F(CmdCopyQueryPoolResults) F(CmdDispatch) F(CmdDispatchIndirect) F(CmdFillBuffer)             \
  F(CmdPipelineBarrier) F(CmdPushConstants) F(CmdPushDescriptorSetKHR) F(CmdResetQueryPool)     \
  F(CmdWriteTimestamp) F(CreateBuffer) F(CreateCommandPool) F(CreateComputePipelines)           \
  F(CreateDescriptorPool) F(CreateDescriptorSetLayout) F(CreatePipelineLayout)                  \
  F(CreateQueryPool) F(CreateSemaphore) F(CreateShaderModule) F(DestroyBuffer)                  \
  F(DestroyCommandPool) F(DestroyDescriptorPool) F(DestroyDescriptorSetLayout)                  \
  F(DestroyDevice) F(DestroyPipeline) F(DestroyPipelineLayout) F(DestroyQueryPool)              \
  F(DestroySemaphore) F(DestroyShaderModule) F(DeviceWaitIdle) F(EndCommandBuffer)              \
  F(FreeMemory) F(GetBufferDeviceAddress) F(GetBufferMemoryRequirements) F(GetDeviceQueue)      \
  F(GetSemaphoreCounterValue) F(MapMemory) F(QueueSubmit) F(QueueWaitIdle)                      \
  F(ResetCommandPool) F(ResetDescriptorPool) F(UpdateDescriptorSets) F(WaitSemaphores)
// clang-format on

struct Functions {
  DAVIT_VULKAN_DEVICE_FUNCTIONS(DAVIT_VULKAN_DECLARE)
};

// Owns a child of a VkDevice.
template <typename Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy)
      : device_(device), handle_(handle), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_ != VK_NULL_HANDLE && DriverIsUsable()) destroy_(device_, handle_, nullptr);
  }

  Handle get() const { return handle_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

// A VkQueue, which several of Davit's queues may share.
struct Engine {
  absl::Mutex mutex;
  VkQueue queue ABSL_GUARDED_BY(mutex) = VK_NULL_HANDLE;
};

class Context {
 public:
  static absl::StatusOr<std::unique_ptr<Context>> Open(const Driver& driver,
                                                       const Properties& properties);
  Context(const Driver& driver, Properties properties)
      : driver_(driver), properties_(std::move(properties)) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Driver& driver() const { return driver_; }
  const Properties& properties() const { return properties_; }
  const Functions& vk() const { return functions_; }
  VkDevice device() const { return device_; }
  // Each in turn.
  Engine& NextEngine() { return engines_[next_engine_++ % engines_.size()]; }

  // `doing` completes "while …". A lost device stays lost.
  absl::Status Check(VkResult result, absl::string_view doing) {
    return result >= VK_SUCCESS ? absl::OkStatus() : Fail(result, doing);
  }
  // Nothing may call the driver unless this is OK, destructors aside.
  absl::Status Health() const;

  template <typename Info, typename Handle>
  absl::StatusOr<Owned<Handle>> Create(
      VkResult(VKAPI_PTR* create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
      typename Owned<Handle>::Destroy destroy, const Info& info, absl::string_view doing) {
    Handle handle = VK_NULL_HANDLE;
    DAVIT_RETURN_IF_ERROR(Check(create(device_, &info, nullptr, &handle), doing));
    return Owned<Handle>(device_, handle, destroy);
  }

 private:
  absl::Status Fail(VkResult result, absl::string_view doing);

  const Driver& driver_;
  const Properties properties_;
  VkDevice device_ = VK_NULL_HANDLE;
  Functions functions_;
  std::deque<Engine> engines_;
  std::atomic<uint32_t> next_engine_ = 0;
  std::atomic<bool> lost_ = false;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_CONTEXT_H_
