// Ldexp, Frexp and Modf, which take a float apart or put one together.

#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "compiler/math/functions.h"
#include "compiler/math/term.h"

namespace davit::math {

using ir::Type;

namespace {

ir::Value TimesPowerOfTwo(ir::Builder& builder, ir::Op multiply, ir::Value x, ir::Value exponent) {
  const Term number(builder, x);
  const Type type = number.type();
  const int bias = ExponentBias(type);
  Term rest(builder, exponent);
  if (rest.type() == Type::kI64) rest = Min(Max(rest, INT32_MIN), INT32_MAX);
  rest = Resize(Type::kI32, rest);

  // Three normal factors span every float. The most extreme comes last: if an earlier product
  // rounds, the last takes it to zero, so nothing is rounded twice.
  const auto take = [&] {
    const Term step = Min(Max(rest, 1 - bias), bias);
    rest = rest - step;
    return FromBits(Resize(ir::IntegerType(ir::BitsOf(type)), step + bias) << FractionBits(type));
  };
  const std::array factors = {take(), take(), take()};
  const Term partial = Apply(multiply, Apply(multiply, number, factors[2]), factors[1]);
  return Apply(multiply, partial, factors[0]).value();
}

}  // namespace

ir::Value Ldexp(ir::Builder& builder, ir::Value x, ir::Value exponent) {
  return TimesPowerOfTwo(builder, ir::Op::kFMul, x, exponent);
}

ir::Value LdexpTowardZero(ir::Builder& builder, ir::Value x, ir::Value exponent) {
  return TimesPowerOfTwo(builder, ir::Op::kFMulRz, x, exponent);
}

std::pair<ir::Value, ir::Value> Frexp(ir::Builder& builder, ir::Value x) {
  const Term number(builder, x);
  const int fraction_bits = FractionBits(number.type());
  const int bias = ExponentBias(number.type());
  const uint64_t exponent_mask = ((uint64_t{1} << ExponentBits(number.type())) - 1)
                                 << fraction_bits;

  const Term magnitude = Abs(number);
  const Term is_subnormal = magnitude < std::ldexp(1, 1 - bias);
  const Term bits = Bits(Select(is_subnormal, number * std::ldexp(1, fraction_bits), number));
  const Term significand = FromBits((bits & ~exponent_mask) | Bits(number.Like(0.5)));
  const Term field = Resize(Type::kI32, (bits & exponent_mask) >> fraction_bits);
  const Term exponent =
      field - Select(is_subnormal, field.Like(bias - 1 + fraction_bits), bias - 1);

  const Term is_finite = magnitude < kInfinity;
  const Term has_exponent = is_finite & (magnitude > 0);
  return {Select(has_exponent, significand, number).value(),
          Select(has_exponent, exponent, 0).value()};
}

std::pair<ir::Value, ir::Value> Modf(ir::Builder& builder, ir::Value x) {
  const Term number(builder, x);
  const Term whole = Trunc(number);
  const Term is_whole = Equal(number, whole);  // As an infinity is.
  return {CopySign(Select(is_whole, 0, number - whole), number).value(), whole.value()};
}

}  // namespace davit::math
