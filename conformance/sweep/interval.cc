#include "conformance/sweep/interval.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "conformance/sweep/operation.h"

namespace davit::sweep {
namespace {

// A long double rounds too. The number is between `value` and its neighbour on the side of `error`.
Interval AroundRounded(const Interval& like, long double value, long double error) {
  if (error == 0 || !like.rules().has_errors) return like.Between(value, value);
  return like.Between(value, std::nextafter(value, std::copysign(HUGE_VALL, error)));
}

Interval EnclosedSum(const Interval& like, long double a, long double b) {
  if (std::fabs(a) < std::fabs(b)) std::swap(a, b);
  const long double sum = a + b;
  return AroundRounded(like, sum, b - (sum - a));
}

}  // namespace

Interval::Interval(const Rules& rules, long double one_end, long double other_end)
    : rules_(&rules), low_(std::min(one_end, other_end)), high_(std::max(one_end, other_end)) {
  const long double largest = rules.format.largest;
  if (!(std::fabs(one_end) <= largest && std::fabs(other_end) <= largest)) {
    low_ = high_ = std::numeric_limits<long double>::quiet_NaN();
  } else if (rules.may_flush) {
    if (low_ > 0 && std::ilogb(low_) < rules.format.least_exponent) low_ = 0;
    if (high_ < 0 && std::ilogb(high_) < rules.format.least_exponent) high_ = 0;
  }
}

long double Interval::magnitude() const { return std::max(-low_, high_); }

Interval Interval::Unbounded() const {
  return Between(0, std::numeric_limits<long double>::infinity());
}

Interval Interval::Through(long double (*function)(long double)) const {
  if (!is_bounded()) return *this;
  const long double at_low = function(low_);
  return Between(at_low, low_ == high_ ? at_low : function(high_));
}

Interval Interval::CorrectlyRounded() const {
  if (!is_bounded() || !rules_->has_errors) return *this;
  const long double low_unit = LastPlace(rules_->format, low_);
  const long double high_unit = LastPlace(rules_->format, high_);
  return Between(std::floor(low_ / low_unit) * low_unit, std::ceil(high_ / high_unit) * high_unit);
}

Interval Interval::WithinUlps(long double ulps) const {
  if (!is_bounded() || !rules_->has_errors) return *this;
  return Between(low_ - ulps * UlpAt(rules_->format, low_),
                 high_ + ulps * UlpAt(rules_->format, high_));
}

Interval Interval::Within(long double error) const {
  return rules_->has_errors ? Between(low_ - error, high_ + error) : *this;
}

Interval Hull(const Interval& x, const Interval& y) {
  if (!x.is_bounded() || !y.is_bounded()) return x.Unbounded();
  return x.Between(std::min(x.low(), y.low()), std::max(x.high(), y.high()));
}

Interval Corners(const Interval& x, const Interval& y,
                 long double (*function)(long double, long double)) {
  if (!x.is_bounded() || !y.is_bounded()) return x.Unbounded();
  const auto at = [&](long double first) {
    const long double at_low = function(first, y.low());
    return x.Between(at_low, y.low() == y.high() ? at_low : function(first, y.high()));
  };
  return x.low() == x.high() ? at(x.low()) : Hull(at(x.low()), at(x.high()));
}

Interval operator-(const Interval& x) { return x.Between(-x.high(), -x.low()); }

Interval operator+(const Interval& x, const Interval& y) {
  return Hull(EnclosedSum(x, x.low(), y.low()), EnclosedSum(x, x.high(), y.high()))
      .CorrectlyRounded();
}

Interval operator-(const Interval& x, const Interval& y) { return x + -y; }

Interval operator*(const Interval& x, const Interval& y) {
  const Interval rounded = Corners(x, y, [](long double a, long double b) { return a * b; });
  // Only a product of doubles can be too long for a long double.
  if (x.rules().format.digits <= 24 || !rounded.is_bounded()) return rounded.CorrectlyRounded();
  Interval hull = rounded;
  for (const long double a : {x.low(), x.high()}) {
    for (const long double b : {y.low(), y.high()}) {
      hull = Hull(hull, AroundRounded(x, a * b, std::fma(a, b, -(a * b))));
      if (y.low() == y.high()) break;
    }
    if (x.low() == x.high()) break;
  }
  return hull.CorrectlyRounded();
}

// The table covers normal divisors whose reciprocals are normal too.
Interval operator/(const Interval& x, const Interval& y) {
  const long double least = std::ldexp(1.0L, x.rules().format.least_exponent);
  if (!(y.low() >= least || y.high() <= -least) || y.magnitude() > 1 / least) return x.Unbounded();
  return Corners(x, y, [](long double a, long double b) { return a / b; }).WithinUlps(2.5);
}

long double UlpAt(const Format& format, long double value) {
  return LastPlace(format, std::nextafter(value, 0.0L));
}

}  // namespace davit::sweep
