// A device's limits and identity, in Vulkan's structures.

#ifndef DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PROPERTIES_H_
#define DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PROPERTIES_H_

#include <vulkan/vulkan_core.h>

#include <cstdint>

#include "davit/backend.hpp"

namespace davit::icd {

inline constexpr uint32_t kVulkanVersion = VK_MAKE_API_VERSION(0, 1, 2, VK_HEADER_VERSION);

VkPhysicalDeviceType TypeOf(const DeviceInfo& device);
VkPhysicalDeviceProperties CorePropertiesOf(const BackendInfo& backend, const DeviceInfo& device);

// Raises the limits of images and drawing to the defaults of WebGPU, which its programs ask for
// even if they only compute.
void ClaimDrawingLimits(VkPhysicalDeviceLimits& limits);

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PROPERTIES_H_
