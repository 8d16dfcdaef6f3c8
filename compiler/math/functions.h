// The float functions of GLSL.std.450, built from the IR's exactly defined operations. Every
// backend therefore computes the same bits, and so does the constant folder. The exceptions are
// InverseSqrt, which is the hardware's, and all of them under `fast_math`.
//
// Each is within Vulkan's precision table, and gives what C does for zeros, infinities and NaN.
// Operands are f16 or f32; those marked "any" take f64 as well. docs/float-functions.md has the
// measured errors.

#ifndef DAVIT_COMPILER_MATH_FUNCTIONS_H_
#define DAVIT_COMPILER_MATH_FUNCTIONS_H_

#include <utility>

#include "compiler/ir/builder.h"

namespace davit::math {

ir::Value Exp(ir::Builder& builder, ir::Value x);
ir::Value Exp2(ir::Builder& builder, ir::Value x);
ir::Value Log(ir::Builder& builder, ir::Value x);
ir::Value Log2(ir::Builder& builder, ir::Value x);
ir::Value Pow(ir::Builder& builder, ir::Value x, ir::Value y);

ir::Value Sin(ir::Builder& builder, ir::Value x);
ir::Value Cos(ir::Builder& builder, ir::Value x);
ir::Value Tan(ir::Builder& builder, ir::Value x);
ir::Value Asin(ir::Builder& builder, ir::Value x);
ir::Value Acos(ir::Builder& builder, ir::Value x);
ir::Value Atan(ir::Builder& builder, ir::Value x);
ir::Value Atan2(ir::Builder& builder, ir::Value y, ir::Value x);

ir::Value Sinh(ir::Builder& builder, ir::Value x);
ir::Value Cosh(ir::Builder& builder, ir::Value x);
ir::Value Tanh(ir::Builder& builder, ir::Value x);
ir::Value Asinh(ir::Builder& builder, ir::Value x);
ir::Value Acosh(ir::Builder& builder, ir::Value x);
ir::Value Atanh(ir::Builder& builder, ir::Value x);

// Any.
ir::Value InverseSqrt(ir::Builder& builder, ir::Value x);
// Any. OpFRem has the sign of x, and OpFMod that of y. Both are smaller than y in magnitude.
ir::Value Remainder(ir::Builder& builder, ir::Value x, ir::Value y);
ir::Value Modulo(ir::Builder& builder, ir::Value x, ir::Value y);
// Any. Correctly rounded, for a signed exponent of any width.
ir::Value Ldexp(ir::Builder& builder, ir::Value x, ir::Value exponent);
ir::Value LdexpTowardZero(ir::Builder& builder, ir::Value x, ir::Value exponent);
// Any. The significand and the i32 exponent.
std::pair<ir::Value, ir::Value> Frexp(ir::Builder& builder, ir::Value x);
// Any. The fraction and the whole part.
std::pair<ir::Value, ir::Value> Modf(ir::Builder& builder, ir::Value x);

}  // namespace davit::math

#endif  // DAVIT_COMPILER_MATH_FUNCTIONS_H_
