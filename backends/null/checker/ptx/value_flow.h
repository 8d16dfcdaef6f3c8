// How uninitialised bits pass from registers to registers. Each of these comes just before its
// step runs, unless it says otherwise.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_VALUE_FLOW_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_VALUE_FLOW_H_

#include "backends/null/checker/ptx/doubts.h"
#include "backends/null/checker/ptx/watched_step.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"
#include "native/executor/observer.h"

namespace davit::null::check {

// For a step that reaches no memory and waits for no lane.
void FlowThroughStep(const WatchedStep& at, LaneMask lanes);
void FlowThroughMeeting(WatchedBlock& block, native::Warp& warp, const native::Meeting& meeting);

// A guard is a branch. But a library function such as sinf is arithmetic to its caller, so what it
// branches on only spoils its result.
void FlowThroughGuard(const WatchedStep& at);

// Marks the registers that a routine may read before it writes them.
void MarkUnwritten(WarpDoubts& doubts, const native::Routine& routine, LaneMask lanes);
void FlowIntoCall(const WatchedStep& at, LaneMask lanes);  // Just after the call.
void FlowOutOfCall(const WatchedStep& at, LaneMask lanes);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_VALUE_FLOW_H_
