// The structures in which Vulkan lists features. Each is a header and then a VkBool32 for each
// feature, and a feature has the same name in all that hold it.

#ifndef DAVIT_HOSTS_VULKAN_ICD_INSTANCE_FEATURE_STRUCTURES_H_
#define DAVIT_HOSTS_VULKAN_ICD_INSTANCE_FEATURE_STRUCTURES_H_

#include <vulkan/vulkan_core.h>

#include <string_view>

namespace davit::icd {

// The members' names in order, with spaces between. Empty for a structure of another kind, or of
// an extension that the driver never offers.
std::string_view FeaturesIn(VkStructureType type);

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_INSTANCE_FEATURE_STRUCTURES_H_
