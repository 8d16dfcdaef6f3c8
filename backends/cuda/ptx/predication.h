// Short branches around memory accesses, as straight-line code with predicated accesses.
//
// ptxas does this itself for a plain branch, but not for one that holds a predicated bounds check.
// It then waits for each load inside its own branch, where they could all be in flight together,
// which halves the speed of a matrix product.

#ifndef DAVIT_BACKENDS_CUDA_PTX_PREDICATION_H_
#define DAVIT_BACKENDS_CUDA_PTX_PREDICATION_H_

#include "absl/functional/function_ref.h"
#include "backends/cuda/ptx/addressing.h"
#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

bool CanPredicate(const ir::Instruction& construct);

// Calls `emit` for each instruction in the branch that is not about control.
void EmitPredicated(Writer& writer, Addressing& addressing, const ir::Instruction& branch,
                    absl::FunctionRef<void(const ir::Instruction&)> emit);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_PREDICATION_H_
