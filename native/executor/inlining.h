// Under -G, functions such as fmaf and __ldg are calls to one instruction. Passing their parameters
// through the stack takes many times as long as that does.

#ifndef DAVIT_NATIVE_EXECUTOR_INLINING_H_
#define DAVIT_NATIVE_EXECUTOR_INLINING_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "native/executor/linked_program.h"
#include "native/ptx/module.h"

namespace davit::native {

// Stands for a call, the stores of its arguments and the load of its result, unless a label is
// among those.
struct Inlining {
  uint32_t end = 0;         // Of the instructions that it replaces.
  Instruction instruction;  // The callee's, with the caller's registers and the call's lines.
};

// By the first instruction that each replaces. A function with source lines of its own keeps its
// calls, so that its faults are reported there.
absl::flat_hash_map<uint32_t, Inlining> FindInlinings(const LinkedProgram& program,
                                                      const LinkedProgram::Callable& caller);

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_INLINING_H_
