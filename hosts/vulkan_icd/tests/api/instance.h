// The Vulkan instances that all tests share, since a driver and a layer are slow to load.

#ifndef DAVIT_HOSTS_VULKAN_ICD_TESTS_API_INSTANCE_H_
#define DAVIT_HOSTS_VULKAN_ICD_TESTS_API_INSTANCE_H_

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <source_location>
#include <vector>

namespace davit::icd::tests {

// Throws, which fails the test, unless the result is VK_SUCCESS.
void Check(VkResult result, std::source_location where = std::source_location::current());

// The answer to a query that is called once for a count and again for the items.
template <typename Item, typename Query, typename... Arguments>
std::vector<Item> List(Query query, Arguments... arguments) {
  uint32_t count = 0;
  query(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  query(arguments..., &count, items.data());
  return items;
}

// The first device of the loader's. If it is `validated` and Khronos's layer is installed, each of
// the layer's messages fails the running test.
VkPhysicalDevice FirstDevice(bool validated);

}  // namespace davit::icd::tests

#endif  // DAVIT_HOSTS_VULKAN_ICD_TESTS_API_INSTANCE_H_
