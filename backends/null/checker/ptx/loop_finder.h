// Finds the loop that a kernel is stuck in. Loops that do end may run within it, so it is the
// outermost one that goes round.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_LOOP_FINDER_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_LOOP_FINDER_H_

#include <cstdint>
#include <utility>

#include "backends/null/checker/checker.h"
#include "backends/null/checker/ptx/watched_step.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/role.h"

namespace davit::null::check {

class LoopFinder {
 public:
  // For each step after the budget is spent. False once it has seen enough of them.
  bool Watch(const WatchedStep& at, LaneMask lanes) {
    constexpr uint32_t kStepsWatched = 1 << 16;
    const bool goes_round = at.step.role == native::Role::kJump && at.step.immediate <= at.index;
    const Rank rank = goes_round ? Rank(at.warp.path.depth, at.step.immediate) : kNoLoop;
    if (steps_++ == 0 || rank < rank_) {
      rank_ = rank;
      group_ = &at.group;
      const auto head = goes_round ? static_cast<uint32_t>(at.step.immediate) : at.index;
      site_ = at.block.launch.sites.OfLoop(at.warp, at.index, head, native::FirstLane(lanes));
      local_ = at.Local(native::FirstLane(lanes));
    }
    return steps_ < kStepsWatched;
  }

  bool has_started() const { return steps_ != 0; }
  // Before any block has ended since it started.
  void Report(Checker& checker) const { checker.OutOfSteps(*group_, site_, local_); }

 private:
  using Rank = std::pair<uint32_t, uint64_t>;  // The depth of calls, and the loop's first step.
  static constexpr Rank kNoLoop = {UINT32_MAX, 0};

  uint32_t steps_ = 0;
  Rank rank_ = kNoLoop;
  Checker::Group* group_ = nullptr;
  SiteId site_ = 0;
  uint32_t local_ = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_LOOP_FINDER_H_
