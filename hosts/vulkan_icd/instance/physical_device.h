// A device of the backend, as Vulkan sees it.

#ifndef DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PHYSICAL_DEVICE_H_
#define DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PHYSICAL_DEVICE_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "davit/backend.hpp"
#include "davit/device.hpp"
#include "hosts/vulkan_icd/instance/offer.h"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

// What the user and the program chose for all of an instance's devices.
struct InstanceChoices {
  bool checks = false;
  bool claims_graphics = false;
  uint32_t requested_version = VK_API_VERSION_1_0;
};

class PhysicalDevice : public Dispatchable<PhysicalDevice, VkPhysicalDevice> {
 public:
  // Fails if the device cannot serve Vulkan, or cannot check when asked to.
  PhysicalDevice(Backend backend, uint32_t ordinal, const InstanceChoices& choices);

  const Backend& backend() const { return backend_; }
  const DeviceInfo& info() const { return info_; }
  const Offer& offer() const { return offer_; }
  const VkPhysicalDeviceProperties& properties() const { return properties_; }
  // A type that the host can see is Memory::kHost, and any other is Memory::kDevice.
  const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
  // The version of Vulkan that the program was written for.
  uint32_t requested_version() const { return choices_.requested_version; }
  // Whether its queue family says that it can draw, for programs that take no other.
  bool claims_graphics() const { return choices_.claims_graphics; }

  // Whether its devices run the checker.
  bool checks() const { return choices_.checks; }
  // Fails if `request` has a feature, an extension or a queue that the device lacks.
  Enabled Enable(const VkDeviceCreateInfo& request) const;
  davit::Device Open() const;

  // The bytes allocated from the heap of a memory type. Whoever allocates or frees keeps it true.
  std::atomic<uint64_t>& usage(uint32_t type) const {
    return usage_[memory_.memoryTypes[type].heapIndex];
  }
  void Describe(VkPhysicalDeviceMemoryBudgetPropertiesEXT& budget) const;

 private:
  Backend backend_;
  DeviceInfo info_;
  Offer offer_;
  VkPhysicalDeviceProperties properties_;
  VkPhysicalDeviceMemoryProperties memory_;
  InstanceChoices choices_;
  mutable std::array<std::atomic<uint64_t>, 2> usage_ = {};
  // Only an open device knows how much memory is free.
  mutable std::once_flag gauge_opened_;
  mutable std::optional<davit::Device> gauge_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_INSTANCE_PHYSICAL_DEVICE_H_
