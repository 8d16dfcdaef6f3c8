// Calls the driver as the loader does, since the loader would hide some of its answers.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <tuple>
#include <vector>

#include "davit/backend.hpp"

namespace davit::icd {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;

#define DRIVER(name) reinterpret_cast<PFN_##name>(vk_icdGetInstanceProcAddr(instance_, #name))

class Driver : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name :
         {"DAVIT_CHECK", "DAVIT_ICD_CHECK", "DAVIT_ICD_CLAIM_GRAPHICS", "DAVIT_NULL_DEVICES"}) {
      unsetenv(name);
    }
  }
  void TearDown() override {
    if (device_ != VK_NULL_HANDLE) DRIVER(vkDestroyDevice)(device_, nullptr);
    if (instance_ != VK_NULL_HANDLE) DRIVER(vkDestroyInstance)(instance_, nullptr);
  }

  VkResult Start(const char* backend, uint32_t version = VK_API_VERSION_1_2,
                 const std::vector<const char*>& extensions = {}) {
    setenv("DAVIT_ICD_BACKEND", backend, 1);
    const VkApplicationInfo program = {.apiVersion = version};
    const VkInstanceCreateInfo request = {
        .pApplicationInfo = &program,
        .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
        .ppEnabledExtensionNames = extensions.data()};
    return DRIVER(vkCreateInstance)(&request, nullptr, &instance_);
  }

  std::string RefusalOf(const char* backend) {
    testing::internal::CaptureStderr();
    EXPECT_LT(Start(backend), VK_SUCCESS);
    return testing::internal::GetCapturedStderr();
  }

  std::vector<VkPhysicalDevice> Devices() {
    std::vector<VkPhysicalDevice> devices(8);
    uint32_t count = 8;
    EXPECT_EQ(DRIVER(vkEnumeratePhysicalDevices)(instance_, &count, devices.data()), VK_SUCCESS);
    devices.resize(count);
    return devices;
  }

  VkResult OpenDevice(const std::vector<const char*>& extensions = {}, uint32_t queue_count = 1) {
    const VkDeviceQueueCreateInfo queues = {.queueCount = queue_count};
    const VkDeviceCreateInfo request = {
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues,
        .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
        .ppEnabledExtensionNames = extensions.data()};
    return DRIVER(vkCreateDevice)(Devices().at(0), &request, nullptr, &device_);
  }

  template <typename Structure>
  Structure PropertiesOf(VkStructureType type, size_t device = 0) {
    Structure wanted = {.sType = type};
    VkPhysicalDeviceProperties2 all = {.pNext = &wanted};
    DRIVER(vkGetPhysicalDeviceProperties2)(Devices().at(device), &all);
    return wanted;
  }

  std::vector<uint8_t> UuidOf(size_t device) {
    const auto identity = PropertiesOf<VkPhysicalDeviceIDProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, device);
    return {identity.deviceUUID, identity.deviceUUID + VK_UUID_SIZE};
  }

  bool InstanceHas(const char* name) { return vk_icdGetInstanceProcAddr(instance_, name); }
  bool DeviceHas(const char* name) { return DRIVER(vkGetDeviceProcAddr)(device_, name); }

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
};

TEST_F(Driver, NegotiationTakesTheOlderOfTheTwoVersions) {
  for (const uint32_t loaders : {5, 7, 99}) {
    uint32_t version = loaders;
    EXPECT_EQ(vk_icdNegotiateLoaderICDInterfaceVersion(&version), VK_SUCCESS);
    EXPECT_EQ(version, std::min(loaders, 7U));
  }
  uint32_t version = 4;
  EXPECT_EQ(vk_icdNegotiateLoaderICDInterfaceVersion(&version), VK_ERROR_INCOMPATIBLE_DRIVER);
}

TEST_F(Driver, TheQueueClaimsGraphicsOnlyWhenAskedTo) {
  for (const bool asked : {false, true}) {
    setenv("DAVIT_ICD_CLAIM_GRAPHICS", asked ? "1" : "", 1);
    ASSERT_EQ(Start("null"), VK_SUCCESS);
    uint32_t count = 1;
    VkQueueFamilyProperties family = {};
    DRIVER(vkGetPhysicalDeviceQueueFamilyProperties)(Devices().at(0), &count, &family);
    EXPECT_EQ((family.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0, asked);
    EXPECT_NE(family.queueFlags & VK_QUEUE_COMPUTE_BIT, 0U);
    VkPhysicalDeviceProperties properties = {};
    DRIVER(vkGetPhysicalDeviceProperties)(Devices().at(0), &properties);
    EXPECT_EQ(properties.limits.maxFragmentCombinedOutputResources,
              asked ? properties.limits.maxPerStageDescriptorStorageBuffers : 0);
    DRIVER(vkDestroyInstance)(instance_, nullptr);
    instance_ = VK_NULL_HANDLE;
  }
}

TEST_F(Driver, AnInstanceHasTheCommandsOfItsExtensionsAndNoGlobalOnes) {
  EXPECT_TRUE(InstanceHas("vkEnumerateInstanceVersion"));
  EXPECT_TRUE(InstanceHas("vkGetInstanceProcAddr"));
  EXPECT_FALSE(InstanceHas("vkCreateDevice"));
  ASSERT_EQ(Start("null", VK_API_VERSION_1_0, {"VK_KHR_device_group_creation"}), VK_SUCCESS);
  EXPECT_FALSE(InstanceHas("vkEnumerateInstanceVersion"));
  EXPECT_TRUE(InstanceHas("vkGetInstanceProcAddr"));
  EXPECT_TRUE(InstanceHas("vkEnumeratePhysicalDeviceGroupsKHR"));
  EXPECT_FALSE(InstanceHas("vkGetPhysicalDeviceFeatures2KHR"));
  EXPECT_TRUE(InstanceHas("vkCmdPushDescriptorSetKHR"));
  EXPECT_FALSE(InstanceHas("vkCreateSwapchainKHR"));
  EXPECT_TRUE(vk_icdGetPhysicalDeviceProcAddr(instance_, "vkGetPhysicalDeviceToolPropertiesEXT"));
  EXPECT_FALSE(vk_icdGetPhysicalDeviceProcAddr(instance_, "vkCmdDispatch"));
}

TEST_F(Driver, ADeviceHasTheCommandsOfTheRequestedVersionAndOfItsExtensions) {
  ASSERT_EQ(Start("null", VK_API_VERSION_1_1), VK_SUCCESS);
  ASSERT_EQ(OpenDevice({"VK_KHR_timeline_semaphore"}), VK_SUCCESS);
  EXPECT_TRUE(DeviceHas("vkCmdDispatchBase"));
  EXPECT_FALSE(DeviceHas("vkCmdDispatchBaseKHR"));
  EXPECT_FALSE(DeviceHas("vkWaitSemaphores"));
  EXPECT_TRUE(DeviceHas("vkWaitSemaphoresKHR"));
  EXPECT_FALSE(DeviceHas("vkGetPhysicalDeviceFeatures"));
}

TEST_F(Driver, EachDeviceIsListedUnlessOneIsNamed) {
  setenv("DAVIT_NULL_DEVICES", "3", 1);
  ASSERT_EQ(Start("null"), VK_SUCCESS);
  ASSERT_EQ(Devices().size(), 3U);
  const std::vector<uint8_t> second = UuidOf(1);
  EXPECT_NE(UuidOf(0), second);
  VkPhysicalDevice first = VK_NULL_HANDLE;
  uint32_t room = 1;
  EXPECT_EQ(DRIVER(vkEnumeratePhysicalDevices)(instance_, &room, &first), VK_INCOMPLETE);
  DRIVER(vkDestroyInstance)(instance_, nullptr);
  instance_ = VK_NULL_HANDLE;

  ASSERT_EQ(Start("null:1"), VK_SUCCESS);
  ASSERT_EQ(Devices().size(), 1U);
  EXPECT_EQ(UuidOf(0), second);
}

TEST_F(Driver, ABadSettingIsExplained) {
  EXPECT_THAT(RefusalOf("nowhere"), HasSubstr("there is no backend \"nowhere\""));
  EXPECT_THAT(RefusalOf("vulkan"), HasSubstr("vulkan"));
  setenv("DAVIT_ICD_CHECK", "yes", 1);
  EXPECT_THAT(RefusalOf("null"), HasSubstr("DAVIT_ICD_CHECK is \"yes\""));
}

TEST_F(Driver, ASecondQueueIsRefused) {
  ASSERT_EQ(Start("null"), VK_SUCCESS);
  EXPECT_EQ(OpenDevice({}, 2), VK_ERROR_INITIALIZATION_FAILED);
}

TEST_F(Driver, LimitsAreTheBackends) {
  ASSERT_EQ(Start("null"), VK_SUCCESS);
  const DeviceInfo info = Backend::open("null").device_info();
  VkPhysicalDeviceProperties properties;
  DRIVER(vkGetPhysicalDeviceProperties)(Devices()[0], &properties);
  const VkPhysicalDeviceLimits& limits = properties.limits;
  EXPECT_EQ(properties.deviceType, VK_PHYSICAL_DEVICE_TYPE_CPU);
  EXPECT_EQ(limits.maxComputeSharedMemorySize, info.max_shared_bytes);
  EXPECT_EQ(limits.maxPushConstantsSize, info.max_parameter_bytes);
  EXPECT_EQ(limits.maxPerStageDescriptorStorageBuffers, info.max_bindings);
  EXPECT_THAT(limits.maxComputeWorkGroupSize, ElementsAreArray(info.max_workgroup_size));
  EXPECT_THAT(limits.maxComputeWorkGroupCount, ElementsAreArray(info.max_grid));
  const auto subgroups = PropertiesOf<VkPhysicalDeviceSubgroupProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  const auto core = PropertiesOf<VkPhysicalDeviceVulkan11Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  EXPECT_EQ(subgroups.subgroupSize, info.subgroup_size);
  EXPECT_EQ(core.subgroupSize, info.subgroup_size);
  EXPECT_EQ(core.subgroupSupportedOperations, subgroups.supportedOperations);
  EXPECT_EQ(core.maxMemoryAllocationSize, info.max_buffer_bytes);
}

TEST_F(Driver, ItClaimsNoConformanceAndNoOtherDriversIdentity) {
  ASSERT_EQ(Start("null"), VK_SUCCESS);
  const auto driver = PropertiesOf<VkPhysicalDeviceDriverProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  EXPECT_STREQ(driver.driverName, "Davit");
  EXPECT_EQ(static_cast<int>(driver.driverID), 0);
  EXPECT_EQ(driver.conformanceVersion.major, 0);
}

TEST_F(Driver, TheBudgetCountsAllocations) {
  ASSERT_EQ(Start("null"), VK_SUCCESS);
  ASSERT_EQ(OpenDevice(), VK_SUCCESS);
  const auto usage = [&] {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all = {.pNext = &budget};
    DRIVER(vkGetPhysicalDeviceMemoryProperties2)(Devices()[0], &all);
    EXPECT_GT(budget.heapBudget[0], budget.heapUsage[0]);
    EXPECT_LE(budget.heapBudget[0], all.memoryProperties.memoryHeaps[0].size);
    return budget.heapUsage[0];
  };
  const VkMemoryAllocateInfo request = {.allocationSize = 4096};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  ASSERT_EQ(DRIVER(vkAllocateMemory)(device_, &request, nullptr, &memory), VK_SUCCESS);
  EXPECT_EQ(usage(), 4096U);
  DRIVER(vkFreeMemory)(device_, memory, nullptr);
  EXPECT_EQ(usage(), 0U);
}

TEST_F(Driver, TheCheckerIsListedAsATool) {
  setenv("DAVIT_ICD_CHECK", "1", 1);
  ASSERT_EQ(Start("auto"), VK_SUCCESS);
  VkPhysicalDeviceToolProperties tool = {};
  uint32_t count = 1;
  EXPECT_EQ(DRIVER(vkGetPhysicalDeviceToolPropertiesEXT)(Devices()[0], &count, &tool), VK_SUCCESS);
  EXPECT_STREQ(tool.name, "Davit's checker");
}

#if defined(VK_KHR_cooperative_matrix) && defined(DAVIT_NEW_SPIRV_TOOLS)
TEST_F(Driver, MatrixShapesAreTheBackends) {
  ASSERT_EQ(Start("null"), VK_SUCCESS);
  const std::vector<MatrixShape> shapes = Backend::open("null").device_info().matrix_shapes;
  std::vector<VkCooperativeMatrixPropertiesKHR> listed(shapes.size() + 1);
  auto count = static_cast<uint32_t>(listed.size());
  DRIVER(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)(Devices()[0], &count, listed.data());
  ASSERT_EQ(count, shapes.size());
  for (uint32_t index = 0; index < count; ++index) {
    const MatrixShape& shape = shapes[index];
    const VkCooperativeMatrixPropertiesKHR& entry = listed[index];
    EXPECT_EQ(std::tie(entry.MSize, entry.NSize, entry.KSize), std::tie(shape.m, shape.n, shape.k));
    EXPECT_EQ(entry.AType == VK_COMPONENT_TYPE_SINT8_KHR, shape.a_type == ScalarType::kInt8);
    EXPECT_EQ(entry.BType == VK_COMPONENT_TYPE_UINT8_KHR, shape.b_type == ScalarType::kUint8);
    EXPECT_EQ(entry.CType == VK_COMPONENT_TYPE_FLOAT32_KHR, shape.c_type == ScalarType::kFloat32);
  }
}
#endif

#ifdef DAVIT_SIMULATED_CUDA
TEST_F(Driver, AGpuHasItsVendorItsIdentityAndTwoHeaps) {
  ASSERT_EQ(Start("cuda"), VK_SUCCESS);
  const DeviceInfo info = Backend::open("cuda").device_info();
  VkPhysicalDeviceProperties properties;
  DRIVER(vkGetPhysicalDeviceProperties)(Devices()[0], &properties);
  EXPECT_EQ(properties.vendorID, 0x10deU);
  EXPECT_EQ(properties.deviceType, VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);

  std::string digits = info.uuid.substr(4);
  std::erase(digits, '-');
  const std::vector<uint8_t> uuid = UuidOf(0);
  for (size_t index = 0; index < uuid.size(); ++index) {
    EXPECT_EQ(uuid[index], std::stoi(digits.substr(2 * index, 2), nullptr, 16));
  }
  const auto pci = PropertiesOf<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
  EXPECT_EQ(pci.pciBus, std::stoul(info.pci_address.substr(5), nullptr, 16));
  const auto units = PropertiesOf<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV);
  EXPECT_EQ(units.shaderSMCount, info.compute_units);

  VkPhysicalDeviceMemoryProperties memory;
  DRIVER(vkGetPhysicalDeviceMemoryProperties)(Devices()[0], &memory);
  EXPECT_EQ(memory.memoryHeapCount, 2U);
  EXPECT_EQ(memory.memoryHeaps[0].size, info.memory_bytes);
  EXPECT_FALSE(memory.memoryTypes[1].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

TEST_F(Driver, AGpuCannotCheck) {
  setenv("DAVIT_ICD_CHECK", "1", 1);
  EXPECT_THAT(RefusalOf("cuda"), HasSubstr("lacks the capability \"check\""));
}
#endif

#undef DRIVER

}  // namespace
}  // namespace davit::icd
