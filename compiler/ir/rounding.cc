#include "compiler/ir/rounding.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "compiler/ir/evaluate.h"

namespace davit::ir {
namespace {

static_assert(std::ranges::all_of(kDirectedOps, [](const RoundedOp& row) {
  return RoundingOf(row.op).op == row.op && FormOf(row.op) == FormOf(row.nearest);
}));

using Significand = __uint128_t;

// +-significand * 2^exponent. One that is not exact has its lowest bit set, far below the last bit
// of any float, which is all that rounding needs to know.
struct Unrounded {
  bool negative = false;
  Significand significand = 0;
  int exponent = 0;
};

struct FloatLayout {
  explicit FloatLayout(Type type)
      : sign(SignBit(type)),
        fraction_bits(type == Type::kF16 ? 10 : (type == Type::kF32 ? 23 : 52)),
        infinity((sign - 1) >> fraction_bits << fraction_bits),
        least_exponent(1 - static_cast<int>(infinity >> fraction_bits) / 2 - fraction_bits) {}

  uint64_t sign;
  int fraction_bits;
  uint64_t infinity;
  int least_exponent;  // Of a subnormal's last place.
};

int SignificantBits(Significand value) {
  const auto high = static_cast<uint64_t>(value >> 64);
  return high != 0 ? 128 - std::countl_zero(high)
                   : 64 - std::countl_zero(static_cast<uint64_t>(value));
}

// The same number with another exponent. Bits that fall off the end leave the lowest one set.
Unrounded WithExponent(Unrounded x, int exponent) {
  const int shift = std::min(exponent - x.exponent, 127);
  if (shift <= 0) return {x.negative, x.significand << -shift, exponent};
  const Significand kept = x.significand >> shift;
  return {x.negative, kept | (kept << shift != x.significand ? 1 : 0), exponent};
}

Unrounded WithBits(Unrounded x, int bits) {
  return WithExponent(x, x.exponent + SignificantBits(x.significand) - bits);
}

Unrounded FromFloat(const FloatLayout& layout, uint64_t bits) {
  const uint64_t magnitude = bits & (layout.sign - 1);
  const uint64_t binade = std::max<uint64_t>(magnitude >> layout.fraction_bits, 1) - 1;
  return {bits != magnitude, magnitude - (binade << layout.fraction_bits),
          layout.least_exponent + static_cast<int>(binade)};
}

Unrounded FromInteger(Type type, uint64_t bits, bool is_signed) {
  const bool negative = is_signed && (bits & SignBit(type)) != 0;
  return {negative, (negative ? 0 - bits : bits) & AllOnes(type), 0};
}

Unrounded Opposite(Unrounded x) { return {!x.negative, x.significand, x.exponent}; }

Unrounded ProductOf(Unrounded x, Unrounded y) {
  return {x.negative != y.negative, x.significand * y.significand, x.exponent + y.exponent};
}

// Each has at most 106 bits. So if the smaller loses any, at most one leading bit cancels.
Unrounded SumOf(Unrounded x, Unrounded y) {
  if (x.significand == 0) return y;
  if (y.significand == 0) return x;
  x = WithBits(x, 126);
  y = WithBits(y, 126);
  if (std::pair(x.exponent, x.significand) < std::pair(y.exponent, y.significand)) std::swap(x, y);
  const Significand smaller = WithExponent(y, x.exponent).significand;
  x.significand = x.negative == y.negative ? x.significand + smaller : x.significand - smaller;
  return x;
}

Unrounded QuotientOf(Unrounded x, Unrounded y) {
  if (y.significand == 0) return {};
  x = WithBits(x, 126);
  const Significand quotient = x.significand / y.significand;
  return {x.negative != y.negative, quotient | (quotient * y.significand != x.significand ? 1 : 0),
          x.exponent - y.exponent};
}

// For a number that is not zero.
uint64_t RoundDirected(const FloatLayout& layout, Rounding rounding, Unrounded x) {
  const int last_place =
      std::max(x.exponent + SignificantBits(x.significand) - 1 - layout.fraction_bits,
               layout.least_exponent);
  const auto with_rest = static_cast<uint64_t>(WithExponent(x, last_place - 1).significand);
  const auto binade = std::min(static_cast<uint64_t>(last_place - layout.least_exponent),
                               layout.infinity >> layout.fraction_bits);
  const uint64_t truncated = (binade << layout.fraction_bits) + (with_rest >> 1);
  const bool is_inexact = (with_rest & 1) != 0 || truncated >= layout.infinity;
  const bool away = rounding == (x.negative ? Rounding::kDown : Rounding::kUp);
  return (x.negative ? layout.sign : 0) |
         (std::min(truncated, layout.infinity - 1) + (away && is_inexact ? 1 : 0));
}

// Zero where nothing is rounded: for a result of zero, a division by it, an infinity or a NaN.
Unrounded UnroundedResult(Op nearest, Type operand, const std::array<uint64_t, 3>& operands) {
  if (IsInteger(operand)) return FromInteger(operand, operands[0], nearest == Op::kSToF);
  const FloatLayout layout(operand);
  const size_t count = nearest == Op::kFToF ? 1 : (nearest == Op::kFma ? 3 : 2);
  std::array<Unrounded, 3> x;
  for (size_t i = 0; i < count; ++i) {
    if ((operands[i] & layout.infinity) == layout.infinity) return {};
    x[i] = FromFloat(layout, operands[i]);
  }
  switch (nearest) {
    case Op::kFAdd:
      return SumOf(x[0], x[1]);
    case Op::kFSub:
      return SumOf(x[0], Opposite(x[1]));
    case Op::kFMul:
      return ProductOf(x[0], x[1]);
    case Op::kFDiv:
      return QuotientOf(x[0], x[1]);
    case Op::kFma:
      return SumOf(ProductOf(x[0], x[1]), x[2]);
    default:
      return x[0];
  }
}

// The nearest root, or the float before it if its square is too large.
uint64_t RootTowardZero(Type type, uint64_t bits) {
  const FloatLayout layout(type);
  const uint64_t nearest = Evaluate(Op::kSqrt, type, type, {bits});
  if (bits >= layout.infinity) return nearest;  // Also all that are negative.
  const Unrounded root = FromFloat(layout, nearest);
  const Unrounded excess = SumOf(ProductOf(root, root), Opposite(FromFloat(layout, bits)));
  return excess.significand != 0 && !excess.negative ? nearest - 1 : nearest;
}

}  // namespace

uint64_t EvaluateDirected(Op op, Type result, Type operand,
                          const std::array<uint64_t, 3>& operands) {
  if (op == Op::kSqrtRz) return RootTowardZero(result, operands[0]);
  const RoundedOp row = RoundingOf(op);
  const Unrounded exact = UnroundedResult(row.nearest, operand, operands);
  if (exact.significand == 0) return Evaluate(row.nearest, result, operand, operands);
  return RoundDirected(FloatLayout(result), row.rounding, exact);
}

}  // namespace davit::ir
