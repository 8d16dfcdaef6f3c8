#include "hosts/vulkan_icd/instance/properties.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "hosts/vulkan_icd/instance/physical_device.h"

namespace davit::icd {
namespace {

uint64_t AttributeOf(const DeviceInfo& device, std::string_view name) {
  const auto found = device.attributes.find(name);
  return found == device.attributes.end() ? 0 : found->second;
}

uint32_t Saturated(uint64_t value) {
  return static_cast<uint32_t>(std::min<uint64_t>(value, UINT32_MAX));
}

// The target is zeroed, and keeps its last zero.
void PutText(std::string_view text, std::span<char> target) {
  text.copy(target.data(), target.size() - 1);
}

// The numbers in "0.1.0" or "0000:3b:00.0".
template <size_t kCount>
std::array<uint32_t, kCount> NumbersIn(std::string_view text, int base) {
  std::array<uint32_t, kCount> numbers = {};
  const char* next = text.data();
  const char* const end = next + text.size();
  for (uint32_t& number : numbers) {
    next = std::from_chars(next, end, number, base).ptr;
    if (next != end) ++next;
  }
  return numbers;
}

// An identifier that is the same wherever the text is. Each byte is drawn from FNV-1a.
void DeriveUuid(std::string_view text, std::span<uint8_t, VK_UUID_SIZE> uuid) {
  uint64_t hash = 0xcbf29ce484222325;
  for (uint8_t& byte : uuid) {
    for (const char each : text) hash = (hash ^ static_cast<uint8_t>(each)) * 0x100000001b3;
    byte = static_cast<uint8_t>(hash >> 32);
  }
}

// A GPU keeps its own, so that a program can match it with what CUDA reports.
void DeviceUuid(const PhysicalDevice& device, std::span<uint8_t, VK_UUID_SIZE> uuid) {
  const DeviceInfo& info = device.info();
  std::string digits = info.uuid.substr(info.uuid.starts_with("GPU-") ? 4 : 0);
  std::erase(digits, '-');
  if (digits.size() != 2 * uuid.size()) {
    DeriveUuid(device.backend().info().name + ":" + std::to_string(info.ordinal) + info.uuid, uuid);
    return;
  }
  for (size_t index = 0; index < uuid.size(); ++index) {
    uuid[index] = static_cast<uint8_t>(NumbersIn<1>(digits.substr(2 * index, 2), 16)[0]);
  }
}

std::string DriverRelease() { return "Davit " + std::string(version()); }

VkPhysicalDeviceLimits LimitsOf(const DeviceInfo& device) {
  // At 16 bytes, every type is aligned and kernels can move whole vectors.
  const VkDeviceSize alignment = std::max(device.min_binding_alignment, 16U);
  const uint32_t bindings = device.max_bindings;
  const auto& grid = device.max_grid;
  const auto& workgroup = device.max_workgroup_size;
  // Images and samplers are placeholders, with the least that Vulkan allows. Drawing has zeros.
  return {.maxImageDimension1D = 4096,
          .maxImageDimension2D = 4096,
          .maxImageDimension3D = 256,
          .maxImageDimensionCube = 4096,
          .maxImageArrayLayers = 256,
          .maxTexelBufferElements = 65536,
          .maxUniformBufferRange = Saturated(device.max_buffer_bytes),
          .maxStorageBufferRange = Saturated(device.max_buffer_bytes),
          .maxPushConstantsSize = device.max_parameter_bytes,
          .maxMemoryAllocationCount = 1 << 20,
          .maxSamplerAllocationCount = 4000,
          .bufferImageGranularity = 1,
          .maxBoundDescriptorSets = 32,
          .maxPerStageDescriptorSamplers = 16,
          .maxPerStageDescriptorUniformBuffers = bindings,
          .maxPerStageDescriptorStorageBuffers = bindings,
          .maxPerStageDescriptorSampledImages = 16,
          .maxPerStageDescriptorStorageImages = 4,
          .maxPerStageResources = bindings,
          .maxDescriptorSetSamplers = 96,
          .maxDescriptorSetUniformBuffers = bindings,
          .maxDescriptorSetUniformBuffersDynamic = bindings,
          .maxDescriptorSetStorageBuffers = bindings,
          .maxDescriptorSetStorageBuffersDynamic = bindings,
          .maxDescriptorSetSampledImages = 96,
          .maxDescriptorSetStorageImages = 24,
          .maxComputeSharedMemorySize = Saturated(device.max_shared_bytes),
          .maxComputeWorkGroupCount = {Saturated(grid[0]), Saturated(grid[1]), Saturated(grid[2])},
          .maxComputeWorkGroupInvocations = device.max_workgroup_invocations,
          .maxComputeWorkGroupSize = {workgroup[0], workgroup[1], workgroup[2]},
          .maxSamplerLodBias = 2,
          .maxSamplerAnisotropy = 1,
          .minMemoryMapAlignment = 64,
          .minTexelBufferOffsetAlignment = alignment,
          .minUniformBufferOffsetAlignment = alignment,
          .minStorageBufferOffsetAlignment = alignment,
          .timestampComputeAndGraphics = device.has(DAVIT_CAP_TIMESTAMPS),
          .timestampPeriod = static_cast<float>(device.timestamp_period_ns),
          .discreteQueuePriorities = 2,
          .optimalBufferCopyOffsetAlignment = 1,
          .optimalBufferCopyRowPitchAlignment = 1,
          .nonCoherentAtomSize = 64};
}

// Vulkan 1.1 and 1.2 gather older structures under the same members' names, so these fill either.

void DescribeIdentity(const PhysicalDevice& device, auto& target) {
  DeviceUuid(device, target.deviceUUID);
  DeriveUuid(DriverRelease(), target.driverUUID);
}

void DescribeAllocations(const DeviceInfo& device, auto& target) {
  target.maxPerSetDescriptors = 1024;
  target.maxMemoryAllocationSize = device.max_buffer_bytes;
}

// Khronos has given Davit no driverID, and it has passed no conformance test: both stay zero.
void DescribeDriver(const PhysicalDevice& device, auto& target) {
  PutText("Davit", target.driverName);
  PutText(DriverRelease() + " on " + device.backend().info().name, target.driverInfo);
}

void DescribeFloatControls(const DeviceInfo& device, auto& target) {
  const bool exact = device.has(DAVIT_CAP_DEFINED_RESULTS);
  const bool controls = device.has(DAVIT_CAP_FLOAT_CONTROLS);
  target.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  target.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
#define DAVIT_WIDTHS(mode, offered)                             \
  target.mode##16 = (offered) && device.has(DAVIT_CAP_FLOAT16); \
  target.mode##32 = (offered);                                  \
  target.mode##64 = (offered) && device.has(DAVIT_CAP_FLOAT64)
  DAVIT_WIDTHS(shaderSignedZeroInfNanPreserveFloat, exact);
  DAVIT_WIDTHS(shaderDenormPreserveFloat, exact);
  DAVIT_WIDTHS(shaderRoundingModeRTEFloat, exact);
  DAVIT_WIDTHS(shaderDenormFlushToZeroFloat, controls);
  DAVIT_WIDTHS(shaderRoundingModeRTZFloat, controls);
#undef DAVIT_WIDTHS
}

// No set can be updated after binding, but these limits count the others too.
void DescribeIndexing(const VkPhysicalDeviceLimits& limits, auto& target) {
  target.maxPerStageUpdateAfterBindResources = limits.maxPerStageResources;
#define DAVIT_SAME(scope, kind) target.scope##UpdateAfterBind##kind = limits.scope##kind
  DAVIT_SAME(maxPerStageDescriptor, Samplers);
  DAVIT_SAME(maxPerStageDescriptor, UniformBuffers);
  DAVIT_SAME(maxPerStageDescriptor, StorageBuffers);
  DAVIT_SAME(maxPerStageDescriptor, SampledImages);
  DAVIT_SAME(maxPerStageDescriptor, StorageImages);
  DAVIT_SAME(maxDescriptorSet, Samplers);
  DAVIT_SAME(maxDescriptorSet, UniformBuffers);
  DAVIT_SAME(maxDescriptorSet, UniformBuffersDynamic);
  DAVIT_SAME(maxDescriptorSet, StorageBuffers);
  DAVIT_SAME(maxDescriptorSet, StorageBuffersDynamic);
  DAVIT_SAME(maxDescriptorSet, SampledImages);
  DAVIT_SAME(maxDescriptorSet, StorageImages);
#undef DAVIT_SAME
}

VkShaderStageFlags SubgroupStages(const DeviceInfo& device) {
  return device.has(DAVIT_CAP_SUBGROUPS) ? VkShaderStageFlags{VK_SHADER_STAGE_COMPUTE_BIT} : 0;
}

VkSubgroupFeatureFlags SubgroupOperations(const PhysicalDevice& device) {
  if (!device.info().has(DAVIT_CAP_SUBGROUPS)) return 0;
  VkSubgroupFeatureFlags operations =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
      VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
      VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT;
#ifdef VK_KHR_shader_subgroup_rotate
  if (device.offer().HasExtension(VK_KHR_SHADER_SUBGROUP_ROTATE_EXTENSION_NAME)) {
    operations |= VK_SUBGROUP_FEATURE_ROTATE_BIT_KHR | VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT_KHR;
  }
#endif
  return operations;
}

// The structure that `link` heads, with all its values zero.
template <typename Structure>
Structure& Blanked(VkBaseOutStructure& link) {
  auto& structure = reinterpret_cast<Structure&>(link);
  structure = {.sType = link.sType, .pNext = link.pNext};
  return structure;
}

void DescribeCore(const PhysicalDevice& device, VkBaseOutStructure& link) {
  switch (link.sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES: {
      auto& target = Blanked<VkPhysicalDeviceVulkan11Properties>(link);
      DescribeIdentity(device, target);
      DescribeAllocations(device.info(), target);
      target.subgroupSize = device.info().subgroup_size;
      target.subgroupSupportedStages = SubgroupStages(device.info());
      target.subgroupSupportedOperations = SubgroupOperations(device);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES: {
      auto& target = Blanked<VkPhysicalDeviceVulkan12Properties>(link);
      DescribeDriver(device, target);
      DescribeFloatControls(device.info(), target);
      DescribeIndexing(device.properties().limits, target);
      target.maxTimelineSemaphoreValueDifference = UINT64_MAX;
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES:
      DescribeIdentity(device, Blanked<VkPhysicalDeviceIDProperties>(link));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES:
      DescribeAllocations(device.info(), Blanked<VkPhysicalDeviceMaintenance3Properties>(link));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES: {
      auto& target = Blanked<VkPhysicalDeviceSubgroupProperties>(link);
      target.subgroupSize = device.info().subgroup_size;
      target.supportedStages = SubgroupStages(device.info());
      target.supportedOperations = SubgroupOperations(device);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES:
      DescribeDriver(device, Blanked<VkPhysicalDeviceDriverProperties>(link));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES:
      DescribeFloatControls(device.info(), Blanked<VkPhysicalDeviceFloatControlsProperties>(link));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES:
      DescribeIndexing(device.properties().limits,
                       Blanked<VkPhysicalDeviceDescriptorIndexingProperties>(link));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_PROPERTIES:
      Blanked<VkPhysicalDeviceTimelineSemaphoreProperties>(link)
          .maxTimelineSemaphoreValueDifference = UINT64_MAX;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_POINT_CLIPPING_PROPERTIES:
      Blanked<VkPhysicalDevicePointClippingProperties>(link);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_PROPERTIES:
      Blanked<VkPhysicalDeviceMultiviewProperties>(link);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_PROPERTIES:
      Blanked<VkPhysicalDeviceProtectedMemoryProperties>(link);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_STENCIL_RESOLVE_PROPERTIES:
      Blanked<VkPhysicalDeviceDepthStencilResolveProperties>(link);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SAMPLER_FILTER_MINMAX_PROPERTIES:
      Blanked<VkPhysicalDeviceSamplerFilterMinmaxProperties>(link);
      break;
    default:
      break;
  }
}

void DescribeExtension(const DeviceInfo& info, VkBaseOutStructure& link) {
  switch (link.sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES:
      Blanked<VkPhysicalDeviceMaintenance4Properties>(link).maxBufferSize = info.max_buffer_bytes;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR:
      Blanked<VkPhysicalDevicePushDescriptorPropertiesKHR>(link).maxPushDescriptors =
          info.max_bindings;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES: {
      auto& target = Blanked<VkPhysicalDeviceSubgroupSizeControlProperties>(link);
      target.minSubgroupSize = info.subgroup_size;
      target.maxSubgroupSize = info.subgroup_size;
      target.maxComputeWorkgroupSubgroups =
          info.max_workgroup_invocations / std::max(info.subgroup_size, 1U);
      target.requiredSubgroupSizeStages = SubgroupStages(info);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES: {
      auto& target = Blanked<VkPhysicalDeviceShaderIntegerDotProductProperties>(link);
      // Four bytes by four is one operation of the compiler's, and one instruction on a GPU.
      const bool packed = info.has(DAVIT_CAP_INTEGER_DOT_PRODUCT);
      target.integerDotProduct4x8BitPackedUnsignedAccelerated = packed;
      target.integerDotProduct4x8BitPackedSignedAccelerated = packed;
      target.integerDotProduct4x8BitPackedMixedSignednessAccelerated = packed;
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_PROPERTIES_EXT: {
      auto& target = Blanked<VkPhysicalDevicePipelineRobustnessPropertiesEXT>(link);
      target.defaultRobustnessStorageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
      target.defaultRobustnessUniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
      target.defaultRobustnessVertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
      target.defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED_EXT;
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_PROPERTIES_EXT: {
      auto& target = Blanked<VkPhysicalDeviceRobustness2PropertiesEXT>(link);
      target.robustStorageBufferAccessSizeAlignment = 1;
      target.robustUniformBufferAccessSizeAlignment = 1;
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT: {
      auto& target = Blanked<VkPhysicalDevicePCIBusInfoPropertiesEXT>(link);
      const auto address = NumbersIn<4>(info.pci_address, 16);
      target.pciDomain = address[0];
      target.pciBus = address[1];
      target.pciDevice = address[2];
      target.pciFunction = address[3];
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV: {
      auto& target = Blanked<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(link);
      target.shaderSMCount = info.compute_units;
      target.shaderWarpsPerSM = 64;  // What the compiler gives for WarpsPerSMNV.
      break;
    }
#ifdef VK_KHR_cooperative_matrix
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR:
      Blanked<VkPhysicalDeviceCooperativeMatrixPropertiesKHR>(link)
          .cooperativeMatrixSupportedStages = SubgroupStages(info);
      break;
#endif
    default:
      break;
  }
}

}  // namespace

VkPhysicalDeviceType TypeOf(const DeviceInfo& device) {
  if (device.kind == DeviceKind::kCpu) return VK_PHYSICAL_DEVICE_TYPE_CPU;
  if (device.kind != DeviceKind::kGpu) return VK_PHYSICAL_DEVICE_TYPE_OTHER;
  return AttributeOf(device, "integrated") != 0 ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                                : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

VkPhysicalDeviceProperties CorePropertiesOf(const BackendInfo& backend, const DeviceInfo& device) {
  const auto release = NumbersIn<3>(version(), 10);
  VkPhysicalDeviceProperties properties = {
      .apiVersion = kVulkanVersion,
      .driverVersion = VK_MAKE_API_VERSION(0, release[0], release[1], release[2]),
      .vendorID = Saturated(AttributeOf(device, "vendor_id")),
      .deviceID = Saturated(AttributeOf(device, "device_id")),
      .deviceType = TypeOf(device),
      .limits = LimitsOf(device)};
  PutText(device.name + " (Davit " + backend.name + ")", properties.deviceName);
  DeriveUuid(DriverRelease() + backend.name + device.architecture, properties.pipelineCacheUUID);
  return properties;
}

void ClaimDrawingLimits(VkPhysicalDeviceLimits& limits) {
  limits.maxImageDimension1D = 8192;
  limits.maxImageDimension2D = 8192;
  limits.maxImageDimension3D = 2048;
  limits.maxImageDimensionCube = 8192;
  limits.maxFramebufferWidth = 8192;
  limits.maxFramebufferHeight = 8192;
  limits.maxVertexInputAttributes = 16;
  limits.maxVertexInputBindings = 16;
  limits.maxVertexInputBindingStride = 2048;
  limits.maxVertexOutputComponents = 128;
  limits.maxFragmentInputComponents = 128;
  limits.maxFragmentOutputAttachments = 8;
  limits.maxColorAttachments = 8;
  // wgpu holds the storage buffers of every stage to this.
  limits.maxFragmentCombinedOutputResources = limits.maxPerStageResources;
}

void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  *properties = PhysicalDevice::From(device).properties();
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice handle, VkPhysicalDeviceProperties2* all) {
  const PhysicalDevice& device = PhysicalDevice::From(handle);
  all->properties = device.properties();
  for (auto* link = static_cast<VkBaseOutStructure*>(all->pNext); link; link = link->pNext) {
    DescribeCore(device, *link);
    DescribeExtension(device.info(), *link);
  }
}

}  // namespace davit::icd
