// Images, views and samplers that hold nothing. Compute programs such as ncnn make them at start-up
// to fill descriptors that no kernel reads. A kernel or a command that uses one is refused.

#include <cstdint>

#include "hosts/vulkan_icd/device/memory.h"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {
namespace {

template <typename Handle>
class Placeholder : public Object<Placeholder<Handle>, Handle> {};

template <typename Handle>
VkResult CreatePlaceholder(Handle* handle) {
  *handle = Placeholder<Handle>::Create();
  return VK_SUCCESS;
}

template <typename Handle>
void DestroyPlaceholder(Handle handle) {
  Placeholder<Handle>::Destroy(handle);
}

// An image needs no memory, but an allocation may not be empty.
constexpr uint64_t kImageBytes = 16;

}  // namespace

VkResult CreateImage(VkDevice, const VkImageCreateInfo*, const VkAllocationCallbacks*,
                     VkImage* handle) {
  return CreatePlaceholder(handle);
}

void DestroyImage(VkDevice, VkImage handle, const VkAllocationCallbacks*) {
  DestroyPlaceholder(handle);
}

VkResult CreateImageView(VkDevice, const VkImageViewCreateInfo*, const VkAllocationCallbacks*,
                         VkImageView* handle) {
  return CreatePlaceholder(handle);
}

void DestroyImageView(VkDevice, VkImageView handle, const VkAllocationCallbacks*) {
  DestroyPlaceholder(handle);
}

VkResult CreateBufferView(VkDevice, const VkBufferViewCreateInfo*, const VkAllocationCallbacks*,
                          VkBufferView* handle) {
  return CreatePlaceholder(handle);
}

void DestroyBufferView(VkDevice, VkBufferView handle, const VkAllocationCallbacks*) {
  DestroyPlaceholder(handle);
}

VkResult CreateSampler(VkDevice, const VkSamplerCreateInfo*, const VkAllocationCallbacks*,
                       VkSampler* handle) {
  return CreatePlaceholder(handle);
}

void DestroySampler(VkDevice, VkSampler handle, const VkAllocationCallbacks*) {
  DestroyPlaceholder(handle);
}

VkResult CreateSamplerYcbcrConversion(VkDevice, const VkSamplerYcbcrConversionCreateInfo*,
                                      const VkAllocationCallbacks*,
                                      VkSamplerYcbcrConversion* handle) {
  return CreatePlaceholder(handle);
}

void DestroySamplerYcbcrConversion(VkDevice, VkSamplerYcbcrConversion handle,
                                   const VkAllocationCallbacks*) {
  DestroyPlaceholder(handle);
}

void GetImageMemoryRequirements(VkDevice device, VkImage, VkMemoryRequirements* needs) {
  *needs = RequirementsOf(device, kImageBytes);
}

void GetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2*,
                                 VkMemoryRequirements2* needs) {
  FillRequirements(device, kImageBytes, *needs);
}

void GetDeviceImageMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements*,
                                      VkMemoryRequirements2* needs) {
  FillRequirements(device, kImageBytes, *needs);
}

VkResult BindImageMemory(VkDevice, VkImage, VkDeviceMemory, VkDeviceSize) { return VK_SUCCESS; }
VkResult BindImageMemory2(VkDevice, uint32_t, const VkBindImageMemoryInfo*) { return VK_SUCCESS; }

void GetImageSparseMemoryRequirements(VkDevice, VkImage, uint32_t* count,
                                      VkSparseImageMemoryRequirements*) {
  *count = 0;
}

void GetImageSparseMemoryRequirements2(VkDevice, const VkImageSparseMemoryRequirementsInfo2*,
                                       uint32_t* count, VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

void GetDeviceImageSparseMemoryRequirements(VkDevice, const VkDeviceImageMemoryRequirements*,
                                            uint32_t* count, VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

}  // namespace davit::icd
