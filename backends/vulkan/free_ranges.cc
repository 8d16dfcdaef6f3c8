#include "backends/vulkan/free_ranges.h"

#include <iterator>

namespace davit::vulkan {

std::optional<uint64_t> FreeRanges::Take(uint64_t size) {
  const auto found = by_size_.lower_bound({size, 0});
  if (found == by_size_.end()) return std::nullopt;
  const auto [room, offset] = *found;
  if (room > size) Insert(offset + size, room - size);
  Erase(offset, room);
  return offset;
}

void FreeRanges::Give(uint64_t offset, uint64_t size) {
  if (const auto after = size_at_.find(offset + size); after != size_at_.end()) {
    size += after->second;
    Erase(after->first, after->second);
  }
  if (const auto after = size_at_.lower_bound(offset); after != size_at_.begin()) {
    const auto [start, room] = *std::prev(after);
    if (start + room == offset) {
      Erase(start, room);
      offset = start;
      size += room;
    }
  }
  Insert(offset, size);
}

void FreeRanges::Insert(uint64_t offset, uint64_t size) {
  size_at_.emplace(offset, size);
  by_size_.emplace(size, offset);
}

void FreeRanges::Erase(uint64_t offset, uint64_t size) {
  size_at_.erase(offset);
  by_size_.erase({size, offset});
}

}  // namespace davit::vulkan
