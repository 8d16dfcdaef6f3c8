// A device of the backend, as Vulkan sees it.

#ifndef DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PHYSICAL_DEVICE_H_
#define DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PHYSICAL_DEVICE_H_

#include <cstdint>
#include <set>
#include <string>

#include "davit/backend.hpp"
#include "davit/device.hpp"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

// What vkCreateDevice asked for.
struct Enabled {
  bool robust_buffer_access = false;
  std::set<std::string, std::less<>> extensions;
};

class PhysicalDevice : public Dispatchable<PhysicalDevice, VkPhysicalDevice> {
 public:
  const DeviceInfo& info() const;
  const VkPhysicalDeviceProperties& properties() const;
  // A type that the host can see is Memory::kHost, and any other is Memory::kDevice.
  const VkPhysicalDeviceMemoryProperties& memory() const;

  // Whether its devices run the checker.
  bool checks() const;
  // Fails if `request` has a feature, an extension or a queue that the device lacks.
  Enabled Enable(const VkDeviceCreateInfo& request) const;
  davit::Device Open() const;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PHYSICAL_DEVICE_H_
