// What each arithmetic operation computes, as plain C++ functions. The constant folder and the null
// backend both run these, so a folded value equals a computed one.
//
// They assume the default floating-point environment: round to nearest, subnormals kept.
// rounding.h has the operations that round otherwise.

#ifndef DAVIT_COMPILER_IR_SCALAR_H_
#define DAVIT_COMPILER_IR_SCALAR_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::ir {

using Half = _Float16;

namespace scalar {

template <typename T>
inline constexpr bool kIsInteger = std::is_unsigned_v<T> && !std::is_same_v<T, bool>;
template <typename T>
inline constexpr bool kIsFloat = std::is_floating_point_v<T> || std::is_same_v<T, Half>;

// Narrow integers would be promoted to int, whose overflow is undefined.
template <typename T>
using Promoted = std::conditional_t<sizeof(T) < 4, uint32_t, T>;
// A float is wide enough that one operation on halves, rounded twice, is still correctly rounded.
template <typename T>
using Computed = std::conditional_t<std::is_same_v<T, Half>, float, T>;

template <typename T>
constexpr std::make_signed_t<T> AsSigned(T value) {
  return static_cast<std::make_signed_t<T>>(value);
}

template <typename T>
T SignedDivide(T left, T right) {
  if (right == 0) return std::numeric_limits<T>::max();
  if (AsSigned(right) == -1) return static_cast<T>(T{0} - left);
  return static_cast<T>(AsSigned(left) / AsSigned(right));
}

template <typename T>
T SignedRemainder(T left, T right) {
  if (right == 0 || AsSigned(right) == -1) return 0;
  return static_cast<T>(AsSigned(left) % AsSigned(right));
}

template <typename T>
T MultiplyHigh(T left, T right) {
  // No wider than need be, and with the operands' sign: through 64 bits, GCC 12 vectorises the
  // signed 16-bit case as the unsigned one.
  using Signed = std::conditional_t<sizeof(T) == 8, __int128_t,
                                    std::conditional_t<sizeof(T) == 4, int64_t, int32_t>>;
  using Unsigned = std::conditional_t<sizeof(T) == 8, __uint128_t,
                                      std::conditional_t<sizeof(T) == 4, uint64_t, uint32_t>>;
  using Wide = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;
  return static_cast<T>((static_cast<Wide>(left) * static_cast<Wide>(right)) >> (8 * sizeof(T)));
}

inline uint32_t ReverseBits(uint32_t word) {
  word = (word & 0x55555555U) << 1 | (word >> 1 & 0x55555555U);
  word = (word & 0x33333333U) << 2 | (word >> 2 & 0x33333333U);
  word = (word & 0x0f0f0f0fU) << 4 | (word >> 4 & 0x0f0f0f0fU);
  return __builtin_bswap32(word);
}

// A NaN loses to a number, and -0 is below +0.
template <typename F>
F Minimum(F left, F right) {
  if (left == right) return std::signbit(left) ? left : right;
  return left < right || std::isnan(right) ? left : right;
}

template <typename F>
F Maximum(F left, F right) {
  if (left == right) return std::signbit(left) ? right : left;
  return left > right || std::isnan(right) ? left : right;
}

template <typename F>
F FusedMultiplyAdd(F left, F right, F addend) {
  if constexpr (std::is_same_v<F, Half>) {
    // In a double the sum is exact, or too far from a tie for its rounding to matter.
    return static_cast<F>(static_cast<double>(left) * static_cast<double>(right) +
                          static_cast<double>(addend));
  } else {
    return std::fma(left, right, addend);
  }
}

// A subnormal becomes the zero of its sign.
template <typename F>
F FlushSubnormal(F value) {
  using C = Computed<F>;
  constexpr C kLeastNormal = std::is_same_v<F, Half> ? C{0x1p-14} : std::numeric_limits<C>::min();
  const C wide = value;
  return static_cast<F>(std::fabs(wide) < kLeastNormal ? std::copysign(C{0}, wide) : wide);
}

// Within 0.51 ulp. Unlike the C library's it has no branch or table, so a loop of it is vectorised.
inline float ApproximateExp2(float value) {
  constexpr double kRounder = 0x1.8p52 + 1023;  // Leaves a biased exponent in the low bits.
  const float at_least = value < -160 ? -160 : value;
  const double bounded = at_least > 160 ? 160 : at_least;
  const double rounded = bounded + kRounder;
  const double x = (bounded - (rounded - kRounder)) * std::numbers::ln2;
  const double square = x * x;
  const double low = 1 + x + square * (1.0 / 2 + x * (1.0 / 6));
  const double high =
      1.0 / 24 + x * (1.0 / 120) + square * (1.0 / 720 + x * (1.0 / 5040) + square * (1.0 / 40320));
  const auto scale = std::bit_cast<double>(std::bit_cast<uint64_t>(rounded) << 52);
  return static_cast<float>((low + square * square * high) * scale);
}

// Truncates and saturates; NaN gives zero.
template <typename Integer, typename F>
Integer ToInteger(F value) {
  using Limits = std::numeric_limits<Integer>;
  constexpr F kPastMaximum = static_cast<F>(Integer{1} << (Limits::digits - 1)) * 2;
  if (std::isnan(value)) return 0;
  if (value >= kPastMaximum) return Limits::max();
  if (value <= static_cast<F>(Limits::min())) return Limits::min();
  return static_cast<Integer>(value);
}

template <typename T, typename Visitor>
bool VisitBitwise(Op op, Visitor& visit) {
  switch (op) {
    case Op::kAnd:
      return visit([](T a, T b) { return static_cast<T>(a & b); });
    case Op::kOr:
      return visit([](T a, T b) { return static_cast<T>(a | b); });
    case Op::kXor:
      return visit([](T a, T b) { return static_cast<T>(a ^ b); });
    default:
      return false;
  }
}

template <typename T, typename Visitor>
bool VisitInteger(Op op, Visitor& visit) {
  using P = Promoted<T>;
  static constexpr uint32_t kCountMask = 8 * sizeof(T) - 1;
  switch (op) {
    case Op::kAdd:
      return visit([](T a, T b) { return static_cast<T>(P{a} + b); });
    case Op::kSub:
      return visit([](T a, T b) { return static_cast<T>(P{a} - b); });
    case Op::kMul:
      return visit([](T a, T b) { return static_cast<T>(P{a} * b); });
    case Op::kUMulHigh:
      return visit([](T a, T b) { return MultiplyHigh(a, b); });
    case Op::kSMulHigh:
      return visit([](T a, T b) { return static_cast<T>(MultiplyHigh(AsSigned(a), AsSigned(b))); });
    case Op::kUDiv:
      return visit([](T a, T b) { return static_cast<T>(b == 0 ? ~P{0} : P{a} / b); });
    case Op::kSDiv:
      return visit([](T a, T b) { return SignedDivide(a, b); });
    case Op::kURem:
      return visit([](T a, T b) { return static_cast<T>(b == 0 ? 0 : a % b); });
    case Op::kSRem:
      return visit([](T a, T b) { return SignedRemainder(a, b); });
    case Op::kUMin:
      return visit([](T a, T b) { return a < b ? a : b; });
    case Op::kUMax:
      return visit([](T a, T b) { return a < b ? b : a; });
    case Op::kSMin:
      return visit([](T a, T b) { return AsSigned(a) < AsSigned(b) ? a : b; });
    case Op::kSMax:
      return visit([](T a, T b) { return AsSigned(a) < AsSigned(b) ? b : a; });
    case Op::kShl:
      return visit([](T a, uint32_t n) { return static_cast<T>(P{a} << (n & kCountMask)); });
    case Op::kUShr:
      return visit([](T a, uint32_t n) { return static_cast<T>(a >> (n & kCountMask)); });
    case Op::kSShr:
      return visit([](T a, uint32_t n) { return static_cast<T>(AsSigned(a) >> (n & kCountMask)); });
    case Op::kEq:
      return visit([](T a, T b) { return a == b; });
    case Op::kNe:
      return visit([](T a, T b) { return a != b; });
    case Op::kULt:
      return visit([](T a, T b) { return a < b; });
    case Op::kULe:
      return visit([](T a, T b) { return a <= b; });
    case Op::kSLt:
      return visit([](T a, T b) { return AsSigned(a) < AsSigned(b); });
    case Op::kSLe:
      return visit([](T a, T b) { return AsSigned(a) <= AsSigned(b); });
    default:
      return VisitBitwise<T>(op, visit);
  }
}

template <typename F, typename Visitor>
bool VisitFloat(Op op, Visitor& visit) {
  using C = Computed<F>;
  switch (op) {
    case Op::kFNeg:
      return visit([](F a) { return static_cast<F>(-C{a}); });
    case Op::kFAbs:
      return visit([](F a) { return static_cast<F>(std::fabs(C{a})); });
    case Op::kSqrt:
      return visit([](F a) { return static_cast<F>(std::sqrt(C{a})); });
    case Op::kFloor:
      return visit([](F a) { return static_cast<F>(std::floor(C{a})); });
    case Op::kCeil:
      return visit([](F a) { return static_cast<F>(std::ceil(C{a})); });
    case Op::kTrunc:
      return visit([](F a) { return static_cast<F>(std::trunc(C{a})); });
    case Op::kRoundEven:
      return visit([](F a) { return static_cast<F>(std::nearbyint(C{a})); });
    case Op::kFlush:
      return visit([](F a) { return FlushSubnormal(a); });
    case Op::kFAdd:
      return visit([](F a, F b) { return static_cast<F>(C{a} + C{b}); });
    case Op::kFSub:
      return visit([](F a, F b) { return static_cast<F>(C{a} - C{b}); });
    case Op::kFMul:
      return visit([](F a, F b) { return static_cast<F>(C{a} * C{b}); });
    case Op::kFDiv:
      return visit([](F a, F b) { return static_cast<F>(C{a} / C{b}); });
    case Op::kFMin:
      return visit([](F a, F b) { return static_cast<F>(Minimum<C>(a, b)); });
    case Op::kFMax:
      return visit([](F a, F b) { return static_cast<F>(Maximum<C>(a, b)); });
    case Op::kFma:
      return visit([](F a, F b, F c) { return FusedMultiplyAdd(a, b, c); });
    case Op::kFEq:
      return visit([](F a, F b) { return C{a} == C{b}; });
    case Op::kFNe:  // True for a NaN, unlike the other three.
      return visit([](F a, F b) { return C{a} != C{b}; });
    case Op::kFLt:
      return visit([](F a, F b) { return C{a} < C{b}; });
    case Op::kFLe:
      return visit([](F a, F b) { return C{a} <= C{b}; });
    default:
      return false;
  }
}

// `Left` and `Right` say whether the bytes have a sign.
template <typename Left, typename Right>
uint32_t DotOfBytes(uint32_t left, uint32_t right, uint32_t sum) {
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    sum += static_cast<uint32_t>(static_cast<Left>(left >> shift) *
                                 static_cast<Right>(right >> shift));
  }
  return sum;
}

// The operations that exist for one type only.
template <typename Visitor>
bool VisitSingle(Op op, Visitor& visit) {
  switch (op) {
    case Op::kPopCount:
      return visit([](uint32_t a) { return static_cast<uint32_t>(std::popcount(a)); });
    case Op::kLeadingZeros:
      return visit([](uint32_t a) { return static_cast<uint32_t>(std::countl_zero(a)); });
    case Op::kBitReverse:
      return visit([](uint32_t a) { return ReverseBits(a); });
    case Op::kUDot4:
      return visit(
          [](uint32_t a, uint32_t b, uint32_t c) { return DotOfBytes<uint8_t, uint8_t>(a, b, c); });
    case Op::kSDot4:
      return visit(
          [](uint32_t a, uint32_t b, uint32_t c) { return DotOfBytes<int8_t, int8_t>(a, b, c); });
    case Op::kSUDot4:
      return visit(
          [](uint32_t a, uint32_t b, uint32_t c) { return DotOfBytes<int8_t, uint8_t>(a, b, c); });
    case Op::kApproxRsqrt:
      return visit([](float a) { return static_cast<float>(1 / std::sqrt(double{a})); });
    case Op::kApproxExp2:
      return visit([](float a) { return ApproximateExp2(a); });
    case Op::kApproxLog2:
      return visit([](float a) { return std::log2(a); });
    case Op::kApproxSin:
      return visit([](float a) { return std::sin(a); });
    case Op::kApproxCos:
      return visit([](float a) { return std::cos(a); });
    default:
      return false;
  }
}

template <typename To, typename From, typename Visitor>
bool VisitConversion(Op op, Visitor& visit) {
  using C = Computed<To>;
  if constexpr (kIsInteger<To> && kIsInteger<From> && sizeof(To) > sizeof(From)) {
    if (op == Op::kZeroExtend) return visit([](From a) { return To{a}; });
    if (op == Op::kSignExtend) return visit([](From a) { return static_cast<To>(AsSigned(a)); });
  } else if constexpr (kIsInteger<To> && kIsInteger<From> && sizeof(To) < sizeof(From)) {
    if (op == Op::kNarrow) return visit([](From a) { return static_cast<To>(a); });
  } else if constexpr (kIsFloat<To> && kIsInteger<From>) {
    if (op == Op::kUToF) return visit([](From a) { return static_cast<To>(static_cast<C>(a)); });
    if (op == Op::kSToF) {
      return visit([](From a) { return static_cast<To>(static_cast<C>(AsSigned(a))); });
    }
  } else if constexpr (kIsInteger<To> && kIsFloat<From>) {
    using Source = Computed<From>;
    using Signed = std::make_signed_t<To>;
    if (op == Op::kFToU) return visit([](From a) { return ToInteger<To, Source>(a); });
    if (op == Op::kFToS) {
      return visit([](From a) { return static_cast<To>(ToInteger<Signed, Source>(a)); });
    }
  } else if constexpr (kIsFloat<To> && kIsFloat<From> && sizeof(To) != sizeof(From)) {
    if (op == Op::kFToF) return visit([](From a) { return static_cast<To>(a); });
  }
  if constexpr (sizeof(To) == sizeof(From) && kIsFloat<To> != kIsFloat<From>) {
    if (op == Op::kBitcast) return visit([](From a) { return std::bit_cast<To>(a); });
  }
  return false;
}

}  // namespace scalar

// Calls `visit(std::type_identity<T>{})` with the C++ type that stands for `type`.
template <typename Visitor>
auto VisitType(Type type, Visitor&& visit) {
  switch (type) {
    case Type::kBool:
      return visit(std::type_identity<bool>{});
    case Type::kI8:
      return visit(std::type_identity<uint8_t>{});
    case Type::kI16:
      return visit(std::type_identity<uint16_t>{});
    case Type::kI32:
      return visit(std::type_identity<uint32_t>{});
    case Type::kI64:
      return visit(std::type_identity<uint64_t>{});
    case Type::kF16:
      return visit(std::type_identity<Half>{});
    case Type::kF32:
      return visit(std::type_identity<float>{});
    case Type::kF64:
      break;
  }
  return visit(std::type_identity<double>{});
}

// Calls `visit` with a stateless function object that computes `op`, and returns what `visit` does;
// or returns false if `op` has no such types. `operand` is the type of the first operand.
template <typename Visitor>
bool VisitArithmetic(Op op, Type result, Type operand, Visitor&& visit) {
  const Form form = FormOf(op);
  if (form == Form::kWord || form == Form::kDot || form == Form::kApproximate) {
    return scalar::VisitSingle(op, visit);
  }
  if (form == Form::kSelect) {
    return VisitType(result, [&]<typename T>(std::type_identity<T>) -> bool {
      return visit([](bool condition, T a, T b) { return condition ? a : b; });
    });
  }
  return VisitType(operand, [&]<typename T>(std::type_identity<T>) -> bool {
    if (form == Form::kConvert) {
      return VisitType(result, [&]<typename To>(std::type_identity<To>) -> bool {
        return scalar::VisitConversion<To, T>(op, visit);
      });
    }
    if constexpr (scalar::kIsFloat<T>) {
      return scalar::VisitFloat<T>(op, visit);
    } else if constexpr (scalar::kIsInteger<T>) {
      return scalar::VisitInteger<T>(op, visit);
    } else {
      return scalar::VisitBitwise<T>(op, visit);
    }
  });
}

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_SCALAR_H_
