// Divides one block of memory among buffers.

#ifndef DAVIT_BACKENDS_VULKAN_FREE_RANGES_H_
#define DAVIT_BACKENDS_VULKAN_FREE_RANGES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace davit::vulkan {

// Best fit, with neighbours joined. Offsets are as aligned as all the sizes are.
class FreeRanges {
 public:
  explicit FreeRanges(uint64_t size) { Insert(0, size); }

  // `size` is not zero.
  std::optional<uint64_t> Take(uint64_t size);
  void Give(uint64_t offset, uint64_t size);

 private:
  void Insert(uint64_t offset, uint64_t size);
  void Erase(uint64_t offset, uint64_t size);

  std::map<uint64_t, uint64_t> size_at_;
  std::set<std::pair<uint64_t, uint64_t>> by_size_;  // The size, then the offset.
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_FREE_RANGES_H_
