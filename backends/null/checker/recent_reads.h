// Finds the plain reads with which compare-and-swap loops start.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RECENT_READS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RECENT_READS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/null/checker/checker.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// A plain read of a word that its invocation goes on to compare and swap is only a guess, which the
// swap puts right. This keeps one subgroup's last few reads.
class RecentReads {
 public:
  void Add(const Accesses& read);
  // Tells the checker of those that `swap` follows.
  void NoteGuesses(const Accesses& swap, Checker& checker) const;

 private:
  static constexpr size_t kMostKept = 8;

  struct Read {
    SiteId site = 0;
    Space space = Space::kBuffer;
    uint32_t bytes = 0;
    LaneMask lanes = 0;
    PerLane<uint64_t> positions = {};
  };

  std::vector<Read> reads_;  // One for each site and space, the latest last.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RECENT_READS_H_
