// Checking what a launch does between its rounds: the changed word, and feedback.

#ifndef DAVIT_DRIVER_API_LAYER_ROUNDS_H_
#define DAVIT_DRIVER_API_LAYER_ROUNDS_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "davit/abi.h"
#include "driver_api/layer/objects.h"

namespace davit::driver {

// Whether there is anything for these two to check.
inline bool ActsBetweenRounds(const DavitLaunchPlan& launch) {
  return ((launch.flags & DAVIT_LAUNCH_UNTIL_UNCHANGED) | launch.changed_offset |
          launch.changed_slot | launch.feedback_count) != 0;
}

// What holds whatever is bound.
absl::Status CheckRoundSlots(const Pipeline& pipeline, const DavitLaunchPlan& launch);

// After that. `bound` is by slot; host memory has no buffer. `grid` is an indirect one, or empty.
absl::Status CheckRoundRanges(const Pipeline& pipeline, const DavitLaunchPlan& launch,
                              absl::Span<const DavitBufferRange> bound,
                              const DavitBufferRange& grid);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_ROUNDS_H_
