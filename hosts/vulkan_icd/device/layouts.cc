#include "hosts/vulkan_icd/device/layouts.h"

#include <algorithm>
#include <string>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// Of one set. Each takes memory, even if it is never written.
constexpr uint64_t kMostDescriptors = 1 << 20;

VkDescriptorBindingFlags FlagsOfBinding(const VkDescriptorSetLayoutCreateInfo& info,
                                        uint32_t index) {
  const auto* flags = FindInChain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  return flags != nullptr && index < flags->bindingCount ? flags->pBindingFlags[index] : 0;
}

uint64_t CountDescriptors(const VkDescriptorSetLayoutCreateInfo& info) {
  uint64_t count = 0;
  for (const auto& binding : std::span(info.pBindings, info.bindingCount)) {
    count += binding.descriptorCount;
  }
  return count;
}

// Null if there is none.
const char* ObjectionTo(const VkDescriptorSetLayoutCreateInfo& info) {
  for (uint32_t index = 0; index < info.bindingCount; ++index) {
    if ((FlagsOfBinding(info, index) & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) != 0) {
      return "update-after-bind is not supported; write descriptors before binding their set";
    }
    if (info.pBindings[index].descriptorType > VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) {
      return "only the descriptor types of Vulkan 1.0 are supported";
    }
  }
  return CountDescriptors(info) > kMostDescriptors ? "a set has at most 2^20 descriptors" : nullptr;
}

}  // namespace

bool IsDynamicDescriptor(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool IsBufferDescriptor(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
         IsDynamicDescriptor(type);
}

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info) {
  if (const char* objection = ObjectionTo(info)) {
    throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, objection);
  }
  for (uint32_t index = 0; index < info.bindingCount; ++index) {
    const VkDescriptorSetLayoutBinding& given = info.pBindings[index];
    bindings_.push_back(
        {given.binding, given.descriptorType, given.descriptorCount, FlagsOfBinding(info, index)});
  }
  std::ranges::sort(bindings_, {}, &Binding::number);
  for (Binding& binding : bindings_) {
    binding.first_descriptor = descriptor_count_;
    binding.first_dynamic_offset = dynamic_count_;
    descriptor_count_ += binding.count;
    if (IsDynamicDescriptor(binding.type)) dynamic_count_ += binding.count;
  }
}

const SetLayout::Binding* SetLayout::Find(uint32_t number) const {
  const auto found = std::ranges::lower_bound(bindings_, number, {}, &Binding::number);
  return found != bindings_.end() && found->number == number ? &*found : nullptr;
}

const SetLayout::Binding* SetLayout::variable_binding() const {
  if (bindings_.empty()) return nullptr;
  const Binding& last = bindings_.back();
  return (last.flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0 ? &last : nullptr;
}

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
  for (VkDescriptorSetLayout handle : std::span(info.pSetLayouts, info.setLayoutCount)) {
    sets_.push_back(handle == VK_NULL_HANDLE ? nullptr : DescriptorSetLayout::From(handle).layout);
  }
}

const std::shared_ptr<const SetLayout>& PipelineLayout::set(uint32_t number) const {
  if (number < sets_.size() && sets_[number] != nullptr) return sets_[number];
  throw Failure(VK_ERROR_UNKNOWN, "the pipeline layout has no set " + std::to_string(number));
}

const SetLayout::Binding* PipelineLayout::Find(uint32_t set, uint32_t binding) const {
  return set < sets_.size() && sets_[set] != nullptr ? sets_[set]->Find(binding) : nullptr;
}

VkResult CreateDescriptorSetLayout(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                   const VkAllocationCallbacks*, VkDescriptorSetLayout* layout) {
  *layout = DescriptorSetLayout::Create(*info);
  return VK_SUCCESS;
}

void DestroyDescriptorSetLayout(VkDevice, VkDescriptorSetLayout layout,
                                const VkAllocationCallbacks*) {
  DescriptorSetLayout::Destroy(layout);
}

void GetDescriptorSetLayoutSupport(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                   VkDescriptorSetLayoutSupport* support) {
  support->supported = ObjectionTo(*info) == nullptr ? VK_TRUE : VK_FALSE;
  auto* variable = FindInChain<VkDescriptorSetVariableDescriptorCountLayoutSupport>(
      support->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
  if (variable == nullptr) return;
  variable->maxVariableDescriptorCount = 0;
  if (support->supported == VK_FALSE) return;
  const SetLayout layout(*info);
  if (const SetLayout::Binding* last = layout.variable_binding()) {
    variable->maxVariableDescriptorCount = kMostDescriptors - last->first_descriptor;
  }
}

VkResult CreatePipelineLayout(VkDevice, const VkPipelineLayoutCreateInfo* info,
                              const VkAllocationCallbacks*, VkPipelineLayout* layout) {
  *layout = PipelineLayout::Create(*info);
  return VK_SUCCESS;
}

void DestroyPipelineLayout(VkDevice, VkPipelineLayout layout, const VkAllocationCallbacks*) {
  PipelineLayout::Destroy(layout);
}

}  // namespace davit::icd
