// Pow and InverseSqrt.

#include "compiler/math/exponential.h"
#include "compiler/math/functions.h"
#include "compiler/math/logarithm.h"
#include "compiler/math/term.h"

namespace davit::math {
namespace {

Term PowerOfMagnitude(Term magnitude, Term y) {
  // The product is as large as 150 and must be right to 24 bits after the point.
  const auto [high, low] = ExtendedLog2(magnitude);
  const Term product = y * high;
  const Term error = Fma(y, low, Fma(y, high, -product));
  const Term power = TwoToThe(product, Select(Abs(product) < 256, error, 0));
  const Term is_one = Equal(magnitude, 1);
  return Select(is_one | Equal(y, 0), 1, power);
}

// x^y for an x with its sign bit set, given |x|^y.
Term PowerOfNegative(Term x, Term y, Term power) {
  const Term half = y * 0.5;
  const Term whole = Select(Equal(Trunc(half), half), power, -power);
  const Term is_finite = x > -kInfinity;
  const Term fractional = Select(is_finite & (x < 0), kNan, power);
  return Select(Equal(Trunc(y), y), whole, fractional);
}

Term GeneralPower(Term x, Term y) {
  if (x.fast_math()) return Apply(ir::Op::kApproxExp2, y * Apply(ir::Op::kApproxLog2, x));
  const Term power = PowerOfMagnitude(Abs(x), y);
  return Branch(HasSignBit(x), [&] { return PowerOfNegative(x, y, power); }, [&] { return power; });
}

Term Power(Term x, Term y) {
  // Squares and cubes are products. The test is made at run time too, so that a constant exponent
  // gives the same bits as a variable one, which fast_math does not promise.
  if (x.fast_math() && !y.is_constant()) return GeneralPower(x, y);
  const Term is_cube = Equal(y, 3);
  const auto product = [&] {
    const Term square = x * x;
    return square * Select(is_cube, x, 1);
  };
  return Branch(is_cube | Equal(y, 2), product, [&] { return GeneralPower(x, y); });
}

}  // namespace

ir::Value Pow(ir::Builder& builder, ir::Value x, ir::Value y) {
  return Widened(builder, x, y, Power);
}

ir::Value InverseSqrt(ir::Builder& builder, ir::Value x) {
  return Widened(builder, x, [](Term wide) {
    return wide.type() == ir::Type::kF64 ? 1 / Sqrt(wide) : Apply(ir::Op::kApproxRsqrt, wide);
  });
}

}  // namespace davit::math
