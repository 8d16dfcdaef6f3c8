// What compiler/ir/scalar.h computes on i32 and f32, for vectors.

#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>

#include "compiler/ir/op.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

using ir::Op;

constexpr uint32_t kSignBit = 1U << 31;

// `kBits` is a power of two, and `kLow` has the lower of each pair of such fields.
template <int kBits, uint32_t kLow>
HWY_INLINE Words SwapFields(Words words) {
  return hn::ShiftLeft<kBits>(words & Same(kLow)) | (hn::ShiftRight<kBits>(words) & Same(kLow));
}

HWY_INLINE Words LeadingZeros(Words words) {
  // With the next bit clear, rounding cannot carry into the exponent.
  const Words sparse = hn::AndNot(hn::ShiftRight<1>(words), words);
  const Words exponent = hn::ShiftRight<23>(AsWords(hn::ConvertTo(kFloat, sparse)));
  return hn::Min(Same(127 + 31) - exponent, Same(32));
}

HWY_INLINE Words FloatsToUnsigned(Words words) {
  const auto floats = AsFloat(words);
  const auto middle = hn::Set(kFloat, 0x1p31F);
  const Words low = AsWords(hn::ConvertTo(kSigned, floats));
  const Words high = AsWords(hn::ConvertTo(kSigned, floats - middle)) | Same(kSignBit);
  return hn::IfThenElseZero(AsWordMask(floats > hn::Zero(kFloat)),
                            hn::IfThenElse(AsWordMask(floats < middle), low, high));
}

template <Op kOp>
HWY_INLINE Words Compute(Words a) {
  const auto x = AsFloat(a);
  if constexpr (kOp == Op::kFNeg) return a ^ Same(kSignBit);
  if constexpr (kOp == Op::kFAbs) return a & Same(~kSignBit);
  if constexpr (kOp == Op::kSqrt) return AsWords(hn::Sqrt(x));
  if constexpr (kOp == Op::kFloor) return AsWords(hn::Floor(x));
  if constexpr (kOp == Op::kCeil) return AsWords(hn::Ceil(x));
  if constexpr (kOp == Op::kTrunc) return AsWords(hn::Trunc(x));
  if constexpr (kOp == Op::kRoundEven) return AsWords(hn::Round(x));
  if constexpr (kOp == Op::kUToF) return AsWords(hn::ConvertTo(kFloat, a));
  if constexpr (kOp == Op::kSToF) return AsWords(hn::ConvertTo(kFloat, AsSigned(a)));
  if constexpr (kOp == Op::kFToU) return FloatsToUnsigned(a);
  if constexpr (kOp == Op::kFToS) {
    return hn::IfThenZeroElse(AsWordMask(hn::IsNaN(x)), AsWords(hn::ConvertTo(kSigned, x)));
  }
  if constexpr (kOp == Op::kPopCount) return hn::PopulationCount(a);
  if constexpr (kOp == Op::kLeadingZeros) return LeadingZeros(a);
  if constexpr (kOp == Op::kBitReverse) {
    const Words pairs = SwapFields<2, 0x33333333>(SwapFields<1, 0x55555555>(a));
    return hn::RotateRight<16>(SwapFields<8, 0x00ff00ff>(SwapFields<4, 0x0f0f0f0f>(pairs)));
  }
}

template <typename Vector>
HWY_INLINE Words HighProducts(Vector a, Vector b) {
  const Words even = AsWords(hn::MulEven(a, b));
  return hn::OddEven(AsWords(hn::MulEven(hn::DupOdd(a), hn::DupOdd(b))), hn::DupOdd(even));
}

// `a` if it `wins` or `b` is a NaN. Equal floats differ at most in the sign of zero.
HWY_INLINE Words Extreme(Words a, Words b, WordMask wins, Words if_equal) {
  const Words chosen = hn::IfThenElse(hn::Or(wins, AsWordMask(hn::IsNaN(AsFloat(b)))), a, b);
  return hn::IfThenElse(AsWordMask(AsFloat(a) == AsFloat(b)), if_equal, chosen);
}

template <Op kOp>
HWY_INLINE Words Compute(Words a, Words b) {
  const auto x = AsFloat(a);
  const auto y = AsFloat(b);
  if constexpr (kOp == Op::kAdd) return a + b;
  if constexpr (kOp == Op::kSub) return a - b;
  if constexpr (kOp == Op::kMul) return a * b;
  if constexpr (kOp == Op::kUMulHigh) return HighProducts(a, b);
  if constexpr (kOp == Op::kSMulHigh) return HighProducts(AsSigned(a), AsSigned(b));
  if constexpr (kOp == Op::kUMin) return hn::Min(a, b);
  if constexpr (kOp == Op::kUMax) return hn::Max(a, b);
  if constexpr (kOp == Op::kSMin) return AsWords(hn::Min(AsSigned(a), AsSigned(b)));
  if constexpr (kOp == Op::kSMax) return AsWords(hn::Max(AsSigned(a), AsSigned(b)));
  if constexpr (kOp == Op::kAnd) return a & b;
  if constexpr (kOp == Op::kOr) return a | b;
  if constexpr (kOp == Op::kXor) return a ^ b;
  if constexpr (kOp == Op::kShl) return a << (b & Same(31));
  if constexpr (kOp == Op::kUShr) return a >> (b & Same(31));
  if constexpr (kOp == Op::kSShr) return AsWords(AsSigned(a) >> AsSigned(b & Same(31)));
  if constexpr (kOp == Op::kFAdd) return AsWords(x + y);
  if constexpr (kOp == Op::kFSub) return AsWords(x - y);
  if constexpr (kOp == Op::kFMul) return AsWords(x * y);
  if constexpr (kOp == Op::kFDiv) return AsWords(x / y);
  if constexpr (kOp == Op::kFMin) return Extreme(a, b, AsWordMask(x < y), a | b);
  if constexpr (kOp == Op::kFMax) return Extreme(a, b, AsWordMask(x > y), a & b);
}

// See LinkForm::selects. That is just what the instructions of x86 do.
template <Op kOp>
HWY_INLINE Words SelectExtreme(Words a, Words b) {
  const auto x = AsFloat(a);
  const auto y = AsFloat(b);
  return AsWords(kOp == Op::kFMin ? hn::Min(x, y) : hn::Max(x, y));
}

template <Op kOp>
HWY_INLINE WordMask Compare(Words a, Words b) {
  if constexpr (kOp == Op::kEq) return a == b;
  if constexpr (kOp == Op::kULt) return a < b;
  if constexpr (kOp == Op::kSLt) return AsWordMask(AsSigned(a) < AsSigned(b));
  if constexpr (kOp == Op::kFEq) return AsWordMask(AsFloat(a) == AsFloat(b));
  if constexpr (kOp == Op::kFLt) return AsWordMask(AsFloat(a) < AsFloat(b));
  if constexpr (kOp == Op::kFLe) return AsWordMask(AsFloat(a) <= AsFloat(b));
}

// Byte `kPlace` of each pair, as 16 bits.
template <bool kHasSign, int kPlace>
HWY_INLINE auto AlternateBytes(Words words) {
  const hn::Repartition<std::conditional_t<kHasSign, int16_t, uint16_t>, WordTag> tag;
  const auto at_top = hn::ShiftLeft<8 - 8 * kPlace>(hn::BitCast(tag, words));
  return hn::BitCast(hn::Repartition<int16_t, WordTag>(), hn::ShiftRight<8>(at_top));
}

template <bool kLeftHasSign, bool kRightHasSign>
HWY_INLINE Words AddDotOfBytes(Words left, Words right, Words sum) {
  auto even = hn::Zero(kSigned);
  auto odd = hn::Zero(kSigned);
  even = hn::ReorderWidenMulAccumulate(kSigned, AlternateBytes<kLeftHasSign, 0>(left),
                                       AlternateBytes<kRightHasSign, 0>(right), even, odd);
  even = hn::ReorderWidenMulAccumulate(kSigned, AlternateBytes<kLeftHasSign, 1>(left),
                                       AlternateBytes<kRightHasSign, 1>(right), even, odd);
  return sum + AsWords(hn::RearrangeToOddPlusEven(even, odd));
}

template <Op kOp>
HWY_INLINE Words Compute(Words a, Words b, Words c) {
  if constexpr (kOp == Op::kFma) {
    return AsWords(hn::MulAdd(AsFloat(a), AsFloat(b), AsFloat(c)));
  } else {
    return AddDotOfBytes < kOp != Op::kUDot4, kOp == Op::kSDot4 > (a, b, c);
  }
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
