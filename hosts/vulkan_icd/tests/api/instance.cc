#include "hosts/vulkan_icd/tests/api/instance.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace davit::icd::tests {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

bool HasValidationLayer() {
  return std::ranges::any_of(List<VkLayerProperties>(vkEnumerateInstanceLayerProperties),
                             [](const VkLayerProperties& layer) {
                               return std::string_view(layer.layerName) == kValidationLayer;
                             });
}

VKAPI_ATTR VkBool32 VKAPI_CALL FailTest(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                        VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                        const VkDebugUtilsMessengerCallbackDataEXT* data,
                                        void* /*context*/) {
  ADD_FAILURE() << "vulkan validation: " << data->pMessageIdName << ": " << data->pMessage;
  return VK_FALSE;
}

class SharedInstance {
 public:
  explicit SharedInstance(bool validated) {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    const auto hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT checks = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                            .enabledValidationFeatureCount = 1,
                                            .pEnabledValidationFeatures = &hazards};
    const std::array extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                   VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    if (validated) {
      info.pNext = &checks;
      info.enabledLayerCount = 1;
      info.ppEnabledLayerNames = &kValidationLayer;
      info.enabledExtensionCount = extensions.size();
      info.ppEnabledExtensionNames = extensions.data();
    }
    Check(vkCreateInstance(&info, nullptr, &instance_));
    if (validated) Listen();

    physical_ = List<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance_).at(0);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical_, &properties);
    std::cout << "On " << properties.deviceName << (validated ? ", with" : ", without")
              << " the validation layer\n";
  }
  SharedInstance(const SharedInstance&) = delete;
  SharedInstance& operator=(const SharedInstance&) = delete;

  ~SharedInstance() {
    if (messenger_ != VK_NULL_HANDLE) {
      reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
          instance_, "vkDestroyDebugUtilsMessengerEXT"))(instance_, messenger_, nullptr);
    }
    vkDestroyInstance(instance_, nullptr);
  }

  VkPhysicalDevice physical() const { return physical_; }

 private:
  void Listen() {
    const VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = FailTest};
    Check(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
        instance_, "vkCreateDebugUtilsMessengerEXT"))(instance_, &info, nullptr, &messenger_));
  }

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
};

// They end with the tests, before the exit handlers of any driver.
class SharedInstances : public testing::Environment {
 public:
  static SharedInstances* Register() {
    SharedInstances* instances = std::make_unique<SharedInstances>().release();
    testing::AddGlobalTestEnvironment(instances);
    return instances;
  }

  void SetUp() override { has_layer_ = HasValidationLayer(); }
  void TearDown() override { instances_.clear(); }

  const SharedInstance& Get(bool validated) {
    validated = validated && has_layer_;
    return instances_.try_emplace(validated, validated).first->second;
  }

 private:
  bool has_layer_ = false;
  std::map<bool, SharedInstance> instances_;
};

SharedInstances* const shared_instances = SharedInstances::Register();

}  // namespace

void Check(VkResult result, std::source_location where) {
  if (result == VK_SUCCESS) return;
  throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) +
                           ": VkResult " + std::to_string(result));
}

VkPhysicalDevice FirstDevice(bool validated) { return shared_instances->Get(validated).physical(); }

}  // namespace davit::icd::tests
