// The parts of the exponential that powers and hyperbolic functions share. All are on f32.

#ifndef DAVIT_COMPILER_MATH_EXPONENTIAL_H_
#define DAVIT_COMPILER_MATH_EXPONENTIAL_H_

#include <optional>

#include "compiler/math/term.h"

namespace davit::math {

// Like kRounder, and leaves n + 254 in the low bits: two biased exponents that add up to n.
inline constexpr double kScaleRounder = kRounder + 254;

// x * 2^n, where `rounded` is n + kScaleRounder and n is from -252 to 254.
Term Scale(Term x, Term rounded);

// x - n log(2), for an integer n.
Term SubtractLn2s(Term x, Term n);

// 2^(x + correction). The correction is tiny, and finite wherever x is not NaN.
Term TwoToThe(Term x, std::optional<Term> correction = std::nullopt);

}  // namespace davit::math

#endif  // DAVIT_COMPILER_MATH_EXPONENTIAL_H_
