// Checked accesses, lane by lane.
//
// A kernel may race with itself on other threads. Scalars therefore move as relaxed atomics, which
// cost nothing extra, and an index is only ever checked and used from this thread's own registers.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESSES_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESSES_H_

#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/step.h"

namespace davit::null {

// One subgroup's view of a place.
template <typename T, typename Index>
class Addresses {
 public:
  [[gnu::always_inline]] Addresses(const Place& place, Lanes<Index> index, size_t subgroup)
      : place_(place),
        indices_(index.Of(subgroup)),
        first_lane_(subgroup * kSubgroupSize),
        uniform_index_(index.is_uniform()) {}

  // For each lane of `active` in rising order, calls `inside(lane, address)` if it passes the check
  // and else `outside(lane)`.
  template <typename Inside, typename Outside>
  [[gnu::always_inline]] void ForEach(Mask active, Inside inside, Outside outside) const {
    const auto visit = [&](size_t lane, size_t copy) __attribute__((always_inline)) {
      const uint64_t index = indices_[lane];
      if (index < place_.limit) [[likely]] {
        inside(lane, At(index, copy));
      } else {
        outside(lane);
      }
    };
    if (active == kAllLanes && place_.lane_stride == 0) {
      // The commonest case, with the least work in its loop.
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kSubgroupSize; ++lane) visit(lane, 0);
      return;
    }
    for (; active != 0; active &= active - 1) {
      const auto lane = static_cast<size_t>(std::countr_zero(active));
      visit(lane, first_lane_ + lane);
    }
  }

  [[gnu::always_inline]] void LoadEach(Mask active, T* values) const {
    ForEach(
        active,
        [=](size_t lane, const T* from) { values[lane] = __atomic_load_n(from, __ATOMIC_RELAXED); },
        [=](size_t lane) { values[lane] = 0; });
  }

  [[gnu::always_inline]] void StoreEach(Mask active, const T* values) const {
    ForEach(
        active, [=](size_t lane, T* to) { __atomic_store_n(to, values[lane], __ATOMIC_RELAXED); },
        [](size_t /*lane*/) {});
  }

  // The first lane's address, if all lanes are active, pass the check and access neighbours.
  [[gnu::always_inline]] T* Block(Mask active) const {
    if (active != kAllLanes || !place_.in_blocks) return nullptr;
    const bool whole = uniform_index_ ? place_.lane_stride == sizeof(T) && *indices_ < place_.limit
                                      : place_.stride == sizeof(T) && IsRun();
    return whole ? At(indices_[0], first_lane_) : nullptr;
  }

 private:
  [[gnu::always_inline]] T* At(uint64_t index, size_t lane) const {
    return reinterpret_cast<T*>(place_.base + index * place_.stride + lane * place_.lane_stride);
  }

  // Whether the indices rise by one, in one copy of the object, and all pass the check.
  [[gnu::always_inline]] bool IsRun() const {
    const Index first = indices_[0];
    const Index last = indices_[kSubgroupSize - 1];
    if (place_.lane_stride != 0 || last - first != kSubgroupSize - 1 || last < first ||
        last >= place_.limit) {
      return false;
    }
    Index difference = 0;
#pragma GCC unroll 1  // Or GCC unrolls it before it can be vectorised.
    for (Index lane = 0; lane < kSubgroupSize; ++lane)
      difference |= (indices_[lane] - lane) ^ first;
    return difference == 0;
  }

  Place place_;
  const Index* indices_;
  size_t first_lane_;
  bool uniform_index_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESSES_H_
