// Where each slot of a plan goes among a pipeline's descriptor sets.

#ifndef DAVIT_BACKENDS_VULKAN_LAYOUT_H_
#define DAVIT_BACKENDS_VULKAN_LAYOUT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/module.h"
#include "backends/vulkan/properties.h"
#include "davit/abi_plan.h"

namespace davit::vulkan {

// Of one kernel; more than any plan has. A descriptor pool holds this many of each type.
inline constexpr uint32_t kMostDescriptors = 1024;

struct Layout {
  // One element of a binding.
  struct Descriptor {
    uint32_t slot = DAVIT_NONE;  // None if the plan leaves it out; it is then bound to nothing.
    bool is_uniform = false;
    bool has_fixed_size = false;  // So a longer range can be cut to the device's limit.
    uint32_t max_bytes = 0;
    std::string name;
  };

  // By set number. Bindings that the entry point never names are left out, so some may be empty.
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
  std::vector<Descriptor> descriptors;  // In the order of `sets`.
  uint32_t push_constant_bytes = 0;
  bool pushes_descriptors = false;  // It has one set that is not empty: the last.
};

// RESOURCE_EXHAUSTED past any of the device's limits on descriptors.
absl::StatusOr<Layout> PlanLayout(const ModuleFacts& facts, const DavitBindingPlan& plan,
                                  const Properties& properties);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_LAYOUT_H_
