#include "backends/cuda/lane_count.h"

#include <algorithm>

#include "base/checked.h"

namespace davit::cuda {

uint32_t LaneCount(uint32_t multiprocessors, uint64_t free_bytes, uint64_t shape_bytes,
                   uint64_t items) {
  constexpr uint64_t kMultiprocessorsPerLane = 16;
  constexpr uint64_t kMemoryShare = 8;
  // Even the smallest GPU can copy for one item while it runs another.
  const uint64_t by_size = std::clamp<uint64_t>(
      DivideRoundingUp(multiprocessors, kMultiprocessorsPerLane), 2, kMaxLanes);
  const uint64_t by_memory = free_bytes / kMemoryShare / std::max<uint64_t>(shape_bytes, 1);
  return static_cast<uint32_t>(std::max<uint64_t>(std::min({by_size, by_memory, items}), 1));
}

}  // namespace davit::cuda
