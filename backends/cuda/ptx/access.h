// Loads, stores, atomics and fences.

#ifndef DAVIT_BACKENDS_CUDA_PTX_ACCESS_H_
#define DAVIT_BACKENDS_CUDA_PTX_ACCESS_H_

#include <cstdint>
#include <string>

#include "backends/cuda/ptx/addressing.h"
#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

// Gives accesses shared bases, and merges them. `assumptions` are Assumption bits.
void FormVectors(ir::Module& module, uint32_t assumptions);
// Then puts batches of checked loads under one guard.
void ShareChecks(ir::Module& module, uint32_t assumptions);

// Such as ".acquire.gpu.global".
std::string Qualifiers(const ir::Module& module, const ir::Instruction& instruction);

// `read_only` says that nothing writes the memory while the kernel runs.
void EmitLoad(Writer& writer, Addressing& addressing, const ir::Instruction& load, bool read_only);
void EmitStore(Writer& writer, Addressing& addressing, const ir::Instruction& store);
void EmitAtomic(Writer& writer, Addressing& addressing, const ir::Instruction& atomic,
                bool result_is_used);
void EmitFence(Writer& writer, const ir::Instruction& fence);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_ACCESS_H_
