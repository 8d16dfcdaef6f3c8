// Puts a device's timestamps on the host's clock. Reading both at one moment would take a
// submission and a wait that the host never asked for, so it goes by what the host's own work
// shows: that none starts before it is submitted, or ends after it is seen to have ended.

#ifndef DAVIT_DRIVER_API_TRACE_DEVICE_CLOCK_H_
#define DAVIT_DRIVER_API_TRACE_DEVICE_CLOCK_H_

#include <cstdint>
#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace davit::driver::trace {

// One for all of a device's queues, so that their tracks agree.
class DeviceClock {
 public:
  // One submission: the host's nanoseconds, and the device's ticks.
  struct Observation {
    int64_t submitting;
    int64_t submitted;
    int64_t seen_ended;
    uint64_t first_tick;
    uint64_t last_tick;
  };

  struct Alignment {
    int64_t ToHost(uint64_t ticks) const;

    double period_ns;
    uint64_t tick;
    int64_t host;  // At `tick`.
  };

  explicit DeviceClock(double period_ns) : period_ns_(period_ns) {}

  // Moves the alignment no more than it must to agree with `seen`, which also follows drift.
  Alignment Observe(const Observation& seen);

 private:
  const double period_ns_;
  absl::Mutex mutex_;
  std::optional<Alignment> alignment_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_DEVICE_CLOCK_H_
