// The backend that the environment names, and its devices.

#ifndef DAVIT_HOSTS_VULKAN_ICD_INSTANCE_INSTANCE_H_
#define DAVIT_HOSTS_VULKAN_ICD_INSTANCE_INSTANCE_H_

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hosts/vulkan_icd/instance/physical_device.h"
#include "hosts/vulkan_icd/object.h"

namespace davit::icd {

class Instance : public Dispatchable<Instance, VkInstance> {
 public:
  explicit Instance(const VkInstanceCreateInfo& request);

  const std::vector<std::unique_ptr<PhysicalDevice>>& devices() const { return devices_; }
  // Whether the extension is enabled on the instance, or offered by one of its devices.
  bool Reaches(std::string_view extension) const;

 private:
  std::set<std::string, std::less<>> extensions_;
  std::vector<std::unique_ptr<PhysicalDevice>> devices_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_INSTANCE_INSTANCE_H_
