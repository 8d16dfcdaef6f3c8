// Interval arithmetic over what Vulkan lets each float operation give. A formula written with it
// yields the range that a function "inherits" from that formula.

#ifndef DAVIT_CONFORMANCE_SWEEP_INTERVAL_H_
#define DAVIT_CONFORMANCE_SWEEP_INTERVAL_H_

#include "conformance/sweep/operation.h"

namespace davit::sweep {

struct Rules {
  Format format;
  bool may_flush = true;
  bool has_errors = true;  // Without, a formula gives its mathematical value.

  bool is_half() const { return format.digits == 11; }
};

// Vulkan lets a kernel assume that it meets no infinity or NaN, so an interval that could hold one
// is unbounded, and so is all that follows from it.
class Interval {
 public:
  // Takes in zero if it holds a subnormal that may be flushed. The ends may come in either order.
  Interval(const Rules& rules, long double one_end, long double other_end);

  long double low() const { return low_; }
  long double high() const { return high_; }
  long double magnitude() const;
  bool is_bounded() const { return low_ <= high_; }
  bool Holds(long double value) const { return low_ <= value && value <= high_; }
  const Rules& rules() const { return *rules_; }

  // These have the same rules.
  Interval Between(long double one_end, long double other_end) const {
    return {*rules_, one_end, other_end};
  }
  Interval Constant(long double value) const { return Between(value, value).CorrectlyRounded(); }
  Interval Unbounded() const;
  // The image under a function that only rises or only falls.
  Interval Through(long double (*function)(long double)) const;

  // Widened by each kind of error in Vulkan's table. Rounding may go either way.
  Interval CorrectlyRounded() const;
  Interval WithinUlps(long double ulps) const;
  Interval Within(long double error) const;

 private:
  const Rules* rules_;
  long double low_;
  long double high_;
};

Interval Hull(const Interval& x, const Interval& y);
// Of a function that only rises or only falls in each operand.
Interval Corners(const Interval& x, const Interval& y,
                 long double (*function)(long double, long double));

Interval operator-(const Interval& x);
Interval operator+(const Interval& x, const Interval& y);
Interval operator-(const Interval& x, const Interval& y);
Interval operator*(const Interval& x, const Interval& y);
Interval operator/(const Interval& x, const Interval& y);

// Vulkan's ulp(x): at a power of two, the smaller of the two gaps.
long double UlpAt(const Format& format, long double value);

}  // namespace davit::sweep

#endif  // DAVIT_CONFORMANCE_SWEEP_INTERVAL_H_
