// Which bits of a warp's registers are uninitialised, and why.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_DOUBTS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_DOUBTS_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "backends/null/checker/terms.h"
#include "native/executor/code.h"

namespace davit::null::check {

constexpr uint64_t LowBits(uint32_t count) {
  return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

struct Doubt {
  // A register that nothing has written has no origin until more than a move reads it. So a
  // finding starts where the source reads the variable, and not at a copy that the compiler made.
  static constexpr Origin kUnwritten = UINT32_MAX;

  Doubt Within(uint64_t mask) const {
    return (bits & mask) == 0 ? Doubt() : Doubt{bits & mask, origin};
  }
  Doubt Spread() const { return {bits == 0 ? 0 : UINT64_MAX, origin}; }
  void Add(const Doubt& other) {
    if (other.bits != 0) *this = {bits | other.bits, std::max(origin, other.origin)};
  }

  uint64_t bits = 0;
  Origin origin = kDefined;
};

class WarpDoubts {
 public:
  explicit WarpDoubts(uint32_t rows) : lanes_(rows), rows_(rows) {}

  LaneMask Lanes(native::Slot slot) const { return slot < lanes_.size() ? lanes_[slot] : 0; }
  Doubt Get(native::Slot slot, uint32_t lane) const {
    return (Lanes(slot) & native::LaneBit(lane)) != 0 ? (*rows_[slot])[lane] : Doubt();
  }
  void Clear(native::Slot slot, LaneMask lanes) { lanes_[slot] &= ~lanes; }
  void Set(native::Slot slot, uint32_t lane, const Doubt& doubt) {
    if (doubt.bits == 0 || slot == native::kSinkSlot) return Clear(slot, native::LaneBit(lane));
    if (rows_[slot] == nullptr) rows_[slot] = std::make_unique<PerLane<Doubt>>();
    lanes_[slot] |= native::LaneBit(lane);
    (*rows_[slot])[lane] = doubt;
  }

  // By lane: those of the rows that the executor has saved for recursion.
  PerLane<std::vector<Doubt>> saved;
  // By lane: what the library function that it is in has branched on.
  PerLane<Origin> steering = {};

 private:
  std::vector<LaneMask> lanes_;                        // Those with any doubt, by row.
  std::vector<std::unique_ptr<PerLane<Doubt>>> rows_;  // Most rows never need one.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_DOUBTS_H_
