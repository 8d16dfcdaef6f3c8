// A logical device.

#ifndef DAVIT_HOSTS_VULKAN_ICD_DEVICE_DEVICE_H_
#define DAVIT_HOSTS_VULKAN_ICD_DEVICE_DEVICE_H_

#include "davit/device.hpp"
#include "hosts/vulkan_icd/instance/physical_device.h"
#include "hosts/vulkan_icd/object.h"
#include "hosts/vulkan_icd/work/queue.h"

namespace davit::icd {

class Device : public Dispatchable<Device, VkDevice> {
 public:
  Device(const PhysicalDevice& physical, const VkDeviceCreateInfo& info)
      : physical_(physical),
        enabled_(physical.Enable(info)),
        device_(physical.Open()),
        queue_(device_, physical.checks()) {}

  const PhysicalDevice& physical() const { return physical_; }
  const Enabled& enabled() const { return enabled_; }
  const davit::Device& davit() const { return device_; }
  Queue& queue() { return queue_; }

 private:
  const PhysicalDevice& physical_;
  const Enabled enabled_;
  const davit::Device device_;
  Queue queue_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_DEVICE_DEVICE_H_
