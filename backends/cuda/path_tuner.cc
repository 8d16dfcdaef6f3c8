#include "backends/cuda/path_tuner.h"

#include <algorithm>
#include <cstddef>

namespace davit::cuda {
namespace {

size_t IndexOf(Path path) { return static_cast<size_t>(path); }

}  // namespace

PathTuner::PathTuner(uint64_t bytes, std::array<bool, kPathCount> differs)
    : bytes_(bytes), candidates_(differs) {}

void PathTuner::Record(Path path, Duration taken) {
  if (path != next_) return;  // Another thread has moved on.
  ++runs_;
  taken = std::max(taken, Duration(1));
  if (settled_) {
    RecordSettled(taken);
  } else {
    RecordTrial(taken);
  }
}

// In place, a kernel that reads its data many times can be a hundred times slower. So that is tried
// only where copies take most of the time, which also bounds what the trial can cost.
bool PathTuner::IsWorthTrying(Path path) const {
  if (!candidates_[IndexOf(path)] || best_[IndexOf(path)] != Duration::zero()) return false;
  const Duration copying = std::chrono::microseconds(100) + Duration(bytes_ / 2);
  return path != Path::kMostInPlace || best_[IndexOf(fastest_)] <= copying;
}

void PathTuner::RecordTrial(Duration taken) {
  Duration& best = best_[IndexOf(next_)];
  best = runs_ == 1 ? taken : std::min(best, taken);
  if (next_ == kUsual) {
    if (runs_ == kUsualRuns) TryNextOrSettle();
    return;
  }
  // A path's first run may allocate memory, so it alone proves nothing.
  const Duration rival = best_[IndexOf(fastest_)];
  if (runs_ == 1 || (runs_ < kTrialRuns && best < rival * 3 / 2)) return;
  if (best < rival * 19 / 20) fastest_ = next_;
  if (best > rival * 4) candidates_[IndexOf(next_)] = false;
  TryNextOrSettle();
}

void PathTuner::RecordSettled(Duration taken) {
  slow_runs_ = taken > 3 * best_[IndexOf(next_)] ? slow_runs_ + 1 : 0;
  if (runs_ == kSettledRuns || (next_ != kUsual && slow_runs_ == 2)) Restart();
}

void PathTuner::TryNextOrSettle() {
  runs_ = 0;
  for (const Path path : {Path::kOnDevice, Path::kMostInPlace}) {
    if (!IsWorthTrying(path)) continue;
    next_ = path;
    return;
  }
  next_ = fastest_;
  settled_ = true;
}

void PathTuner::Restart() { *this = PathTuner(bytes_, candidates_); }

}  // namespace davit::cuda
