// Which words of a warp's stacks are known to be plain: in the stack, initialised, and no part of a
// pointer. Loading one, or storing another such value in it, changes nothing that the checker
// keeps.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_PLAIN_WORDS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_PLAIN_WORDS_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/null/checker/terms.h"
#include "base/checked.h"

namespace davit::null::check {

// Ranges are [begin, end), in local addresses. Forgetting is always safe.
class PlainWords {
 public:
  bool Has(LaneMask lanes, uint64_t begin, uint64_t end) const {
    if (end > words_.size() * kWordBytes) return false;
    for (uint64_t word = begin / kWordBytes; word * kWordBytes < end; ++word) {
      if ((lanes & ~words_[word]) != 0) return false;
    }
    return true;
  }

  // Only whole words count.
  void Add(LaneMask lanes, uint64_t begin, uint64_t end) {
    if (end / kWordBytes > words_.size()) words_.resize(end / kWordBytes);
    for (uint64_t word = DivideRoundingUp(begin, kWordBytes); word < end / kWordBytes; ++word) {
      words_[word] |= lanes;
    }
  }

  void Forget(LaneMask lanes, uint64_t begin, uint64_t end) {
    end = std::min<uint64_t>(end, words_.size() * kWordBytes);
    for (uint64_t word = begin / kWordBytes; word * kWordBytes < end; ++word) {
      words_[word] &= ~lanes;
    }
  }

  void ForgetAll() { words_.clear(); }

 private:
  static constexpr uint64_t kWordBytes = 4;

  std::vector<LaneMask> words_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_PLAIN_WORDS_H_
