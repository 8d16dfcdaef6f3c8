#ifndef DAVIT_BACKENDS_CUDA_PTX_ARITHMETIC_H_
#define DAVIT_BACKENDS_CUDA_PTX_ARITHMETIC_H_

#include <string>

#include "backends/cuda/ptx/writer.h"
#include "compiler/ir/ir.h"

namespace davit::ptx {

// Writes any arithmetic operation, with the result that compiler/ir/scalar.h defines.
void EmitArithmetic(Writer& writer, const ir::Instruction& instruction);

// The families of it.
void EmitInteger(Writer& writer, const ir::Instruction& instruction);
void EmitFloat(Writer& writer, const ir::Instruction& instruction);
void EmitConversion(Writer& writer, const ir::Instruction& instruction);

// An integer in its register's full width, with its sign.
std::string SignExtended(Writer& writer, ir::Value value);

// Writes an instruction that computes in the full width of `result`'s register, and then clears
// the bits beyond its type.
void WriteAndCut(Writer& writer, ir::Value result, absl::string_view opcode,
                 Writer::Operands sources);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_ARITHMETIC_H_
