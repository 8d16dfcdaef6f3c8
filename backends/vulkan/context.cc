#include "backends/vulkan/context.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/vulkan/features.h"

namespace davit::vulkan {
namespace {

// Each costs time and memory when the device opens.
constexpr uint32_t kMostEngines = 4;

}  // namespace

absl::StatusOr<std::unique_ptr<Context>> Context::Open(const Driver& driver,
                                                       const Properties& properties) {
  const Features features(driver, properties.device, properties.core.apiVersion);
  const std::vector<float> priorities(std::min(properties.queues.queueCount, kMostEngines), 1);
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueFamilyIndex = properties.queue_family,
                                          .queueCount = static_cast<uint32_t>(priorities.size()),
                                          .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.chain(),
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,
      .enabledExtensionCount = static_cast<uint32_t>(features.extensions().size()),
      .ppEnabledExtensionNames = features.extensions().data()};
  auto context = std::make_unique<Context>(driver, properties);
  VkDevice device = VK_NULL_HANDLE;
  DAVIT_RETURN_IF_ERROR(
      context->Check(driver.CreateDevice(properties.device, &info, nullptr, &device),
                     absl::StrCat("opening ", properties.core.deviceName)));
  context->device_ = device;
#define DAVIT_VULKAN_FIND(name) \
  context->functions_.name =    \
      reinterpret_cast<PFN_vk##name>(driver.GetDeviceProcAddr(device, "vk" #name));
  DAVIT_VULKAN_DEVICE_FUNCTIONS(DAVIT_VULKAN_FIND)
#undef DAVIT_VULKAN_FIND
  for (uint32_t index = 0; index < queues.queueCount; ++index) {
    Engine& engine = context->engines_.emplace_back();
    const absl::MutexLock lock(&engine.mutex);
    context->functions_.GetDeviceQueue(device, properties.queue_family, index, &engine.queue);
  }
  return context;
}

Context::~Context() {
  if (device_ == VK_NULL_HANDLE || !DriverIsUsable()) return;
  functions_.DeviceWaitIdle(device_);
  functions_.DestroyDevice(device_, nullptr);
}

absl::Status Context::Health() const {
  if (!DriverIsUsable()) return LoadDriver().status();
  if (!lost_.load(std::memory_order_relaxed)) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      "vulkan: ", properties_.core.deviceName,
      " is lost. A kernel may have faulted, or run past the system's time limit. Open the device "
      "again."));
}

absl::Status Context::Fail(VkResult result, absl::string_view doing) {
  const std::string message = absl::StrCat("vulkan: ", NameOf(result), " while ", doing);
  switch (result) {
    case VK_ERROR_DEVICE_LOST:
      lost_.store(true);
      return Health();
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
    case VK_ERROR_TOO_MANY_OBJECTS:
      return absl::ResourceExhaustedError(absl::StrCat(message, ". Free some buffers or devices."));
    default:
      return absl::InternalError(absl::StrCat(message, ". Try a newer driver."));
  }
}

}  // namespace davit::vulkan
