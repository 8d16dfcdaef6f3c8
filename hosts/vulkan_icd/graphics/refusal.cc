#include "hosts/vulkan_icd/graphics/refusal.h"

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {

void RefuseGraphics() {
  throw Failure(VK_ERROR_FEATURE_NOT_PRESENT,
                "graphics and images are not supported; Davit runs compute kernels on buffers "
                "only. Run this program on the GPU's own Vulkan driver.");
}

VkResult CreateGraphicsPipelines(VkDevice, VkPipelineCache, uint32_t count,
                                 const VkGraphicsPipelineCreateInfo*, const VkAllocationCallbacks*,
                                 VkPipeline* pipelines) {
  std::fill_n(pipelines, count, VkPipeline{});
  RefuseGraphics();
}

VkResult CreateRenderPass(VkDevice, const VkRenderPassCreateInfo*, const VkAllocationCallbacks*,
                          VkRenderPass* pass) {
  *pass = VK_NULL_HANDLE;
  RefuseGraphics();
}

VkResult CreateRenderPass2(VkDevice, const VkRenderPassCreateInfo2*, const VkAllocationCallbacks*,
                           VkRenderPass* pass) {
  *pass = VK_NULL_HANDLE;
  RefuseGraphics();
}

VkResult CreateFramebuffer(VkDevice, const VkFramebufferCreateInfo*, const VkAllocationCallbacks*,
                           VkFramebuffer* framebuffer) {
  *framebuffer = VK_NULL_HANDLE;
  RefuseGraphics();
}

void GetRenderAreaGranularity(VkDevice, VkRenderPass, VkExtent2D* granularity) {
  *granularity = {};
  RefuseGraphics();
}

void GetImageSubresourceLayout(VkDevice, VkImage, const VkImageSubresource*,
                               VkSubresourceLayout* layout) {
  *layout = {};
  RefuseGraphics();
}

// None is ever made, so the handle can only be null.
void DestroyRenderPass(VkDevice, VkRenderPass, const VkAllocationCallbacks*) {}
void DestroyFramebuffer(VkDevice, VkFramebuffer, const VkAllocationCallbacks*) {}

// No format can be used for anything. Asking is no mistake, so these say nothing.

void GetPhysicalDeviceFormatProperties(VkPhysicalDevice, VkFormat, VkFormatProperties* uses) {
  *uses = {};
}

void GetPhysicalDeviceFormatProperties2(VkPhysicalDevice, VkFormat, VkFormatProperties2* uses) {
  uses->formatProperties = {};
}

VkResult GetPhysicalDeviceImageFormatProperties(VkPhysicalDevice, VkFormat, VkImageType,
                                                VkImageTiling, VkImageUsageFlags,
                                                VkImageCreateFlags,
                                                VkImageFormatProperties* limits) {
  *limits = {};
  return VK_ERROR_FORMAT_NOT_SUPPORTED;
}

VkResult GetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice,
                                                 const VkPhysicalDeviceImageFormatInfo2*,
                                                 VkImageFormatProperties2* limits) {
  limits->imageFormatProperties = {};
  return VK_ERROR_FORMAT_NOT_SUPPORTED;
}

void GetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice, VkFormat, VkImageType,
                                                  VkSampleCountFlagBits, VkImageUsageFlags,
                                                  VkImageTiling, uint32_t* count,
                                                  VkSparseImageFormatProperties*) {
  *count = 0;
}

void GetPhysicalDeviceSparseImageFormatProperties2(VkPhysicalDevice,
                                                   const VkPhysicalDeviceSparseImageFormatInfo2*,
                                                   uint32_t* count,
                                                   VkSparseImageFormatProperties2*) {
  *count = 0;
}

}  // namespace davit::icd
