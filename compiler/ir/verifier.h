#ifndef DAVIT_COMPILER_IR_VERIFIER_H_
#define DAVIT_COMPILER_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// Checks the rules in ir.h and op.h: types, visibility, jumps and the shape of accesses.
absl::Status Verify(const Module& module);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_VERIFIER_H_
