#include "compiler/analysis/range.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace davit::ir {
namespace {

using Wide = __uint128_t;

bool IsSingle(const Range& range) { return range.low == range.high; }
bool HasNoSign(const Range& range, Type type) { return range.high < SignBit(type); }

// Cuts exact bounds to the type. If only one of them wraps, nothing is left of either.
Range Wrapped(Type type, Wide low, Wide high, uint32_t zeros) {
  const uint32_t bits = BitsOf(type);
  if (zeros >= bits) return Range::Exactly(0);
  if (low >> bits != high >> bits) {
    low = 0;
    high = AllOnes(type);
  }
  const uint64_t top = (static_cast<uint64_t>(high) & AllOnes(type)) >> zeros << zeros;
  // Only in code that cannot run is the lower bound ever above that.
  return {.low = std::min(static_cast<uint64_t>(low) & AllOnes(type), top),
          .high = top,
          .zeros = zeros};
}

// All ones, up to the highest bit of `bits`.
uint64_t Smeared(uint64_t bits) { return bits == 0 ? 0 : UINT64_MAX >> std::countl_zero(bits); }

Range Product(Type type, const Range& a, const Range& b) {
  return Wrapped(type, Wide{a.low} * b.low, Wide{a.high} * b.high, a.zeros + b.zeros);
}

Range Shifted(Op op, Type type, const Range& a, Range count) {
  if (count.high >= BitsOf(type)) count = {.high = BitsOf(type) - 1};
  if (op == Op::kShl) {
    return Product(type, a,
                   {.low = uint64_t{1} << count.low,
                    .high = uint64_t{1} << count.high,
                    .zeros = static_cast<uint32_t>(count.low)});
  }
  const uint32_t zeros = std::min(a.zeros, BitsOf(type));
  return {.low = a.low >> count.high,
          .high = a.high >> count.low,
          .zeros = zeros - std::min(zeros, static_cast<uint32_t>(count.high))};
}

// The unsigned operation that gives the same where no operand has a sign; or `op` itself.
Op WithoutSign(Op op) {
  switch (op) {
    case Op::kSDiv:
      return Op::kUDiv;
    case Op::kSRem:
      return Op::kURem;
    case Op::kSMin:
      return Op::kUMin;
    case Op::kSMax:
      return Op::kUMax;
    case Op::kSShr:
      return Op::kUShr;
    case Op::kSLt:
      return Op::kULt;
    case Op::kSLe:
      return Op::kULe;
    case Op::kSignExtend:
      return Op::kZeroExtend;
    default:
      return op;
  }
}

Range Outcome(bool always, bool never) {
  return always || never ? Range::Exactly(always ? 1 : 0) : Range::Any(Type::kBool);
}

Range TransferComparison(Op op, const Range& a, const Range& b) {
  const bool equal = IsSingle(a) && IsSingle(b) && a.low == b.low;
  const bool apart = a.high < b.low || b.high < a.low;
  switch (op) {
    case Op::kEq:
      return Outcome(equal, apart);
    case Op::kNe:
      return Outcome(apart, equal);
    case Op::kULt:
      return Outcome(a.high < b.low, a.low >= b.high);
    case Op::kULe:
      return Outcome(a.high <= b.low, a.low > b.high);
    default:
      return Range::Any(Type::kBool);
  }
}

}  // namespace

Range Range::Exactly(uint64_t bits) {
  return {.low = bits, .high = bits, .zeros = static_cast<uint32_t>(std::countr_zero(bits))};
}

Range Join(const Range& left, const Range& right) {
  return {.low = std::min(left.low, right.low),
          .high = std::max(left.high, right.high),
          .zeros = std::min(left.zeros, right.zeros)};
}

Range Transfer(Op op, Type result, Type operand, const std::array<Range, 3>& operands) {
  if (IsFloat(result) || IsFloat(operand)) return Range::Any(result);
  const auto& [a, b, c] = operands;
  if (HasNoSign(a, operand) && HasNoSign(b, operand)) op = WithoutSign(op);
  if (FormOf(op) == Form::kIntegerCompare) return TransferComparison(op, a, b);
  const uint32_t zeros = std::min(a.zeros, b.zeros);
  const Wide modulus = Wide{1} << BitsOf(result);
  switch (op) {
    case Op::kAdd:
      return Wrapped(result, Wide{a.low} + b.low, Wide{a.high} + b.high, zeros);
    case Op::kSub:
      return Wrapped(result, modulus + a.low - b.high, modulus + a.high - b.low, zeros);
    case Op::kMul:
      return Product(result, a, b);
    case Op::kShl:
    case Op::kUShr:
      return Shifted(op, result, a, b);
    case Op::kUDiv:
      return b.low == 0 ? Range::Any(result) : Range{.low = a.low / b.high, .high = a.high / b.low};
    case Op::kURem:
      return {.high = std::min(a.high, std::max<uint64_t>(b.high, 1) - 1)};
    case Op::kUMin:
      return {.low = std::min(a.low, b.low), .high = std::min(a.high, b.high), .zeros = zeros};
    case Op::kUMax:
      return {.low = std::max(a.low, b.low), .high = std::max(a.high, b.high), .zeros = zeros};
    case Op::kSMax:  // With an operand that has no sign, as in clamp(x, 0, n), it has none itself.
      if (!HasNoSign(a, result) && !HasNoSign(b, result)) return Range::Any(result);
      return {.high = SignBit(result) - 1};
    case Op::kAnd:
      return Wrapped(result, 0, std::min(a.high, b.high), std::max(a.zeros, b.zeros));
    case Op::kOr:
      return Wrapped(result, std::max(a.low, b.low),
                     std::min<Wide>(Smeared(a.high | b.high), Wide{a.high} + b.high), zeros);
    case Op::kXor:
      return Wrapped(result, 0, Smeared(a.high | b.high), zeros);
    case Op::kPopCount:
    case Op::kLeadingZeros:
      return {.high = 32};
    case Op::kSelect:
      return IsSingle(a) ? (a.low != 0 ? b : c) : Join(b, c);
    case Op::kZeroExtend:
      return a;
    case Op::kNarrow:
      return Wrapped(result, a.low, a.high, a.zeros);
    default:
      return Range::Any(result);
  }
}

void Assume(Op op, Type type, bool outcome, Range& left, Range& right) {
  if (!outcome) {
    constexpr std::array kOpposites = {Op::kNe, Op::kEq, Op::kULe, Op::kULt, Op::kSLe, Op::kSLt};
    const size_t row = static_cast<size_t>(op) - static_cast<size_t>(Op::kEq);
    // NOLINTNEXTLINE(readability-suspicious-call-argument): not (a < b) is b <= a.
    return Assume(kOpposites[row], type, true, right, left);
  }
  Range a = left;
  Range b = right;
  if (op == Op::kSLt || op == Op::kSLe) {
    if (!HasNoSign(a, type)) return;
    b.high = std::min(b.high, SignBit(type) - 1);  // It is no less than what has no sign.
    op = WithoutSign(op);
  }
  if (op == Op::kEq) {
    a.low = b.low = std::max(a.low, b.low);
    a.high = b.high = std::min(a.high, b.high);
  } else if (op == Op::kNe) {
    if (IsSingle(a)) std::swap(a, b);
    if (IsSingle(a) || !IsSingle(b)) return;
    Range& wider = IsSingle(left) ? right : left;
    wider.low += a.low == b.low ? 1 : 0;
    wider.high -= a.high == b.low ? 1 : 0;
    return;
  } else {
    const uint64_t gap = op == Op::kULt ? 1 : 0;
    if (b.high < gap || a.low > b.high - gap) return;
    a.high = std::min(a.high, b.high - gap);
    b.low = std::max(b.low, a.low + gap);
  }
  if (a.low > a.high || b.low > b.high) return;
  left = a;
  right = b;
}

}  // namespace davit::ir
