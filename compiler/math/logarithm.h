// The parts of the logarithm that powers and hyperbolic functions share. All are on f32.

#ifndef DAVIT_COMPILER_MATH_LOGARITHM_H_
#define DAVIT_COMPILER_MATH_LOGARITHM_H_

#include "compiler/math/term.h"

namespace davit::math {

// The unevaluated sum of a number and what rounding it left out.
struct Extended {
  Term high;
  Term low;
};

// log2(x) to about 30 bits. `low` means nothing where `high` is not finite.
Extended ExtendedLog2(Term x);

// log((1 + x) * 2^doublings), for x from 0 to 2^126, infinity or NaN.
Term LogOnePlus(Term x, Term doublings = 0);

// log(x) on the hardware's approximation.
Term FastLog(Term x);

}  // namespace davit::math

#endif  // DAVIT_COMPILER_MATH_LOGARITHM_H_
