// How many lanes a batch gets.

#ifndef DAVIT_BACKENDS_CUDA_LANE_COUNT_H_
#define DAVIT_BACKENDS_CUDA_LANE_COUNT_H_

#include <cstdint>

namespace davit::cuda {

inline constexpr uint32_t kMaxLanes = 16;

// One for each 16 multiprocessors, as a small kernel leaves the rest idle; but no more than there
// are items, nor than fit in an eighth of the free memory. Always at least one. `shape_bytes` is
// the device memory that the largest item needs.
uint32_t LaneCount(uint32_t multiprocessors, uint64_t free_bytes, uint64_t shape_bytes,
                   uint64_t items);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LANE_COUNT_H_
