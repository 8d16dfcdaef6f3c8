#include "backends/cuda/precedence.h"

#include <algorithm>
#include <bit>
#include <iterator>

namespace davit::cuda {

Precedence::Steps Precedence::Add(const Reach& reach) {
  const size_t step = steps_.size();
  const size_t first = step - step % kSpan;
  if (step == first) {
    steps_.push_back({.reach = reach});
    lane_ends_ = {step};
    return step == 0 ? Steps() : LastOf(~Set{0}, first - kSpan);
  }
  Set earlier = first == 0 ? 0 : Only(first);
  for (size_t other = step; other-- > first;) {
    if ((earlier & Only(other)) == 0 && reach.ConflictsWith(steps_[other].reach)) {
      earlier |= UpTo(other);
    }
  }
  earlier = JoinLane(earlier);
  steps_.push_back({.reach = reach, .earlier = earlier});
  return LastOf(earlier, first);
}

// Puts the next step in a lane whose end it follows anyway, or in a new one, or else behind the end
// that is oldest. Gives all that it then follows.
Precedence::Set Precedence::JoinLane(Set earlier) {
  const auto followed = std::find_if(lane_ends_.rbegin(), lane_ends_.rend(),
                                     [&](size_t end) { return (earlier & Only(end)) != 0; });
  if (followed != lane_ends_.rend()) {
    lane_ends_.erase(std::prev(followed.base()));
  } else if (lane_ends_.size() == width_) {
    earlier |= UpTo(lane_ends_.front());
    lane_ends_.erase(lane_ends_.begin());
  }
  lane_ends_.push_back(steps_.size());
  return earlier;
}

// Those of the set that no other of it follows. `first` starts its span.
Precedence::Steps Precedence::LastOf(Set set, size_t first) const {
  Steps last;
  while (set != 0) {
    last.push_back(first + std::bit_width(set) - 1);
    set &= ~UpTo(last.back());
  }
  return last;
}

void Precedence::Change(size_t step, const Reach& reach) {
  if (steps_[step].reach == reach) return;
  steps_[step].reach = reach;
  unchecked_.push_back(step);
}

bool Precedence::Holds() {
  while (!unchecked_.empty() && HoldsFor(unchecked_.back())) unchecked_.pop_back();
  return unchecked_.empty();
}

bool Precedence::HoldsFor(size_t step) const {
  const size_t first = step - step % kSpan;
  for (size_t other = first; other < std::min(first + kSpan, steps_.size()); ++other) {
    const bool ordered = (UpTo(std::max(step, other)) & Only(std::min(step, other))) != 0;
    if (!ordered && steps_[step].reach.ConflictsWith(steps_[other].reach)) return false;
  }
  return true;
}

}  // namespace davit::cuda
