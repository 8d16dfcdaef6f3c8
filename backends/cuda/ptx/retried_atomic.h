// The atomics that PTX lacks, or has only inexactly, as a loop around a compare-and-swap.

#ifndef DAVIT_BACKENDS_CUDA_PTX_RETRIED_ATOMIC_H_
#define DAVIT_BACKENDS_CUDA_PTX_RETRIED_ATOMIC_H_

#include <string>

#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

// For a float's sum, minimum or maximum, and any atomic on 16 bits. Where the predicate `guard` is
// false, the result's register is left as it is. `address` is an operand in brackets.
void EmitRetriedAtomic(Writer& writer, const ir::Instruction& atomic, const std::string& guard,
                       const std::string& address);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_RETRIED_ATOMIC_H_
