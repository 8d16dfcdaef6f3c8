// The order that barriers give, and the threads that miss them.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_BARRIER_WATCH_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_BARRIER_WATCH_H_

#include <cstdint>

#include "backends/null/checker/ptx/watched_step.h"
#include "backends/null/checker/terms.h"
#include "native/executor/machine.h"
#include "native/executor/observer.h"

namespace davit::null::check {

// As in native::Observer.
void WatchArrival(WatchedBlock& watched, native::Warp& warp, uint32_t barrier);
void WatchRelease(WatchedBlock& watched, native::Block& block, uint32_t barrier);
void WatchMeeting(WatchedBlock& watched, native::Warp& warp, const native::Meeting& meeting);

// Before a step with a mask of lanes.
void CheckMask(const WatchedStep& at, LaneMask lanes);

// Names a thread that waits, and one that will never join it. False if there is no such pair.
bool ExplainDeadlock(WatchedBlock& watched, native::Block& block);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_BARRIER_WATCH_H_
