// Lets a kernel be started while the one before it ends: CUDA's programmatic dependent launch.

#ifndef DAVIT_BACKENDS_CUDA_PTX_EARLY_START_H_
#define DAVIT_BACKENDS_CUDA_PTX_EARLY_START_H_

#include <cstdint>

namespace davit::ptx {

// PTX's memory model leaves ld.global.nc out, so it does not promise that such a load sees what the
// wait waited for. The conformance suite shows that it does on this architecture.
constexpr bool CanStartEarly(uint32_t architecture) { return architecture == 90; }

// The first code of such a kernel, which waits until its predecessors' writes are visible. The loop
// never repeats. It is there because a compiler may move ld.global.nc above the wait, but not above
// a loop that might not end.
//
// No kernel releases its successors before it exits, since their workgroups would then hold
// multiprocessors that other queues could use.
inline constexpr const char* kWaitForPredecessors = R"(	.reg .b32 %started_blocks;
	.reg .pred %not_started;
await_predecessors:
	griddepcontrol.wait;
	mov.u32 %started_blocks, %nctaid.x;
	setp.eq.u32 %not_started, %started_blocks, 0;
	@%not_started bra.uni await_predecessors;
)";

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_EARLY_START_H_
