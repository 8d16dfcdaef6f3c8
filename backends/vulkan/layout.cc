#include "backends/vulkan/layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "base/abi_bridge.h"
#include "base/checked.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

// Vulkan sets no limit, but drivers keep an array as long as the highest number.
constexpr uint32_t kHighestBinding = 65'535;

absl::Status CheckAtMost(absl::string_view what, uint64_t value, uint64_t limit) {
  if (value <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "%s is %d, and the device allows %d. Lower it, or use another device.", what, value, limit));
}

struct Planned {
  uint32_t slot = 0;
  DavitBinding binding = {};
};

// By set and binding, then by array index.
using PlannedSlots = std::map<std::pair<uint32_t, uint32_t>, std::map<uint32_t, Planned>>;

PlannedSlots SlotsOf(const DavitBindingPlan& plan) {
  PlannedSlots slots;
  uint32_t slot = 0;
  for (uint32_t index = 0; index < plan.binding_count; ++index) {
    const DavitBinding binding =
        ReadDescriptor(ElementAt(plan.bindings, plan.binding_stride, index));
    if (binding.role == DAVIT_ROLE_SHARED) continue;
    slots[{binding.set, binding.binding}][binding.array_index] = {slot++, binding};
  }
  return slots;
}

absl::Status AddElements(const std::map<uint32_t, Planned>& planned, uint32_t count,
                         const Layout::Descriptor& unplanned, Layout& layout) {
  for (uint32_t element = 0; element < count; ++element) {
    Layout::Descriptor& descriptor = layout.descriptors.emplace_back(unplanned);
    const auto found = planned.find(element);
    if (found == planned.end()) continue;
    const DavitBinding& binding = found->second.binding;
    descriptor.slot = found->second.slot;
    descriptor.has_fixed_size = binding.element_size == 0;
    descriptor.name = absl::StrCat("binding ", binding.binding, " \"", OrEmpty(binding.name), "\"");
    DAVIT_RETURN_IF_ERROR(CheckAtMost(absl::StrCat("the size in bytes of ", descriptor.name),
                                      binding.fixed_bytes, descriptor.max_bytes));
  }
  return absl::OkStatus();
}

absl::Status CheckCounts(const Layout& layout, const VkPhysicalDeviceLimits& limits) {
  const auto uniforms = static_cast<uint64_t>(
      std::ranges::count(layout.descriptors, true, &Layout::Descriptor::is_uniform));
  DAVIT_RETURN_IF_ERROR(CheckAtMost(
      "the number of uniform blocks", uniforms,
      std::min(limits.maxPerStageDescriptorUniformBuffers, limits.maxDescriptorSetUniformBuffers)));
  return CheckAtMost(
      "the number of storage buffers", layout.descriptors.size() - uniforms,
      std::min(limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers));
}

}  // namespace

absl::StatusOr<Layout> PlanLayout(const ModuleFacts& facts, const DavitBindingPlan& plan,
                                  const Properties& properties) {
  const VkPhysicalDeviceLimits& limits = properties.limits();
  const uint64_t most_descriptors = std::min(
      {limits.maxPerStageResources, properties.core11.maxPerSetDescriptors, kMostDescriptors});
  PlannedSlots slots = SlotsOf(plan);
  Layout layout;
  for (const auto& [place, used] : facts.descriptors) {
    const auto [set, binding] = place;
    const std::map<uint32_t, Planned>& planned = slots[place];
    const uint32_t count = std::max(used.count, planned.empty() ? 0 : planned.rbegin()->first + 1);
    DAVIT_RETURN_IF_ERROR(
        CheckAtMost("the highest descriptor set", set, limits.maxBoundDescriptorSets - 1));
    DAVIT_RETURN_IF_ERROR(CheckAtMost("the highest binding", binding, kHighestBinding));
    DAVIT_RETURN_IF_ERROR(
        CheckAtMost("the number of buffers", layout.descriptors.size() + count, most_descriptors));
    layout.sets.resize(set + 1);
    layout.sets[set].push_back({.binding = binding,
                                .descriptorType = used.is_uniform
                                                      ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                      : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                .descriptorCount = count,
                                .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT});
    const uint32_t max_bytes =
        used.is_uniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange;
    DAVIT_RETURN_IF_ERROR(AddElements(
        planned, count, {.is_uniform = used.is_uniform, .max_bytes = max_bytes}, layout));
  }
  DAVIT_RETURN_IF_ERROR(CheckCounts(layout, limits));
  DAVIT_RETURN_IF_ERROR(CheckAtMost("the size in bytes of the parameters", plan.parameter_bytes,
                                    limits.maxPushConstantsSize));
  DAVIT_RETURN_IF_ERROR(CheckAtMost("the size in bytes of shared memory, with Vulkan's padding,",
                                    facts.shared_bytes, limits.maxComputeSharedMemorySize));
  if (facts.uses_push_constants) {
    layout.push_constant_bytes = plan.parameter_bytes == 0
                                     ? limits.maxPushConstantsSize
                                     : static_cast<uint32_t>(RoundUp(plan.parameter_bytes, 4));
  }
  layout.pushes_descriptors = !facts.descriptors.empty() &&
                              layout.sets.back().size() == facts.descriptors.size() &&
                              layout.descriptors.size() <= properties.max_push_descriptors;
  return layout;
}

}  // namespace davit::vulkan
