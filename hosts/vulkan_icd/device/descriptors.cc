#include "hosts/vulkan_icd/device/descriptors.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "hosts/vulkan_icd/device/memory.h"
#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// Drivers let a range that runs past its buffer pass, and programs have come to rely on it.
DavitBufferRange RangeOf(const VkDescriptorBufferInfo& info) {
  if (info.buffer == VK_NULL_HANDLE) return {};
  DavitBufferRange range = Buffer::From(info.buffer).Range(info.offset, VK_WHOLE_SIZE);
  range.size = std::min(range.size, info.range);
  return range;
}

}  // namespace

void Descriptors::Adopt(const std::shared_ptr<const SetLayout>& layout) {
  if (layout == layout_) return;
  ranges_.resize(layout->descriptor_count());
  layout_ = layout;
}

void Descriptors::Write(const VkWriteDescriptorSet& write) {
  Write({.dstBinding = write.dstBinding,
         .dstArrayElement = write.dstArrayElement,
         .descriptorCount = write.descriptorCount,
         .descriptorType = write.descriptorType,
         .stride = sizeof(VkDescriptorBufferInfo)},
        write.pBufferInfo);
}

void Descriptors::Write(const UpdateTemplate& update, const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : update.entries) Write(entry, data);
}

void Descriptors::Copy(const Descriptors& source, const VkCopyDescriptorSet& copy) {
  const uint32_t count = copy.descriptorCount;
  const size_t from = source.IndexOf(copy.srcBinding, copy.srcArrayElement, count);
  const size_t to = IndexOf(copy.dstBinding, copy.dstArrayElement, count);
  std::copy_n(source.ranges_.data() + from, count, ranges_.data() + to);
}

size_t Descriptors::IndexOf(uint32_t binding, uint32_t element, uint32_t count) const {
  const SetLayout::Binding* found = layout_->Find(binding);
  if (found == nullptr) {
    throw Failure(VK_ERROR_UNKNOWN, "the set's layout has no binding " + std::to_string(binding));
  }
  const size_t first = size_t{found->first_descriptor} + element;
  if (first + count > ranges_.size()) {
    throw Failure(VK_ERROR_UNKNOWN, std::to_string(count) + " descriptors from element " +
                                        std::to_string(element) + " of binding " +
                                        std::to_string(binding) + " run past the end of the set");
  }
  return first;
}

void Descriptors::Write(const VkDescriptorUpdateTemplateEntry& entry, const void* data) {
  if (!IsBufferDescriptor(entry.descriptorType)) return;
  const size_t first = IndexOf(entry.dstBinding, entry.dstArrayElement, entry.descriptorCount);
  for (size_t index = 0; index < entry.descriptorCount; ++index) {
    VkDescriptorBufferInfo info;
    std::memcpy(&info, static_cast<const std::byte*>(data) + entry.offset + index * entry.stride,
                sizeof(info));
    ranges_[first + index] = RangeOf(info);
  }
}

void UpdateDescriptorSets(VkDevice, uint32_t write_count, const VkWriteDescriptorSet* writes,
                          uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    DescriptorSet::From(write.dstSet).descriptors.Write(write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    DescriptorSet::From(copy.dstSet)
        .descriptors.Copy(DescriptorSet::From(copy.srcSet).descriptors, copy);
  }
}

VkResult CreateDescriptorUpdateTemplate(VkDevice, const VkDescriptorUpdateTemplateCreateInfo* info,
                                        const VkAllocationCallbacks*,
                                        VkDescriptorUpdateTemplate* update) {
  *update = UpdateTemplate::Create(
      std::span(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount));
  return VK_SUCCESS;
}

void DestroyDescriptorUpdateTemplate(VkDevice, VkDescriptorUpdateTemplate update,
                                     const VkAllocationCallbacks*) {
  UpdateTemplate::Destroy(update);
}

void UpdateDescriptorSetWithTemplate(VkDevice, VkDescriptorSet set,
                                     VkDescriptorUpdateTemplate update, const void* data) {
  DescriptorSet::From(set).descriptors.Write(UpdateTemplate::From(update), data);
}

}  // namespace davit::icd
