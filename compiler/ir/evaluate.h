// Arithmetic on constants, which are held as their bits, zero-extended.

#ifndef DAVIT_COMPILER_IR_EVALUATE_H_
#define DAVIT_COMPILER_IR_EVALUATE_H_

#include <array>
#include <cstdint>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::ir {

// `operand` is the type of the first operand. Operands that `op` does not take are ignored.
uint64_t Evaluate(Op op, Type result, Type operand, const std::array<uint64_t, 3>& operands);

// The nearest value of a float type, and back.
uint64_t FloatBits(Type type, double value);
double FloatValue(Type type, uint64_t bits);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_EVALUATE_H_
