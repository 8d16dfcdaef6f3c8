#include "driver_api/trace/device_clock.h"

#include <algorithm>
#include <cmath>

namespace davit::driver::trace {

int64_t DeviceClock::Alignment::ToHost(uint64_t ticks) const {
  // A double cannot hold a whole timestamp. The limit of four months keeps a wild one harmless.
  constexpr double kFurthest = 1e16;
  const double elapsed = static_cast<double>(static_cast<int64_t>(ticks - tick)) * period_ns;
  return host + std::llround(std::clamp(elapsed, -kFurthest, kFurthest));
}

DeviceClock::Alignment DeviceClock::Observe(const Observation& seen) {
  const absl::MutexLock lock(&mutex_);
  // A device's first work finds it idle, and starts about when its submission returns.
  const int64_t expected = alignment_ ? alignment_->ToHost(seen.first_tick) : seen.submitted;
  Alignment next = {.period_ns = period_ns_, .tick = seen.first_tick, .host = 0};
  const int64_t latest = seen.seen_ended - next.ToHost(seen.last_tick);
  next.host = std::max(seen.submitting, std::min(expected, latest));
  alignment_ = next;
  return next;
}

}  // namespace davit::driver::trace
