// Walks the lanes of an access.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_LANES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_LANES_H_

#include <bit>
#include <cstdint>

#include "backends/null/checker/terms.h"

namespace davit::null::check {

// `lanes` has one.
inline uint32_t FirstLane(LaneMask lanes) { return std::countr_zero(lanes); }

// Neighbouring lanes whose bytes leave no gap, as those of most accesses do.
struct Stretch {
  LaneMask lanes = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
};

// Takes the first stretch out of `lanes`, which are some of those of `accesses`.
inline Stretch TakeStretch(const Accesses& accesses, LaneMask& lanes) {
  const LaneMask all = lanes;
  const uint64_t begin = accesses.positions[FirstLane(lanes)];
  uint64_t last = begin;
  for (lanes &= lanes - 1; lanes != 0; lanes &= lanes - 1) {
    const uint64_t next = accesses.positions[FirstLane(lanes)];
    if (next - last > accesses.bytes) break;
    last = next;
  }
  return {.lanes = all & ~lanes, .begin = begin, .end = last + accesses.bytes};
}

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_LANES_H_
