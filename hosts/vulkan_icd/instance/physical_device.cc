#include "hosts/vulkan_icd/instance/physical_device.h"

#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/instance/properties.h"

namespace davit::icd {
namespace {

VkPhysicalDeviceMemoryProperties MemoryOf(const DeviceInfo& device) {
  constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                            VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                            VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  VkPhysicalDeviceMemoryProperties memory = {
      .memoryTypeCount = 2,
      .memoryTypes = {{kLocal, 0}, {kLocal | kMapped, 0}},
      .memoryHeapCount = 1,
      .memoryHeaps = {{device.memory_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
  if (TypeOf(device) == VK_PHYSICAL_DEVICE_TYPE_CPU ||
      TypeOf(device) == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) {
    return memory;
  }
  memory.memoryTypes[1] = {kMapped, 1};
  memory.memoryHeapCount = 2;
  memory.memoryHeaps[1].size =
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return memory;
}

VkQueueFamilyProperties QueueFamilyOf(VkPhysicalDevice handle) {
  const PhysicalDevice& device = PhysicalDevice::From(handle);
  VkQueueFlags flags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
  if (device.claims_graphics()) flags |= VK_QUEUE_GRAPHICS_BIT;
  const bool has_clock = device.info().has(DAVIT_CAP_TIMESTAMPS);
  return {.queueFlags = flags,
          .queueCount = 1,
          .timestampValidBits = has_clock ? 64U : 0U,
          .minImageTransferGranularity = {1, 1, 1}};
}

}  // namespace

PhysicalDevice::PhysicalDevice(Backend backend, uint32_t ordinal, const InstanceChoices& choices)
    : backend_(std::move(backend)),
      info_(backend_.device_info(ordinal)),
      offer_(info_),
      properties_(CorePropertiesOf(backend_.info(), info_)),
      memory_(MemoryOf(info_)),
      choices_(choices) {
  if (claims_graphics()) ClaimDrawingLimits(properties_.limits);
  const auto need = [&](const char* capability, const char* purpose) {
    if (info_.has(capability)) return;
    throw Failure(VK_ERROR_INCOMPATIBLE_DRIVER, backend_.info().name + ": \"" + info_.name +
                                                    "\" lacks the capability \"" + capability +
                                                    "\", which " + purpose);
  };
  need(DAVIT_CAP_SPIRV, "Vulkan's shaders need. Choose another backend.");
  need(DAVIT_CAP_HOST_MEMORY, "vkMapMemory needs. Choose another backend.");
  if (checks()) need(DAVIT_CAP_CHECK, "the checker needs. Choose the backend null.");
}

Enabled PhysicalDevice::Enable(const VkDeviceCreateInfo& request) const {
  for (uint32_t index = 0; index < request.queueCreateInfoCount; ++index) {
    const VkDeviceQueueCreateInfo& queues = request.pQueueCreateInfos[index];
    if (index == 0 && queues.queueFamilyIndex == 0 && queues.queueCount == 1 && queues.flags == 0) {
      continue;
    }
    throw Failure(VK_ERROR_INITIALIZATION_FAILED,
                  "pQueueCreateInfos[" + std::to_string(index) + "] asks for " +
                      std::to_string(queues.queueCount) + " of family " +
                      std::to_string(queues.queueFamilyIndex) +
                      ", but the device has one unprotected queue, in family 0");
  }
  return offer_.Grant(request);
}

davit::Device PhysicalDevice::Open() const {
  DeviceOptions options = {.ordinal = info_.ordinal};
  if (checks()) options.check.emplace();
  return davit::Device::open(backend_, options);
}

void PhysicalDevice::Describe(VkPhysicalDeviceMemoryBudgetPropertiesEXT& budget) const {
  budget = {.sType = budget.sType, .pNext = budget.pNext};
  for (uint32_t heap = 0; heap < memory_.memoryHeapCount; ++heap) {
    budget.heapUsage[heap] = usage_[heap];
    budget.heapBudget[heap] = memory_.memoryHeaps[heap].size;
  }
  if (!info_.has(DAVIT_CAP_MEMORY_BUDGET)) return;
  std::call_once(gauge_opened_,
                 [&] { gauge_ = davit::Device::open(backend_, {.ordinal = info_.ordinal}); });
  // Vulkan allows no budget of zero.
  budget.heapBudget[0] = std::clamp<uint64_t>(
      budget.heapUsage[0] + gauge_->budget().available_bytes, 1, budget.heapBudget[0]);
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  // Programs leave the head's type unset, and other drivers never read it.
  features->sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  PhysicalDevice::From(device).offer().Describe(*features);
}

void GetPhysicalDeviceFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures* features) {
  VkPhysicalDeviceFeatures2 all = {};
  GetPhysicalDeviceFeatures2(device, &all);
  *features = all.features;
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char* layer,
                                            uint32_t* count, VkExtensionProperties* extensions) {
  if (layer != nullptr && *layer != '\0') return VK_ERROR_LAYER_NOT_PRESENT;
  return Enumerate(PhysicalDevice::From(device).offer().extensions(), count, extensions,
                   [](const auto& extension, auto& target) { target = extension; });
}

VkResult EnumerateDeviceLayerProperties(VkPhysicalDevice, uint32_t* count, VkLayerProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, uint32_t* count,
                                            VkQueueFamilyProperties* families) {
  Enumerate(std::array{QueueFamilyOf(device)}, count, families,
            [](const auto& family, auto& target) { target = family; });
}

void GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice device, uint32_t* count,
                                             VkQueueFamilyProperties2* families) {
  Enumerate(std::array{QueueFamilyOf(device)}, count, families,
            [](const auto& family, auto& target) { target.queueFamilyProperties = family; });
}

void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice device,
                                       VkPhysicalDeviceMemoryProperties* memory) {
  *memory = PhysicalDevice::From(device).memory();
}

void GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice device,
                                        VkPhysicalDeviceMemoryProperties2* memory) {
  memory->memoryProperties = PhysicalDevice::From(device).memory();
  if (auto* budget = FindInChain<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(
          memory->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT)) {
    PhysicalDevice::From(device).Describe(*budget);
  }
}

VkResult GetPhysicalDeviceToolProperties(VkPhysicalDevice device, uint32_t* count,
                                         VkPhysicalDeviceToolProperties* tools) {
  std::vector<VkPhysicalDeviceToolProperties> active;
  if (PhysicalDevice::From(device).checks()) {
    active.push_back({VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES, nullptr, "Davit's checker",
                      "", VK_TOOL_PURPOSE_VALIDATION_BIT,
                      "Finds races, stray accesses and uninitialised values in kernels"});
    version().copy(active.back().version, VK_MAX_EXTENSION_NAME_SIZE - 1);
  }
  return Enumerate(active, count, tools, [](VkPhysicalDeviceToolProperties tool, auto& target) {
    tool.pNext = target.pNext;
    target = tool;
  });
}

// No handle passes to or from another API.

void GetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice,
                                               const VkPhysicalDeviceExternalBufferInfo* request,
                                               VkExternalBufferProperties* answer) {
  answer->externalMemoryProperties = {
      .compatibleHandleTypes = static_cast<VkExternalMemoryHandleTypeFlags>(request->handleType)};
}

void GetPhysicalDeviceExternalFenceProperties(VkPhysicalDevice,
                                              const VkPhysicalDeviceExternalFenceInfo*,
                                              VkExternalFenceProperties* answer) {
  *answer = {.sType = answer->sType, .pNext = answer->pNext};
}

void GetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice,
                                                  const VkPhysicalDeviceExternalSemaphoreInfo*,
                                                  VkExternalSemaphoreProperties* answer) {
  *answer = {.sType = answer->sType, .pNext = answer->pNext};
}

}  // namespace davit::icd
