// What each device is and can do, found without opening it.

#ifndef DAVIT_BACKENDS_VULKAN_PROPERTIES_H_
#define DAVIT_BACKENDS_VULKAN_PROPERTIES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/backend.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/features.h"

namespace davit::vulkan {

struct Properties {
  bool Has(absl::string_view feature) const { return features.contains(feature); }
  const VkPhysicalDeviceLimits& limits() const { return core.limits; }

  VkPhysicalDevice device = VK_NULL_HANDLE;
  // No chain runs through these, so they can be copied.
  VkPhysicalDeviceProperties core = {};
  VkPhysicalDeviceVulkan11Properties core11 = {};
  VkPhysicalDeviceVulkan12Properties core12 = {};
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes = {};
  VkPhysicalDeviceMaintenance4Properties maintenance4 = {};
  VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  uint32_t max_push_descriptors = 0;
  uint32_t queue_family = 0;
  VkQueueFamilyProperties queues = {};
  // With the subgroup operations and the float controls, which Vulkan counts as properties.
  FeatureNames features;
  std::vector<DavitMatrixShape> matrix_shapes;
};

// Those with a compute queue and Vulkan 1.3, or 1.2 and what kernels take for granted of 1.3.
// Discrete GPUs come first and CPUs last. Never empty.
absl::StatusOr<std::vector<Properties>> ListDevices(const Driver& driver);

// The size of the largest heap on the device.
uint64_t DeviceMemoryBytes(const Properties& properties);
uint64_t MaxBufferBytes(const Properties& properties);

backend::DeviceDescription DescriptionOf(const Properties& properties);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_PROPERTIES_H_
