// Pipeline caches. Davit keeps compiled code in memory and on disk for every pipeline, whichever
// cache it is created with, so one of these has nothing to hold but its header.

#include <algorithm>
#include <cstring>

#include "hosts/vulkan_icd/device/device.h"

namespace davit::icd {
namespace {

struct PipelineCache : Object<PipelineCache, VkPipelineCache> {
  explicit PipelineCache(const VkPhysicalDeviceProperties& properties)
      : header{.headerSize = sizeof(header),
               .headerVersion = VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
               .vendorID = properties.vendorID,
               .deviceID = properties.deviceID} {
    std::ranges::copy(properties.pipelineCacheUUID, header.pipelineCacheUUID);
  }

  VkPipelineCacheHeaderVersionOne header;
};

}  // namespace

VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo*,
                             const VkAllocationCallbacks*, VkPipelineCache* cache) {
  *cache = PipelineCache::Create(Device::From(device).physical().properties());
  return VK_SUCCESS;
}

void DestroyPipelineCache(VkDevice, VkPipelineCache cache, const VkAllocationCallbacks*) {
  PipelineCache::Destroy(cache);
}

VkResult GetPipelineCacheData(VkDevice, VkPipelineCache cache, size_t* size, void* data) {
  const VkPipelineCacheHeaderVersionOne& header = PipelineCache::From(cache).header;
  if (data != nullptr && *size < sizeof(header)) {
    *size = 0;
    return VK_INCOMPLETE;
  }
  *size = sizeof(header);
  if (data != nullptr) std::memcpy(data, &header, sizeof(header));
  return VK_SUCCESS;
}

VkResult MergePipelineCaches(VkDevice, VkPipelineCache, uint32_t, const VkPipelineCache*) {
  return VK_SUCCESS;
}

}  // namespace davit::icd
