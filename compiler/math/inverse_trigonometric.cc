// Asin, Acos, Atan and Atan2: a polynomial for a small angle, reflected into place.

#include "compiler/math/coefficients.h"
#include "compiler/math/functions.h"
#include "compiler/math/term.h"

namespace davit::math {
namespace {

// What AddTurn takes. One fma then adds the multiple of pi / 2 to more bits than a float has.
constexpr float kQuarterTurn = kHalfPiFactors[0];
constexpr float kHalfTurn = 2 * kQuarterTurn;

Term AddTurn(Term turn, Term angle) { return Fma(turn, kHalfPiFactors[1], angle); }

// asin|x| is `angle`; or where the curve is steep, acos|x| is twice `angle`.
struct Arcsine {
  Term is_steep;
  Term angle;
};

Arcsine ReduceArcsine(Term x) {
  const Term magnitude = Abs(x);
  // Above 1/2, so that the angle to be doubled stays below 1/2, where floats are denser.
  const Term is_steep = magnitude > 0.5625;
  const Term haversine = Fma(magnitude, -0.5, 0.5);
  const Term square = Select(is_steep, haversine, x * x);
  const Term sine = Select(is_steep, Sqrt(haversine), magnitude);
  return {is_steep, OddPolynomial(sine, square, kAsin)};
}

// For a slope from 0 to 1.
Term ShallowArctangent(Term slope) {
  const Term square = slope * slope;
  return slope.fast_math() ? OddPolynomial(slope, square, kAtanFast)
                           : OddPolynomial(slope, square, kAtan);
}

Term AngleOfPoint(Term y, Term x) {
  const Term rise = Abs(y);
  const Term run = Abs(x);
  const Term is_steep = rise > run;
  const Term shorter = Select(is_steep, run, rise);
  const Term quotient = shorter / Select(is_steep, rise, run);
  // Two zeros and two infinities have no quotient.
  const Term diagonal = Select(Equal(run, 0), 0, 1);
  const Term angle = ShallowArctangent(Select(Equal(rise, run), diagonal, quotient));

  const Term is_left = HasSignBit(x);
  const Term turn = Select(is_steep, kQuarterTurn, Select(is_left, kHalfTurn, 0));
  const Term is_reflected = is_steep ^ is_left;
  return CopySign(AddTurn(turn, Select(is_reflected, -angle, angle)), y);
}

}  // namespace

ir::Value Asin(ir::Builder& builder, ir::Value x) {
  return Widened(builder, x, [](Term wide) {
    const auto [is_steep, angle] = ReduceArcsine(wide);
    return CopySign(Select(is_steep, AddTurn(kQuarterTurn, angle * -2), angle), wide);
  });
}

ir::Value Acos(ir::Builder& builder, ir::Value x) {
  return Widened(builder, x, [](Term wide) {
    const auto [is_steep, angle] = ReduceArcsine(wide);
    const Term turn = Select(is_steep, Select(wide < 0, kHalfTurn, 0), kQuarterTurn);
    const Term factor = Select(is_steep, 2, -1);
    return AddTurn(turn, CopySign(angle, wide) * factor);
  });
}

ir::Value Atan(ir::Builder& builder, ir::Value x) {
  return Widened(builder, x, [](Term wide) {
    const Term magnitude = Abs(wide);
    const Term is_steep = magnitude > 1;
    const Term angle = ShallowArctangent(Select(is_steep, 1 / magnitude, magnitude));
    return CopySign(Select(is_steep, AddTurn(kQuarterTurn, -angle), angle), wide);
  });
}

ir::Value Atan2(ir::Builder& builder, ir::Value y, ir::Value x) {
  return Widened(builder, y, x, AngleOfPoint);
}

}  // namespace davit::math
