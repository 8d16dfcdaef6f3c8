// Emits float operations as the entry point's float controls have them.
//
// Under DenormFlushToZero an instruction flushes its operands and its result. The steps between
// keep their subnormals and, in the float functions, round to nearest, so precision is as ever.

#ifndef DAVIT_COMPILER_SPIRV_FLOAT_OPERATIONS_H_
#define DAVIT_COMPILER_SPIRV_FLOAT_OPERATIONS_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "compiler/ir/ir.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

// These leave alone what is not a float of a width that flushes, such as no value.
inline ir::Value Flushed(Context& context, ir::Value value) {
  ir::Builder& builder = context.builder();
  const bool flushes = context.float_controls().Flushes(builder.TypeOf(value));
  return flushes ? builder.Emit(ir::Op::kFlush, value) : value;
}

inline ir::Values Flushed(Context& context, ir::Values values) {
  for (ir::Value& value : values) value = Flushed(context, value);
  return values;
}

// Context::DefineEach, with operands and results flushed.
inline void DefineEachFlushed(Context& context, const Instruction& instruction, size_t first,
                              absl::FunctionRef<ir::Value(const Context::Component&)> compute) {
  context.DefineEach(instruction, first, [&](Context::Component x) {
    for (ir::Value& operand : x) operand = Flushed(context, operand);
    return Flushed(context, compute(x));
  });
}

// Builder::Emit, in the rounding mode of the operands' width.
inline ir::Value EmitRounded(Context& context, ir::Op op, ir::Value first, ir::Value second = {},
                             ir::Value third = {}) {
  ir::Builder& builder = context.builder();
  return builder.Emit(context.float_controls().Rounded(op, builder.TypeOf(first)), first, second,
                      third);
}

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_FLOAT_OPERATIONS_H_
