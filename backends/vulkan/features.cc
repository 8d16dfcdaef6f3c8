#include "backends/vulkan/features.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace davit::vulkan {
namespace {

struct DeviceExtension {
  const char* name;
  uint32_t structure_type = 0;  // Of its features, if it has any.
  const char* features = "";    // The leading members, in order. The rest stay off.
};

constexpr auto kDeviceExtensions = std::to_array<DeviceExtension>({
    {"VK_EXT_memory_budget"},
    {"VK_EXT_pipeline_robustness",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT, "pipelineRobustness"},
    {"VK_EXT_robustness2", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
     "robustBufferAccess2 robustImageAccess2 nullDescriptor"},
    {"VK_EXT_shader_atomic_float",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd"},
    {"VK_EXT_shader_atomic_float2",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax "
     "shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax"},
    {"VK_EXT_shader_replicated_composites", 1000564000, "shaderReplicatedComposites"},
    {"VK_EXT_shader_subgroup_ballot"},
    {"VK_EXT_shader_subgroup_vote"},
    {"VK_GOOGLE_decorate_string"},
    {"VK_GOOGLE_hlsl_functionality1"},
    {"VK_GOOGLE_user_type"},
    {"VK_KHR_cooperative_matrix", 1000506000,
     "cooperativeMatrix cooperativeMatrixRobustBufferAccess"},
    {"VK_KHR_maintenance9", 1000584000, "maintenance9"},
    {"VK_KHR_push_descriptor"},
    {"VK_KHR_shader_clock", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
     "shaderSubgroupClock shaderDeviceClock"},
    {"VK_KHR_shader_expect_assume", 1000544000, "shaderExpectAssume"},
    {"VK_KHR_shader_float_controls2", 1000528000, "shaderFloatControls2"},
    {"VK_KHR_shader_maximal_reconvergence", 1000434000, "shaderMaximalReconvergence"},
    {"VK_KHR_shader_quad_control", 1000235000, "shaderQuadControl"},
    {"VK_KHR_shader_relaxed_extended_instruction", 1000558000, "shaderRelaxedExtendedInstruction"},
    {"VK_KHR_shader_subgroup_rotate", 1000416000,
     "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {"VK_KHR_shader_subgroup_uniform_control_flow",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
     "shaderSubgroupUniformControlFlow"},
    {"VK_KHR_workgroup_memory_explicit_layout",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
});

// What is used of Vulkan 1.3, as a device with 1.2 offers it.
constexpr auto kPromotedExtensions = std::to_array<DeviceExtension>({
    {"VK_EXT_subgroup_size_control",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
     "subgroupSizeControl computeFullSubgroups"},
    {"VK_KHR_maintenance4", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES,
     "maintenance4"},
    {"VK_KHR_shader_integer_dot_product",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
     "shaderIntegerDotProduct"},
    {"VK_KHR_shader_non_semantic_info"},
    {"VK_KHR_shader_terminate_invocation"},
    {"VK_KHR_zero_initialize_workgroup_memory",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
     "shaderZeroInitializeWorkgroupMemory"},
});

// These only add properties to ask for.
constexpr auto kDescribingExtensions = std::to_array<const char*>({"VK_EXT_pci_bus_info"});

FeatureNames OfferedExtensions(const Driver& driver, VkPhysicalDevice device) {
  uint32_t count = 0;
  driver.EnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  driver.EnumerateDeviceExtensionProperties(device, nullptr, &count, offered.data());
  FeatureNames names;
  for (const VkExtensionProperties& extension : offered) names.emplace(extension.extensionName);
  // A layer takes an extension that is newer than itself for a mistake.
  if (driver.layer_version < VK_MAKE_API_VERSION(0, 1, 4, 317)) names.erase("VK_KHR_maintenance9");
  return names;
}

}  // namespace

Features::Features(const Driver& driver, VkPhysicalDevice device, uint32_t version) {
  const FeatureNames offered = OfferedExtensions(driver, device);
  std::vector<const char*> members;
  void* next = nullptr;
  const auto take = [&](const DeviceExtension& extension) {
    if (!offered.contains(extension.name)) return;
    extensions_.push_back(extension.name);
    names_.emplace(extension.name);
    if (extension.structure_type == 0) return;
    next = &blocks_.emplace_back(
        Block{.type = static_cast<VkStructureType>(extension.structure_type), .next = next});
    members.push_back(extension.features);
  };
  std::ranges::for_each(kDeviceExtensions, take);
  if (version < VK_API_VERSION_1_3) {
    std::ranges::for_each(kPromotedExtensions, take);
  } else {
    for (const DeviceExtension& extension : kPromotedExtensions) names_.emplace(extension.name);
    core13_ = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = next};
    next = &core13_;
  }
  for (const char* name : kDescribingExtensions) {
    if (offered.contains(name)) names_.emplace(name);
  }
  core12_ = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = next};
  core11_ = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &core12_};
  core_ = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &core11_};
  driver.GetPhysicalDeviceFeatures2(device, &core_);

  KeepCore();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    auto& flags = blocks_[index].flags;
    size_t position = 0;
    for (const absl::string_view name : absl::StrSplit(members[index], ' ')) {
      if (flags.at(position++) != VK_FALSE) names_.emplace(name);
    }
    std::fill(flags.begin() + position, flags.end(), VK_FALSE);
  }
}

// Turns off all that is not named here. Some of the rest, such as capture and replay, costs speed.
void Features::KeepCore() {
  VkPhysicalDeviceFeatures& core10 = core_.features;
  const VkPhysicalDeviceFeatures has_core10 = std::exchange(core10, {});
  const auto has_core11_ = std::exchange(core11_, {.sType = core11_.sType, .pNext = &core12_});
  const auto has_core12_ = std::exchange(core12_, {.sType = core12_.sType, .pNext = core12_.pNext});
  const auto has_core13_ = std::exchange(core13_, {.sType = core13_.sType, .pNext = core13_.pNext});
  const auto keep = [this](VkBool32 supported, VkBool32& enabled, const char* name) {
    enabled = supported;
    if (supported != VK_FALSE) names_.emplace(name);
  };
#define DAVIT_KEEP(group, name) keep(has_##group.name, (group).name, #name)
  DAVIT_KEEP(core10, robustBufferAccess);
  DAVIT_KEEP(core10, shaderFloat64);
  DAVIT_KEEP(core10, shaderInt16);
  DAVIT_KEEP(core10, shaderInt64);
  DAVIT_KEEP(core10, shaderStorageBufferArrayDynamicIndexing);
  DAVIT_KEEP(core10, shaderUniformBufferArrayDynamicIndexing);
  DAVIT_KEEP(core11_, storageBuffer16BitAccess);
  DAVIT_KEEP(core11_, uniformAndStorageBuffer16BitAccess);
  DAVIT_KEEP(core11_, storagePushConstant16);
  DAVIT_KEEP(core11_, storageInputOutput16);
  DAVIT_KEEP(core11_, variablePointersStorageBuffer);
  DAVIT_KEEP(core11_, variablePointers);
  DAVIT_KEEP(core12_, storageBuffer8BitAccess);
  DAVIT_KEEP(core12_, uniformAndStorageBuffer8BitAccess);
  DAVIT_KEEP(core12_, storagePushConstant8);
  DAVIT_KEEP(core12_, shaderBufferInt64Atomics);
  DAVIT_KEEP(core12_, shaderSharedInt64Atomics);
  DAVIT_KEEP(core12_, shaderFloat16);
  DAVIT_KEEP(core12_, shaderInt8);
  DAVIT_KEEP(core12_, descriptorIndexing);
  DAVIT_KEEP(core12_, shaderUniformBufferArrayNonUniformIndexing);
  DAVIT_KEEP(core12_, shaderStorageBufferArrayNonUniformIndexing);
  DAVIT_KEEP(core12_, runtimeDescriptorArray);
  DAVIT_KEEP(core12_, scalarBlockLayout);
  DAVIT_KEEP(core12_, uniformBufferStandardLayout);
  DAVIT_KEEP(core12_, shaderSubgroupExtendedTypes);
  DAVIT_KEEP(core12_, timelineSemaphore);
  DAVIT_KEEP(core12_, bufferDeviceAddress);
  DAVIT_KEEP(core12_, vulkanMemoryModel);
  DAVIT_KEEP(core12_, vulkanMemoryModelDeviceScope);
  DAVIT_KEEP(core12_, vulkanMemoryModelAvailabilityVisibilityChains);
  DAVIT_KEEP(core12_, subgroupBroadcastDynamicId);
  DAVIT_KEEP(core13_, subgroupSizeControl);
  DAVIT_KEEP(core13_, computeFullSubgroups);
  DAVIT_KEEP(core13_, shaderZeroInitializeWorkgroupMemory);
  DAVIT_KEEP(core13_, shaderIntegerDotProduct);
  DAVIT_KEEP(core13_, maintenance4);
#undef DAVIT_KEEP
}

}  // namespace davit::vulkan
