// Vulkan's handles as C++ objects, and its conventions for arguments.

#ifndef DAVIT_HOSTS_VULKAN_ICD_OBJECT_H_
#define DAVIT_HOSTS_VULKAN_ICD_OBJECT_H_

#include <vulkan/vk_icd.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace davit::icd {

// The base of whatever a handle stands for. The handle is its address, and owns it.
template <typename Self, typename Handle>
class Object {
 public:
  static_assert(std::is_pointer_v<Handle>, "The driver needs 64-bit handles to be addresses");

  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  template <typename... Arguments>
  static Handle Create(Arguments&&... arguments) {
    return std::make_unique<Self>(std::forward<Arguments>(arguments)...).release()->handle();
  }
  static void Destroy(Handle handle) { const std::unique_ptr<Self> owner(Find(handle)); }

  // Null for VK_NULL_HANDLE.
  static Self* Find(Handle handle) { return static_cast<Self*>(reinterpret_cast<Object*>(handle)); }
  static Self& From(Handle handle) { return *Find(handle); }
  Handle handle() { return reinterpret_cast<Handle>(this); }
};

// An instance, a physical device, a device, a queue or a command buffer. The loader keeps its table
// in the word that the handle points to.
template <typename Self, typename Handle>
class Dispatchable : public Object<Self, Handle> {
  static_assert(std::is_empty_v<Object<Self, Handle>>);
  [[maybe_unused]] VK_LOADER_DATA loader_data_ = {ICD_LOADER_MAGIC};
};

// The structure of that type in a `pNext` chain, or null.
template <typename Structure>
const Structure* FindInChain(const void* chain, VkStructureType type) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link; link = link->pNext) {
    if (link->sType == type) return reinterpret_cast<const Structure*>(link);
  }
  return nullptr;
}

// The same, in a chain to be filled.
template <typename Structure>
Structure* FindInChain(void* chain, VkStructureType type) {
  return const_cast<Structure*>(FindInChain<Structure>(static_cast<const void*>(chain), type));
}

// Answers a query that is called once for a count and again for the items. `fill(item, target)`
// writes one.
template <typename Items, typename Target, typename Fill>
VkResult Enumerate(const Items& items, uint32_t* count, Target* targets, Fill fill) {
  const auto total = static_cast<uint32_t>(std::size(items));
  *count = targets == nullptr ? total : std::min(*count, total);
  for (uint32_t index = 0; targets != nullptr && index < *count; ++index) {
    fill(items[index], targets[index]);
  }
  return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_OBJECT_H_
