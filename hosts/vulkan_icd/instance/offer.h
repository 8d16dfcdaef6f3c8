// The features and extensions that follow from a device's capabilities.

#ifndef DAVIT_HOSTS_VULKAN_ICD_INSTANCE_OFFER_H_
#define DAVIT_HOSTS_VULKAN_ICD_INSTANCE_OFFER_H_

#include <vulkan/vulkan_core.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "davit/backend.hpp"

namespace davit::icd {

// What vkCreateDevice asked for.
struct Enabled {
  bool robust_buffer_access = false;
  std::set<std::string, std::less<>> extensions;
};

class Offer {
 public:
  explicit Offer(const DeviceInfo& device);

  const std::vector<VkExtensionProperties>& extensions() const { return extensions_; }
  bool HasExtension(std::string_view name) const;

  // Fills `features` and the structures of its chain.
  void Describe(VkPhysicalDeviceFeatures2& features) const;
  // Fails if `request` has a feature or an extension that is not offered.
  Enabled Grant(const VkDeviceCreateInfo& request) const;

 private:
  std::set<std::string_view> features_;
  std::vector<VkExtensionProperties> extensions_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_INSTANCE_OFFER_H_
