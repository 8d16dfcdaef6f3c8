// Decides when one pipeline's output cache should stop spending time on dispatches that miss.

#ifndef DAVIT_BACKENDS_COMMON_BACK_OFF_H_
#define DAVIT_BACKENDS_COMMON_BACK_OFF_H_

#include <cstdint>
#include <vector>

namespace davit::backend {

// Two things cost about as much as a cheap dispatch: storing an entry, and a false match, which is
// a full comparison that fails. Each is a debt that hits repay. Past a limit of debt the pipeline
// rests: it stores only what it seems to have seen before, and an occasional probe.
//
// It counts and never reads a clock, so every backend makes the same choices. `capacity` is how
// many entries of the dispatch's size the pipeline can hold. Not thread-safe.
class BackOff {
 public:
  // Misses from one probe to the next. A prime, so that probes do not keep step with a cycle.
  static constexpr uint64_t kProbePeriod = 251;
  // How many more for each false match since the last.
  static constexpr uint64_t kRestPerFalseMatch = 64;

  static uint64_t StoresBeforeRest(uint64_t capacity) { return 2 * capacity + 8; }

  explicit BackOff(uint64_t max_entries) : max_entries_(max_entries) {}

  bool MayCompare(uint64_t capacity) const {
    return !IsResting(capacity) || false_matches_ <= capacity;
  }
  void CountFalseMatch(uint64_t capacity);

  // Only an entry's first hit repays stores, or one popular entry would pay for any number of
  // useless ones.
  void CountHit(bool first_of_entry);

  // Whether to store a miss. Equal dispatches should have equal signatures, and others seldom.
  bool Admit(uint64_t signature, uint64_t capacity);
  // For a miss that will not be offered to Admit.
  void CountUnoffered() { ++misses_since_probe_; }

 private:
  bool IsResting(uint64_t capacity) const { return unpaid_stores_ >= StoresBeforeRest(capacity); }
  // Notes the signature, and says whether it was there already.
  bool Sight(uint64_t signature);

  const uint64_t max_entries_;
  uint64_t unpaid_stores_ = 0;
  // These three are of the rest.
  uint64_t unpaid_second_sights_ = 0;
  uint64_t false_matches_ = 0;
  uint64_t misses_since_probe_ = 0;
  std::vector<uint64_t> seen_;  // Direct-mapped, and empty until the first rest.
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_BACK_OFF_H_
