// The features and extensions of a device that serve compute kernels.

#ifndef DAVIT_BACKENDS_VULKAN_FEATURES_H_
#define DAVIT_BACKENDS_VULKAN_FEATURES_H_

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "backends/vulkan/driver.h"

namespace davit::vulkan {

// Under the names that the Vulkan specification gives them, so that an error can quote one.
using FeatureNames = absl::flat_hash_set<std::string>;

// Asks the device, and keeps the answer in the form in which vkCreateDevice enables it.
class Features {
 public:
  // `version` is the device's: 1.2 or later.
  Features(const Driver& driver, VkPhysicalDevice device, uint32_t version);
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  const FeatureNames& names() const { return names_; }
  const std::vector<const char*>& extensions() const { return extensions_; }
  const VkPhysicalDeviceFeatures2& chain() const { return core_; }

 private:
  // The shape of every extension's struct of features. It lets old headers build a plugin that uses
  // new extensions.
  struct Block {
    VkStructureType type = {};
    void* next = nullptr;
    std::array<VkBool32, 16> flags = {};
  };

  void KeepCore();

  VkPhysicalDeviceFeatures2 core_ = {};
  VkPhysicalDeviceVulkan11Features core11_ = {};
  VkPhysicalDeviceVulkan12Features core12_ = {};
  VkPhysicalDeviceVulkan13Features core13_ = {};  // Left out of the chain for Vulkan 1.2.
  std::deque<Block> blocks_;
  std::vector<const char*> extensions_;
  FeatureNames names_;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_FEATURES_H_
