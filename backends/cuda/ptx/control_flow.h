// Constructs as labels and branches, and barriers.

#ifndef DAVIT_BACKENDS_CUDA_PTX_CONTROL_FLOW_H_
#define DAVIT_BACKENDS_CUDA_PTX_CONTROL_FLOW_H_

#include "absl/functional/function_ref.h"
#include "backends/cuda/ptx/addressing.h"
#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

// Writes the module's body, calling `emit` for each instruction that is not about control. If
// it is `resident`, the body is inside the loop of resident_loop.h.
void EmitBody(Writer& writer, Addressing& addressing, bool resident,
              absl::FunctionRef<void(const ir::Instruction&)> emit);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_CONTROL_FLOW_H_
