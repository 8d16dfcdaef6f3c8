// Descriptor pools.

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>

#include "hosts/vulkan_icd/device/descriptors.h"

namespace davit::icd {
namespace {

// Holds the limits that it was created with, since programs make a new pool when one is full.
class DescriptorPool : public Object<DescriptorPool, VkDescriptorPool> {
 public:
  explicit DescriptorPool(const VkDescriptorPoolCreateInfo& info) : most_sets_(info.maxSets) {
    for (const VkDescriptorPoolSize& size : std::span(info.pPoolSizes, info.poolSizeCount)) {
      room_[size.type] += size.descriptorCount;
    }
  }

  // Null if the pool is full.
  VkDescriptorSet Allocate(const std::shared_ptr<const SetLayout>& layout,
                           uint32_t variable_count) {
    const SetLayout::Binding* variable = layout->variable_binding();
    auto set = std::make_unique<DescriptorSet>();
    set->descriptors = Descriptors(
        layout, variable == nullptr
                    ? layout->descriptor_count()
                    : variable->first_descriptor + std::min(variable_count, variable->count));
    VkDescriptorSet handle = set->handle();
    AddToRoom(sets_.emplace(handle, std::move(set)).first->second->descriptors, -1);
    const auto is_overdrawn = [](const auto& each) { return each.second < 0; };
    if (sets_.size() <= most_sets_ && std::ranges::none_of(room_, is_overdrawn)) return handle;
    Free(handle);
    return VK_NULL_HANDLE;
  }

  void Free(VkDescriptorSet handle) {
    const auto set = sets_.extract(handle);
    if (set) AddToRoom(set.mapped()->descriptors, 1);
  }

  void Reset() {
    while (!sets_.empty()) Free(sets_.begin()->first);
  }

 private:
  void AddToRoom(const Descriptors& descriptors, int64_t sign) {
    for (const SetLayout::Binding& binding : descriptors.layout().bindings()) {
      const auto left = static_cast<int64_t>(descriptors.size() - binding.first_descriptor);
      room_[binding.type] += sign * std::min<int64_t>(binding.count, left);
    }
  }

  uint32_t most_sets_;
  std::map<VkDescriptorType, int64_t> room_;
  std::unordered_map<VkDescriptorSet, std::unique_ptr<DescriptorSet>> sets_;
};

}  // namespace

VkResult CreateDescriptorPool(VkDevice, const VkDescriptorPoolCreateInfo* info,
                              const VkAllocationCallbacks*, VkDescriptorPool* pool) {
  *pool = DescriptorPool::Create(*info);
  return VK_SUCCESS;
}

void DestroyDescriptorPool(VkDevice, VkDescriptorPool pool, const VkAllocationCallbacks*) {
  DescriptorPool::Destroy(pool);
}

VkResult ResetDescriptorPool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) {
  DescriptorPool::From(pool).Reset();
  return VK_SUCCESS;
}

VkResult FreeDescriptorSets(VkDevice, VkDescriptorPool pool, uint32_t count,
                            const VkDescriptorSet* sets) {
  for (VkDescriptorSet set : std::span(sets, count)) DescriptorPool::From(pool).Free(set);
  return VK_SUCCESS;
}

VkResult AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo* info,
                                VkDescriptorSet* sets) {
  const auto* counts = FindInChain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  const uint32_t count = info->descriptorSetCount;
  std::fill_n(sets, count, VK_NULL_HANDLE);
  for (uint32_t index = 0; index < count; ++index) {
    const bool has_count = counts != nullptr && index < counts->descriptorSetCount;
    sets[index] = DescriptorPool::From(info->descriptorPool)
                      .Allocate(DescriptorSetLayout::From(info->pSetLayouts[index]).layout,
                                has_count ? counts->pDescriptorCounts[index] : 0);
    if (sets[index] != VK_NULL_HANDLE) continue;
    FreeDescriptorSets(device, info->descriptorPool, index, sets);
    std::fill_n(sets, index, VK_NULL_HANDLE);
    return VK_ERROR_OUT_OF_POOL_MEMORY;
  }
  return VK_SUCCESS;
}

}  // namespace davit::icd
