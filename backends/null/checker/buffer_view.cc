#include "backends/null/checker/buffer_view.h"

#include <algorithm>

#include "backends/null/checker/lanes.h"

namespace davit::null::check {

const Territory& BufferView::Find(uint64_t address) {
  if (const uint64_t version = TerritoryVersion(); version != version_) {
    known_.clear();
    version_ = version;
  }
  const auto found = std::ranges::upper_bound(known_, address, {}, &Territory::end);
  if (found != known_.end() && found->Has(address)) return *found;
  return *known_.insert(found, TerritoryOf(address));
}

WrittenRecord* BufferView::TakeLanes(const Accesses& accesses, LaneMask& lanes, LaneMask& taken) {
  const Territory& territory = Find(accesses.positions[FirstLane(lanes)]);
  taken = 0;
  for (LaneMask rest = lanes; rest != 0; rest &= rest - 1) {
    if (territory.Has(accesses.positions[FirstLane(rest)])) taken |= 1U << FirstLane(rest);
  }
  lanes &= ~taken;
  WrittenRecord* record = territory.record.get();
  return record == nullptr || record->is_whole() ? nullptr : record;
}

LaneMask BufferView::Unwritten(const Accesses& accesses) {
  LaneMask unwritten = 0;
  for (LaneMask lanes = accesses.lanes; lanes != 0;) {
    LaneMask taken = 0;
    if (const WrittenRecord* record = TakeLanes(accesses, lanes, taken)) {
      unwritten |= record->Unwritten(accesses, taken);
    }
  }
  return unwritten;
}

uint64_t BufferView::FirstUnwritten(uint64_t begin, uint64_t end) {
  uint64_t first = end;
  if (const WrittenRecord* record = Find(begin).record.get()) {
    record->ForEachGap(begin, end,
                       [&](uint64_t gap, uint64_t /*after*/) { first = std::min(first, gap); });
  }
  return first;
}

void BufferView::Write(const Accesses& accesses) {
  for (LaneMask lanes = accesses.lanes; lanes != 0;) {
    LaneMask taken = 0;
    if (WrittenRecord* record = TakeLanes(accesses, lanes, taken)) record->Write(accesses, taken);
  }
}

uint64_t BufferView::peak_bytes() const {
  uint64_t bytes = 0;
  for (const Territory& territory : known_) {
    if (territory.record != nullptr) bytes += territory.record->peak_bytes();
  }
  return bytes;
}

}  // namespace davit::null::check
