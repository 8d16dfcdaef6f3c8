#include "backends/vulkan/properties.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "backends/vulkan/matrices.h"
#include "davit/abi_device.h"

namespace davit::vulkan {
namespace {

// No plan has more than these, whatever the device allows.
constexpr uint32_t kMostBindings = 128;
constexpr uint32_t kMostParameterBytes = 1024;

using NamedBit = std::pair<uint32_t, const char*>;

constexpr auto kSubgroupOperations = std::to_array<NamedBit>({
    {VK_SUBGROUP_FEATURE_BASIC_BIT, "VK_SUBGROUP_FEATURE_BASIC_BIT"},
    {VK_SUBGROUP_FEATURE_VOTE_BIT, "VK_SUBGROUP_FEATURE_VOTE_BIT"},
    {VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
    {VK_SUBGROUP_FEATURE_BALLOT_BIT, "VK_SUBGROUP_FEATURE_BALLOT_BIT"},
    {VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
    {VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"},
    {VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},
    {VK_SUBGROUP_FEATURE_QUAD_BIT, "VK_SUBGROUP_FEATURE_QUAD_BIT"},
});

// Vulkan 1.3 has them all.
constexpr auto kNeededExtensions =
    std::to_array<const char*>({"VK_EXT_subgroup_size_control", "VK_KHR_maintenance4",
                                "VK_KHR_zero_initialize_workgroup_memory"});

// Each capability, and all the features that it takes.
constexpr auto kEarnedCapabilities = std::to_array<std::pair<const char*, const char*>>({
    {DAVIT_CAP_INT8, "shaderInt8 storageBuffer8BitAccess"},
    {DAVIT_CAP_INT16, "shaderInt16 storageBuffer16BitAccess"},
    {DAVIT_CAP_INT64, "shaderInt64"},
    {DAVIT_CAP_FLOAT16, "shaderFloat16 storageBuffer16BitAccess"},
    {DAVIT_CAP_FLOAT64, "shaderFloat64"},
    {DAVIT_CAP_SUBGROUPS, "VK_SUBGROUP_FEATURE_BASIC_BIT"},
    {DAVIT_CAP_INTEGER_DOT_PRODUCT, "shaderIntegerDotProduct"},
    {DAVIT_CAP_INT64_ATOMICS, "shaderBufferInt64Atomics"},
    {DAVIT_CAP_FLOAT_ATOMICS, "shaderBufferFloat32AtomicAdd"},
    {DAVIT_CAP_FLOAT_ATOMIC_MIN_MAX, "shaderBufferFloat32AtomicMinMax"},
    {DAVIT_CAP_FLOAT_CONTROLS, "shaderSignedZeroInfNanPreserveFloat32"},
    {DAVIT_CAP_VARIABLE_POINTERS, "variablePointers"},
    {DAVIT_CAP_DEVICE_ADDRESSES, "bufferDeviceAddress"},
    {DAVIT_CAP_DESCRIPTOR_INDEXING, "runtimeDescriptorArray"},
    {DAVIT_CAP_UNCHECKED, "pipelineRobustness"},
    {DAVIT_CAP_MEMORY_BUDGET, "VK_EXT_memory_budget"},
});

void NameProperties(Properties& properties) {
  const auto name = [&](bool present, const char* feature) {
    if (present) properties.features.emplace(feature);
  };
  for (const auto& [bit, feature] : kSubgroupOperations) {
    name((properties.core11.subgroupSupportedOperations & bit) != 0, feature);
  }
#define DAVIT_NAME_WIDTHS(mode)                             \
  name(properties.core12.mode##16 != VK_FALSE, #mode "16"); \
  name(properties.core12.mode##32 != VK_FALSE, #mode "32"); \
  name(properties.core12.mode##64 != VK_FALSE, #mode "64")
  DAVIT_NAME_WIDTHS(shaderDenormPreserveFloat);
  DAVIT_NAME_WIDTHS(shaderDenormFlushToZeroFloat);
  DAVIT_NAME_WIDTHS(shaderSignedZeroInfNanPreserveFloat);
  DAVIT_NAME_WIDTHS(shaderRoundingModeRTEFloat);
  DAVIT_NAME_WIDTHS(shaderRoundingModeRTZFloat);
#undef DAVIT_NAME_WIDTHS
}

// A family without graphics does not share its time with the display.
bool ChooseQueueFamily(const Driver& driver, Properties& properties) {
  uint32_t count = 0;
  driver.GetPhysicalDeviceQueueFamilyProperties(properties.device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  driver.GetPhysicalDeviceQueueFamilyProperties(properties.device, &count, families.data());
  const auto merit = [](const VkQueueFamilyProperties& family) {
    return std::array{(family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0,
                      family.timestampValidBits != 0,
                      (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0};
  };
  const auto best = std::ranges::max_element(families, {}, merit);
  if (best == families.end() || !merit(*best).front()) return false;
  properties.queue_family = static_cast<uint32_t>(best - families.begin());
  properties.queues = *best;
  return true;
}

void ReadLimits(const Driver& driver, Properties& properties) {
  const auto read = [&](auto& part, VkStructureType type) {
    part.sType = type;
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &part};
    driver.GetPhysicalDeviceProperties2(properties.device, &all);
  };
  read(properties.core11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  read(properties.core12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  read(properties.subgroup_sizes,
       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  read(properties.maintenance4, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
  if (properties.Has("VK_EXT_pci_bus_info")) {
    read(properties.pci, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
  }
  if (properties.Has("VK_KHR_push_descriptor")) {
    VkPhysicalDevicePushDescriptorPropertiesKHR push = {};
    read(push, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR);
    properties.max_push_descriptors = push.maxPushDescriptors;
  }
  VkPhysicalDeviceMemoryProperties2 memory = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  driver.GetPhysicalDeviceMemoryProperties2(properties.device, &memory);
  properties.memory = memory.memoryProperties;
}

int PlaceInList(const Properties& properties) {
  switch (properties.core.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
      return 0;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
      return 1;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
      return 3;
    default:
      return 2;
  }
}

std::vector<const char*> CapabilitiesOf(const Properties& properties) {
  // Vulkan's own precision is all that "fast_math" asks for.
  std::vector<const char*> names = {DAVIT_CAP_SPIRV, DAVIT_CAP_FAST_MATH, DAVIT_CAP_HOST_MEMORY,
                                    DAVIT_CAP_INDIRECT_DISPATCH, DAVIT_CAP_GRAPHS};
  if (properties.queues.timestampValidBits != 0) names.push_back(DAVIT_CAP_TIMESTAMPS);
  if (!properties.matrix_shapes.empty()) names.push_back(DAVIT_CAP_COOPERATIVE_MATRIX);
  for (const auto& [capability, features] : kEarnedCapabilities) {
    const std::vector<absl::string_view> needed = absl::StrSplit(features, ' ');
    if (std::ranges::all_of(needed, [&](absl::string_view name) { return properties.Has(name); })) {
      names.push_back(capability);
    }
  }
  return names;
}

DavitDeviceInfo NumbersOf(const Properties& properties) {
  const VkPhysicalDeviceLimits& limits = properties.limits();
  const VkPhysicalDeviceType type = properties.core.deviceType;
  DavitDeviceInfo numbers = {
      .kind = type == VK_PHYSICAL_DEVICE_TYPE_CPU ? DAVIT_DEVICE_CPU : DAVIT_DEVICE_GPU,
      .memory_bytes = DeviceMemoryBytes(properties),
      .timestamp_period_ns = limits.timestampPeriod,
      .max_buffer_bytes = MaxBufferBytes(properties),
      .max_shared_bytes = limits.maxComputeSharedMemorySize,
      .max_workgroup_invocations = limits.maxComputeWorkGroupInvocations,
      .max_parameter_bytes = std::min(limits.maxPushConstantsSize, kMostParameterBytes),
      .max_bindings = std::min({limits.maxPerStageDescriptorStorageBuffers,
                                limits.maxDescriptorSetStorageBuffers, limits.maxPerStageResources,
                                kMostBindings}),
      .subgroup_size = properties.core11.subgroupSize,
      .min_binding_alignment = static_cast<uint32_t>(std::max(
          limits.minStorageBufferOffsetAlignment, limits.minUniformBufferOffsetAlignment))};
  if (type == VK_PHYSICAL_DEVICE_TYPE_OTHER) numbers.kind = DAVIT_DEVICE_OTHER;
  std::ranges::copy(limits.maxComputeWorkGroupCount, numbers.max_grid);
  std::ranges::copy(limits.maxComputeWorkGroupSize, numbers.max_workgroup_size);
  return numbers;
}

// Two drivers may serve one GPU, and their devices then share this.
std::string UuidOf(const Properties& properties) {
  std::string text = absl::BytesToHexString(
      {reinterpret_cast<const char*>(properties.core11.deviceUUID), VK_UUID_SIZE});
  for (const size_t dash : {20, 16, 12, 8}) text.insert(dash, "-");
  return "GPU-" + text;
}

std::string VersionText(uint32_t version) {
  return absl::StrCat(VK_API_VERSION_MAJOR(version), ".", VK_API_VERSION_MINOR(version));
}

// Finds the device's features and its queue family. Says why it cannot be used, or nothing.
std::string Examine(const Driver& driver, Properties& properties) {
  const uint32_t version = properties.core.apiVersion;
  std::string has_version = absl::StrCat("has Vulkan ", VersionText(version));
  if (version < VK_API_VERSION_1_2) return has_version;
  if (!ChooseQueueFamily(driver, properties)) return "has no compute queue";
  properties.features = Features(driver, properties.device, version).names();
  for (const char* extension : kNeededExtensions) {
    if (!properties.Has(extension)) return absl::StrCat(has_version, " without ", extension);
  }
  return "";
}

}  // namespace

absl::StatusOr<std::vector<Properties>> ListDevices(const Driver& driver) {
  uint32_t count = 0;
  if (driver.EnumeratePhysicalDevices(driver.instance, &count, nullptr) < 0) count = 0;
  std::vector<VkPhysicalDevice> handles(count);
  if (count != 0 && driver.EnumeratePhysicalDevices(driver.instance, &count, handles.data()) < 0) {
    count = 0;
  }
  handles.resize(count);
  std::vector<Properties> devices;
  std::vector<std::string> unfit;
  for (VkPhysicalDevice handle : handles) {
    Properties properties = {.device = handle};
    driver.GetPhysicalDeviceProperties(handle, &properties.core);
    if (const std::string lack = Examine(driver, properties); !lack.empty()) {
      unfit.push_back(absl::StrCat("; \"", properties.core.deviceName, "\" ", lack));
      continue;
    }
    ReadLimits(driver, properties);
    NameProperties(properties);
    if (properties.Has("cooperativeMatrix")) {
      properties.matrix_shapes = ListMatrixShapes(driver, handle);
    }
    const auto place = std::ranges::upper_bound(devices, PlaceInList(properties), {}, PlaceInList);
    devices.insert(place, std::move(properties));
  }
  if (!devices.empty()) return devices;
  return Unavailable(absl::StrCat("no device has a compute queue and enough of Vulkan 1.3",
                                  absl::StrJoin(unfit, "")),
                     "Install or update the GPU's Vulkan driver");
}

uint64_t DeviceMemoryBytes(const Properties& properties) {
  uint64_t bytes = 0;
  for (const VkMemoryHeap& heap :
       absl::MakeConstSpan(properties.memory.memoryHeaps, properties.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) bytes = std::max(bytes, heap.size);
  }
  return bytes;
}

uint64_t MaxBufferBytes(const Properties& properties) {
  return std::min({properties.maintenance4.maxBufferSize, properties.core11.maxMemoryAllocationSize,
                   DeviceMemoryBytes(properties)});
}

backend::DeviceDescription DescriptionOf(const Properties& properties) {
  const VkPhysicalDeviceLimits& limits = properties.limits();
  backend::DeviceDescription description = {
      .name = properties.core.deviceName,
      .architecture = absl::StrCat("vulkan", VersionText(properties.core.apiVersion)),
      .driver = absl::StrCat(properties.core12.driverName, " ", properties.core12.driverInfo),
      .uuid = UuidOf(properties),
      .attributes = {{"vendor_id", properties.core.vendorID},
                     {"device_id", properties.core.deviceID},
                     {"integrated",
                      properties.core.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU},
                     {"max_storage_binding_bytes", limits.maxStorageBufferRange},
                     {"max_uniform_binding_bytes", limits.maxUniformBufferRange},
                     {"max_descriptor_sets", limits.maxBoundDescriptorSets},
                     {"timestamp_bits", properties.queues.timestampValidBits}},
      .capabilities = CapabilitiesOf(properties),
      .matrix_shapes = properties.matrix_shapes,
      .numbers = NumbersOf(properties)};
  if (properties.Has("VK_EXT_pci_bus_info")) {
    const auto& pci = properties.pci;
    description.pci_address = absl::StrFormat("%04x:%02x:%02x.%x", pci.pciDomain, pci.pciBus,
                                              pci.pciDevice, pci.pciFunction);
  }
  return description;
}

}  // namespace davit::vulkan
