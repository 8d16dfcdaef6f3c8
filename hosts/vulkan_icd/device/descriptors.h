// Descriptor sets, and the ways to write them.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_DESCRIPTORS_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_DESCRIPTORS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "davit/abi.h"
#include "hosts/vulkan_icd/device/layouts.h"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

struct UpdateTemplate : Object<UpdateTemplate, VkDescriptorUpdateTemplate> {
  explicit UpdateTemplate(std::span<const VkDescriptorUpdateTemplateEntry> given)
      : entries(given.begin(), given.end()) {}
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
};

// The contents of a set. A descriptor that is not written is empty, and so is that of an image or a
// sampler, which no pipeline can use.
class Descriptors {
 public:
  Descriptors() = default;
  Descriptors(std::shared_ptr<const SetLayout> layout, uint32_t count)
      : layout_(std::move(layout)), ranges_(count) {}

  // For push descriptors, whose contents outlast a change to a layout that is defined alike.
  void Adopt(const std::shared_ptr<const SetLayout>& layout);

  bool has_layout() const { return layout_ != nullptr; }
  const SetLayout& layout() const { return *layout_; }
  size_t size() const { return ranges_.size(); }
  // By the layout's numbering. Empty past the end.
  DavitBufferRange At(uint32_t index) const {
    return index < ranges_.size() ? ranges_[index] : DavitBufferRange{};
  }

  void Write(const VkWriteDescriptorSet& write);
  void Write(const UpdateTemplate& update, const void* data);
  void Copy(const Descriptors& source, const VkCopyDescriptorSet& copy);

 private:
  // Fails unless the set has all `count`.
  size_t IndexOf(uint32_t binding, uint32_t element, uint32_t count) const;
  void Write(const VkDescriptorUpdateTemplateEntry& entry, const void* data);

  std::shared_ptr<const SetLayout> layout_;
  std::vector<DavitBufferRange> ranges_;
};

struct DescriptorSet : Object<DescriptorSet, VkDescriptorSet> {
  Descriptors descriptors;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_DESCRIPTORS_H_
