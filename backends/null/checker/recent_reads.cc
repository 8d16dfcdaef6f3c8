#include "backends/null/checker/recent_reads.h"

#include <algorithm>

#include "backends/null/checker/lanes.h"

namespace davit::null::check {

void RecentReads::Add(const Accesses& read) {
  auto own = std::ranges::find_if(
      reads_, [&](const Read& each) { return each.site == read.site && each.space == read.space; });
  if (own == reads_.end()) {
    if (reads_.size() == kMostKept) reads_.erase(reads_.begin());
    own = reads_.insert(reads_.end(), {read.site, read.space, read.bytes});
  }
  own->lanes |= read.lanes;
  for (LaneMask lanes = read.lanes; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = FirstLane(lanes);
    own->positions[lane] = read.positions[lane];
  }
  std::rotate(own, own + 1, reads_.end());
}

void RecentReads::NoteGuesses(const Accesses& swap, Checker& checker) const {
  for (const Read& read : reads_) {
    if (read.space != swap.space) continue;
    for (LaneMask lanes = read.lanes & swap.lanes; lanes != 0; lanes &= lanes - 1) {
      const uint32_t lane = FirstLane(lanes);
      // A byte or a half is swapped by its word.
      const uint64_t offset = read.positions[lane] - swap.positions[lane];
      if (offset >= swap.bytes || offset + read.bytes > swap.bytes) continue;
      checker.NoteGuess(read.site);
      break;
    }
  }
}

}  // namespace davit::null::check
