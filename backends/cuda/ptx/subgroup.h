#ifndef DAVIT_BACKENDS_CUDA_PTX_SUBGROUP_H_
#define DAVIT_BACKENDS_CUDA_PTX_SUBGROUP_H_

#include <cstdint>

#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

// Leaves only the subgroup operations that the architecture has, each with its active lanes.
void LowerSubgroups(ir::Module& module, uint32_t architecture);

// Writes one of those.
void EmitSubgroupOperation(Writer& writer, const ir::Instruction& instruction);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_SUBGROUP_H_
