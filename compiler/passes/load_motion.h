// Passes that keep more loads in flight on a GPU, whose threads stall at the first use of one. They
// leave duplicate and dead arithmetic behind, and each returns whether it changed anything.

#ifndef DAVIT_COMPILER_PASSES_LOAD_MOTION_H_
#define DAVIT_COMPILER_PASSES_LOAD_MOTION_H_

#include <cstdint>
#include <functional>

#include "compiler/ir/ir.h"

namespace davit::ir {

struct MotionOptions {
  bool buffers_disjoint = false;  // A write to one cannot change another.
  uint32_t spare_words = 0;       // How many registers early loads may hold.
  // A prefetch has no branch around it, and the last iteration loads its own tile again.
  bool repeats_last = false;
  // Whether the backend makes straight code of a construct. Loads need no help to pass those.
  std::function<bool(const Instruction&)> predicates = [](const Instruction&) { return false; };
};

// Unrolls short loops that count to a bound, and issues the loads of those iterations together.
bool BatchLoops(Module& module, const MotionOptions& options);

// In a loop with a barrier, issues the loads of the next iteration before the work of this one.
bool PrefetchLoads(Module& module, const MotionOptions& options);

// Moves loads up past branches and barriers, to join earlier ones.
bool GatherLoads(Module& module, const MotionOptions& options);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_PASSES_LOAD_MOTION_H_
