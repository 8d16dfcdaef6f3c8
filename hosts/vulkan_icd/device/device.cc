#include "hosts/vulkan_icd/device/device.h"

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                      const VkAllocationCallbacks*, VkDevice* device) {
  *device = Device::Create(PhysicalDevice::From(physical), *info);
  return VK_SUCCESS;
}

void DestroyDevice(VkDevice device, const VkAllocationCallbacks*) { Device::Destroy(device); }

void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue* queue) {
  *queue = VK_NULL_HANDLE;
  if (family != 0 || index != 0) {
    throw Failure(VK_ERROR_UNKNOWN, "the device has one queue: number 0 of family 0");
  }
  *queue = Device::From(device).queue().handle();
}

void GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  *queue = VK_NULL_HANDLE;
  if (info->flags == 0) GetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

VkResult DeviceWaitIdle(VkDevice device) {
  Device::From(device).queue().WaitIdle();
  return VK_SUCCESS;
}

void GetDeviceGroupPeerMemoryFeatures(VkDevice, uint32_t, uint32_t, uint32_t,
                                      VkPeerMemoryFeatureFlags* features) {
  *features = 0;
  throw Failure(VK_ERROR_UNKNOWN, "a group has one device, so it has no peer");
}

}  // namespace davit::icd
