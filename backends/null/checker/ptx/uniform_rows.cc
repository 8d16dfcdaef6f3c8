#include "backends/null/checker/ptx/uniform_rows.h"

#include <bit>
#include <cstdint>
#include <utility>

namespace davit::null::check {

void UniformRows::WidenAndForgetAll() {
  for (const native::Slot slot : listed_) {
    Widen(slot);
    rows_[slot] = {};
  }
  listed_.clear();
}

bool UniformRows::Compare(native::Slot slot, LaneMask lanes) {
  Widen(slot);
  const native::Row& values = warp_.Read(slot);
  const uint32_t first = native::FirstLane(lanes);
  if (values[first] != values[std::bit_width(lanes) - 1]) return false;
  uint64_t differences = 0;
  native::ForLanes(lanes, [&](uint32_t lane) { differences |= values[lane] ^ values[first]; });
  if (differences != 0) return false;
  const TagRow& tags = tags_[slot];
  if ((tags.tagged & lanes) != 0 && !tags.AllAre(lanes, tags[first])) return false;
  Remember(slot, lanes);
  return true;
}

void UniformRows::CopyToAll(native::Slot slot) {
  const LaneMask lanes = rows_[slot].same;
  const uint32_t first = native::FirstLane(lanes);
  native::FillLanes(warp_.Write(slot), lanes, warp_.Read(slot)[first]);
  tags_[slot].Fill(lanes, tags_[slot][first]);
  rows_[slot].is_narrow = false;
}

void UniformRows::Remember(native::Slot slot, LaneMask lanes) {
  rows_[slot].same = lanes;
  if (!std::exchange(rows_[slot].is_listed, true)) listed_.push_back(slot);
}

}  // namespace davit::null::check
