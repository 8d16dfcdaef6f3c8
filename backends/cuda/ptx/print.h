// Printing, through the driver's own vprintf.

#ifndef DAVIT_BACKENDS_CUDA_PTX_PRINT_H_
#define DAVIT_BACKENDS_CUDA_PTX_PRINT_H_

#include <string>

#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

// Of vprintf and the formats. Empty if the kernel does not print.
std::string PrintDeclarations(const ir::Module& module);

void EmitPrint(Writer& writer, const ir::Instruction& print);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_PRINT_H_
