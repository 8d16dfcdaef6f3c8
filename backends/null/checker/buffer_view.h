// One launch's way to the records of written memory.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_BUFFER_VIEW_H_
#define DAVIT_BACKENDS_NULL_CHECKER_BUFFER_VIEW_H_

#include <cstdint>
#include <vector>

#include "backends/null/checker/terms.h"
#include "backends/null/checker/written.h"

namespace davit::null::check {

// It remembers where the records are, so an access to written memory takes no lock.
class BufferView {
 public:
  // The lanes that reach an unwritten byte.
  LaneMask Unwritten(const Accesses& accesses);
  // The first unwritten address of [begin, end), or else `end`.
  uint64_t FirstUnwritten(uint64_t begin, uint64_t end);
  void Write(const Accesses& accesses);

  uint64_t peak_bytes() const;  // Of the records that it remembers.

 private:
  const Territory& Find(uint64_t address);
  // Takes the lanes of one territory out of `lanes`, and sets `taken` to them. Gives its record, or
  // null if all there is written.
  WrittenRecord* TakeLanes(const Accesses& accesses, LaneMask& lanes, LaneMask& taken);

  uint64_t version_ = 0;
  std::vector<Territory> known_;  // In rising order.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_BUFFER_VIEW_H_
