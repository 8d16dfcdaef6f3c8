// Which values no amount of unrolling can make constant.

#ifndef DAVIT_COMPILER_ANALYSIS_RUN_TIME_VALUES_H_
#define DAVIT_COMPILER_ANALYSIS_RUN_TIME_VALUES_H_

#include <vector>

#include "compiler/ir/ir.h"

namespace davit::ir {

// By value: whether it follows from the launch, its memory or the invocation's place. This is an
// estimate, for choices that affect only speed; it takes a bounded number of walks.
std::vector<bool> FindRunTimeValues(const Module& module);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_ANALYSIS_RUN_TIME_VALUES_H_
