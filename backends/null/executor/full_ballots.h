// Workgroups run in step, so where control flow is uniform it is known which lanes are active.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_FULL_BALLOTS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_FULL_BALLOTS_H_

#include "compiler/ir/ir.h"

namespace davit::null {

// Turns `ballot true`, which elections and votes start from, into a constant wherever all lanes of
// every subgroup reach it. Returns whether it found any, and so left something to fold.
bool FoldFullBallots(ir::Module& module);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_FULL_BALLOTS_H_
