#include "hosts/vulkan_icd/instance/instance.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "davit/backend.hpp"
#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/instance/properties.h"

namespace davit::icd {
namespace {

#define DAVIT_OFFER(name) {VK_##name##_EXTENSION_NAME, VK_##name##_SPEC_VERSION}
constexpr VkExtensionProperties kInstanceExtensions[] = {
    DAVIT_OFFER(KHR_DEVICE_GROUP_CREATION),
    DAVIT_OFFER(KHR_EXTERNAL_FENCE_CAPABILITIES),
    DAVIT_OFFER(KHR_EXTERNAL_MEMORY_CAPABILITIES),
    DAVIT_OFFER(KHR_EXTERNAL_SEMAPHORE_CAPABILITIES),
    DAVIT_OFFER(KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2),
};
#undef DAVIT_OFFER

// secure_getenv, because a backend can be a library to load.
std::string SettingOf(const char* variable) {
  const char* text = secure_getenv(variable);
  return text == nullptr ? "" : text;
}

bool IsSwitchedOn(const char* variable) {
  const std::string text = SettingOf(variable);
  if (text.empty() || text == "0" || text == "1") return text == "1";
  throw Failure(VK_ERROR_INITIALIZATION_FAILED,
                std::string(variable) + " is \"" + text + "\"; set it to 1 or 0");
}

// As in "cuda:1". A backend's address, as in "remote:host:7000", may end in digits too.
bool NamesOneDevice(std::string_view name, const BackendInfo& backend) {
  const bool is_path = name.substr(0, name.find(':')).find('/') != std::string_view::npos;
  const size_t colon = is_path ? name.rfind(':') : name.find(':');
  return colon != std::string_view::npos &&
         name.substr(colon + 1) == std::to_string(backend.default_device);
}

}  // namespace

Instance::Instance(const VkInstanceCreateInfo& request) {
  for (uint32_t index = 0; index < request.enabledExtensionCount; ++index) {
    const std::string name = request.ppEnabledExtensionNames[index];
    const auto matches = [&](const VkExtensionProperties& each) {
      return name == each.extensionName;
    };
    if (std::ranges::none_of(kInstanceExtensions, matches)) {
      throw Failure(VK_ERROR_EXTENSION_NOT_PRESENT, "the driver lacks " + name);
    }
    extensions_.insert(name);
  }

  const bool checks = IsSwitchedOn("DAVIT_ICD_CHECK") || IsSwitchedOn("DAVIT_CHECK");
  std::string name = SettingOf("DAVIT_ICD_BACKEND");
  if (name.empty()) name = SettingOf("DAVIT_BACKEND");
  if (name.empty()) name = "auto";
  const Backend backend = Backend::open(checks && name == "auto" ? "auto:check" : name);
  const BackendInfo& chosen = backend.info();
  if (chosen.name == "vulkan") {
    throw Failure(VK_ERROR_INCOMPATIBLE_DRIVER,
                  "the Vulkan driver cannot run on the backend vulkan, which would load it again. "
                  "Set DAVIT_ICD_BACKEND to cuda or null.");
  }
  if (!chosen.choice.empty()) Say("auto chose " + chosen.name + ", as " + chosen.choice);

  const VkApplicationInfo* program = request.pApplicationInfo;
  const InstanceChoices choices = {
      .checks = checks,
      .claims_graphics = IsSwitchedOn("DAVIT_ICD_CLAIM_GRAPHICS"),
      .requested_version = std::max(program ? program->apiVersion : 0, VK_API_VERSION_1_0)};
  const bool only_one = NamesOneDevice(name, chosen);
  const uint32_t count = only_one ? 1 : backend.device_count();
  for (uint32_t index = 0; index < count; ++index) {
    const uint32_t ordinal = only_one ? chosen.default_device : index;
    devices_.push_back(std::make_unique<PhysicalDevice>(backend, ordinal, choices));
  }
}

bool Instance::Reaches(std::string_view extension) const {
  return extensions_.contains(extension) || std::ranges::any_of(devices_, [&](const auto& device) {
           return device->offer().HasExtension(extension);
         });
}

VkResult EnumerateInstanceVersion(uint32_t* version) {
  *version = kVulkanVersion;
  return VK_SUCCESS;
}

VkResult EnumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                              VkExtensionProperties* extensions) {
  if (layer != nullptr && *layer != '\0') return VK_ERROR_LAYER_NOT_PRESENT;
  return Enumerate(kInstanceExtensions, count, extensions,
                   [](const auto& extension, auto& target) { target = extension; });
}

VkResult EnumerateInstanceLayerProperties(uint32_t* count, VkLayerProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult CreateInstance(const VkInstanceCreateInfo* request, const VkAllocationCallbacks*,
                        VkInstance* instance) {
  try {
    *instance = Instance::Create(*request);
  } catch (const Error& error) {
    throw Failure(VK_ERROR_INITIALIZATION_FAILED, error.what());
  }
  return VK_SUCCESS;
}

void DestroyInstance(VkInstance instance, const VkAllocationCallbacks*) {
  Instance::Destroy(instance);
}

VkResult EnumeratePhysicalDevices(VkInstance instance, uint32_t* count, VkPhysicalDevice* devices) {
  return Enumerate(Instance::From(instance).devices(), count, devices,
                   [](const auto& device, VkPhysicalDevice& target) { target = device->handle(); });
}

VkResult EnumeratePhysicalDeviceGroups(VkInstance instance, uint32_t* count,
                                       VkPhysicalDeviceGroupProperties* groups) {
  return Enumerate(Instance::From(instance).devices(), count, groups,
                   [](const auto& device, VkPhysicalDeviceGroupProperties& group) {
                     group = {.sType = group.sType,
                              .pNext = group.pNext,
                              .physicalDeviceCount = 1,
                              .physicalDevices = {device->handle()}};
                   });
}

}  // namespace davit::icd
