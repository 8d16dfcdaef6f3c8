// What the checker does around each step, by its role.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_STEP_WATCH_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_STEP_WATCH_H_

#include "backends/null/checker/ptx/memory_watch.h"
#include "backends/null/checker/ptx/watched_step.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"

namespace davit::null::check {

void RunWatchedStep(const WatchedStep& at, LaneMask lanes, MemoryWatch& memory);

// Reports the lanes whose address for an access of the step is uninitialised, and gives them.
LaneMask CheckAddresses(const WatchedStep& at, const native::Access& access, LaneMask lanes);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_STEP_WATCH_H_
