// The layouts of descriptor sets and of pipelines.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_LAYOUTS_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_LAYOUTS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

bool IsBufferDescriptor(VkDescriptorType type);
bool IsDynamicDescriptor(VkDescriptorType type);

// Numbers a set's descriptors through, in the order of their bindings. An update that runs past the
// end of one binding therefore goes on in the next, as Vulkan asks.
class SetLayout {
 public:
  struct Binding {
    uint32_t number = 0;
    VkDescriptorType type{};
    uint32_t count = 0;
    VkDescriptorBindingFlags flags = 0;
    uint32_t first_descriptor = 0;
    uint32_t first_dynamic_offset = 0;
  };

  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo& info);

  std::span<const Binding> bindings() const { return bindings_; }
  const Binding* Find(uint32_t number) const;
  // The last binding, if each set chooses its count. Otherwise null.
  const Binding* variable_binding() const;
  uint32_t descriptor_count() const { return descriptor_count_; }
  uint32_t dynamic_count() const { return dynamic_count_; }

 private:
  std::vector<Binding> bindings_;
  uint32_t descriptor_count_ = 0;
  uint32_t dynamic_count_ = 0;
};

// Shared, since a program may destroy a layout before what was made from it.
struct DescriptorSetLayout : Object<DescriptorSetLayout, VkDescriptorSetLayout> {
  explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
      : layout(std::make_shared<const SetLayout>(info)) {}
  std::shared_ptr<const SetLayout> layout;
};

class PipelineLayout : public Object<PipelineLayout, VkPipelineLayout> {
 public:
  explicit PipelineLayout(const VkPipelineLayoutCreateInfo& info);

  // Fails if there is none.
  const std::shared_ptr<const SetLayout>& set(uint32_t number) const;
  const SetLayout::Binding* Find(uint32_t set, uint32_t binding) const;

 private:
  std::vector<std::shared_ptr<const SetLayout>> sets_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_LAYOUTS_H_
