// IEEE 754 binary16, from its definition. The suite shares no arithmetic with what it tests.

#ifndef DAVIT_CONFORMANCE_AMBER_HALF_H_
#define DAVIT_CONFORMANCE_AMBER_HALF_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace davit::amber {

enum class Rounding : uint8_t { kNearestEven, kTowardZero };

inline double FromHalf(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = std::ldexp(fraction + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  if (exponent == 31) {
    using Limits = std::numeric_limits<double>;
    magnitude = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

inline uint16_t ToHalf(double value, Rounding rounding = Rounding::kNearestEven) {
  if (std::isnan(value)) return 0x7e00;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::min(std::abs(value), 65536.0);
  const int exponent = std::max(std::ilogb(magnitude), -14);
  const double units = std::ldexp(magnitude, 10 - exponent);
  const double whole = rounding == Rounding::kNearestEven ? std::nearbyint(units) : units;
  // A carry out of the fraction raises the exponent, up to infinity.
  return static_cast<uint16_t>(sign | (((exponent + 14) << 10) + static_cast<int>(whole)));
}

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_HALF_H_
