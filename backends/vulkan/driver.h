// The system's Vulkan loader, opened at run time, and the one instance of this process.

#ifndef DAVIT_BACKENDS_VULKAN_DRIVER_H_
#define DAVIT_BACKENDS_VULKAN_DRIVER_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "vulkan/vulkan_core.h"  // IWYU pragma: export

namespace davit::vulkan {

// The newest that is used. A device may have 1.2, with the extensions that stand for the rest.
inline constexpr uint32_t kApiVersion = VK_API_VERSION_1_3;

// clang-format off
#define DAVIT_VULKAN_INSTANCE_FUNCTIONS(F)                                                      \
  F(CreateDevice) F(EnumerateDeviceExtensionProperties) F(EnumeratePhysicalDevices)             \
  F(GetDeviceProcAddr) F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceMemoryProperties2)      \
  F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceProperties2)                                \
  F(GetPhysicalDeviceQueueFamilyProperties)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared.
#define DAVIT_VULKAN_DECLARE(name) PFN_vk##name name = nullptr;

struct Driver {
  VkInstance instance = VK_NULL_HANDLE;
  // The newest Vulkan that the validation layer knows, if it is on.
  uint32_t layer_version = UINT32_MAX;
  DAVIT_VULKAN_INSTANCE_FUNCTIONS(DAVIT_VULKAN_DECLARE)
  // vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR, whose type old headers lack. May be null.
  PFN_vkVoidFunction list_matrices = nullptr;
};

// Lives until the process ends: drivers are slow to load, and some do not survive unloading.
// A failure is not remembered.
absl::StatusOr<const Driver*> LoadDriver();

// False in a child forked after the driver was loaded, and once the process is exiting. The
// driver's threads or its static data are then gone, so objects are abandoned and not destroyed.
bool DriverIsUsable();

// "VK_ERROR_DEVICE_LOST".
std::string NameOf(VkResult result);

absl::Status Unavailable(absl::string_view cause, absl::string_view remedy);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_DRIVER_H_
