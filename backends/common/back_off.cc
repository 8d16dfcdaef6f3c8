#include "backends/common/back_off.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace davit::backend {
namespace {

// More than one, so that a cycle of which one entry hits is soon stored whole.
constexpr uint64_t kRepaidByHit = 2;

void Repay(uint64_t& debt, uint64_t amount) { debt -= std::min(debt, amount); }

}  // namespace

void BackOff::CountFalseMatch(uint64_t capacity) {
  if (IsResting(capacity)) ++false_matches_;
}

void BackOff::CountHit(bool first_of_entry) {
  Repay(false_matches_, kRepaidByHit);
  if (!first_of_entry) return;
  Repay(unpaid_stores_, kRepaidByHit);
  Repay(unpaid_second_sights_, kRepaidByHit);
}

bool BackOff::Admit(uint64_t signature, uint64_t capacity) {
  if (!IsResting(capacity)) {
    ++unpaid_stores_;
    return true;
  }
  const bool seen = Sight(signature);
  if (++misses_since_probe_ >= kProbePeriod + kRestPerFalseMatch * false_matches_) {
    misses_since_probe_ = 0;
    false_matches_ = 0;
    // Signatures tell dispatches apart again, so a second sight is worth a little more trust.
    if (!seen) Repay(unpaid_second_sights_, 1);
    return true;
  }
  if (!seen || unpaid_second_sights_ >= capacity) return false;
  ++unpaid_second_sights_;
  Repay(false_matches_, 1);  // A new entry usually costs one, which is part of its store.
  return true;
}

bool BackOff::Sight(uint64_t signature) {
  // Sparse enough that few signatures of a cycle displace each other.
  if (seen_.empty()) seen_.resize(std::bit_ceil(std::clamp<uint64_t>(max_entries_, 32, 4096) * 8));
  return std::exchange(seen_[signature & (seen_.size() - 1)], signature) == signature;
}

}  // namespace davit::backend
