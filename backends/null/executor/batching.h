// Runs several small workgroups as one, so that they fill the lanes and share the cost of each
// step.
//
// Each takes a seat of a power of two of lanes, and has its own copy of workgroup memory. Its
// invocations still run in step, so a barrier needs nothing. A seat is whole subgroups if the
// kernel has subgroup operations.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_BATCHING_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_BATCHING_H_

#include <cstdint>

#include "compiler/ir/ir.h"

namespace davit::null {

struct Batching {
  uint32_t groups = 1;  // A power of two. One where the kernel is not to be batched.
  uint32_t seat = 0;
};

// Never batches a kernel in which a workgroup might wait for another, which would hold up its whole
// batch; nor one that prints or is checked. `most_lanes` is a power of two.
Batching ChooseBatching(const ir::Module& module, uint32_t most_lanes);

// Afterwards a workgroup's id along `axis` counts batches. The counts of workgroups stay those of
// the launch.
void BatchWorkgroups(ir::Module& module, Batching batching, uint32_t axis);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_BATCHING_H_
