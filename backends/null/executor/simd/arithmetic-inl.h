// The arithmetic that no chain does and that compilers do not vectorise: that of halves, the
// division of words, and dot products.

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

// Calls `kWork(result, first, second, third)` on each vector of the active subgroups.
template <typename T, void (*kWork)(T*, const T*, const T*, const T*)>
const Step* ForVectors(const Step* step, Workgroup& workgroup) {
  const Lanes<T> result(workgroup, step->result);
  const Lanes<T> first(workgroup, step->operands[0]);
  const Lanes<T> second(workgroup, step->operands[1]);
  const Lanes<T> third(workgroup, step->operands[2]);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    if (workgroup.active[subgroup] == 0) continue;
    for (size_t lane = 0; lane < kSubgroupSize; lane += kWidth) {
      kWork(result.Of(subgroup) + lane, first.Of(subgroup) + lane, second.Of(subgroup) + lane,
            third.Of(subgroup) + lane);
    }
  }
  return step + 1;
}

template <Op kOp>
inline void OnHalves(uint16_t* result, const uint16_t* a, const uint16_t* b, const uint16_t*) {
  StoreHalves(Compute<kOp>(LoadHalves(a), LoadHalves(b)), result);
}

// The product is exact as a float. A sum that is not is rounded to the odd neighbour, from which it
// rounds to the same half as the exact one.
inline void FuseHalves(uint16_t* result, const uint16_t* a, const uint16_t* b, const uint16_t* c) {
  const auto product = AsFloat(LoadHalves(a)) * AsFloat(LoadHalves(b));
  const auto addend = AsFloat(LoadHalves(c));
  const auto sum = product + addend;
  const auto added = sum - product;
  const auto error = (product - (sum - added)) + (addend - added);
  const Words toward_zero = AsWords(sum) - hn::ShiftRight<31>(AsWords(sum) ^ AsWords(error));
  const WordMask inexact = AsWordMask(hn::Abs(error) > hn::Zero(kFloat));
  StoreHalves(hn::IfThenElse(inexact, toward_zero | Same(1), AsWords(sum)), result);
}

// A double is wide enough that the quotient never rounds up to an integer.
template <typename HalfVector>
HWY_INLINE HalfVector HalfOfQuotients(HalfVector a, HalfVector b) {
  const hn::Repartition<uint64_t, WordTag> bits;
  const hn::Repartition<double, WordTag> wide;
  // The low bits of this plus a word are that word.
  const auto offset = hn::Set(wide, 0x1p52);
  const auto left = hn::Or(hn::BitCast(wide, hn::PromoteTo(bits, a)), offset) - offset;
  const auto right = hn::Or(hn::BitCast(wide, hn::PromoteTo(bits, b)), offset) - offset;
  return hn::TruncateTo(hn::Half<WordTag>(), hn::BitCast(bits, hn::Floor(left / right) + offset));
}

HWY_INLINE Words Quotients(Words a, Words b) {
  const hn::Half<WordTag> half;
  return hn::Combine(kWord, HalfOfQuotients(hn::UpperHalf(half, a), hn::UpperHalf(half, b)),
                     HalfOfQuotients(hn::LowerHalf(half, a), hn::LowerHalf(half, b)));
}

template <Op kOp>
inline void Divide(uint32_t* result, const uint32_t* left, const uint32_t* right, const uint32_t*) {
  const Words a = LoadWords(left);
  const Words b = LoadWords(right);
  Words quotient;
  if constexpr (kOp == Op::kUDiv || kOp == Op::kURem) {
    quotient = Quotients(a, b);
  } else {
    const Words sign = AsWords(hn::BroadcastSignBit(AsSigned(a ^ b)));
    quotient =
        (Quotients(AsWords(hn::Abs(AsSigned(a))), AsWords(hn::Abs(AsSigned(b)))) ^ sign) - sign;
  }
  if constexpr (kOp == Op::kUDiv || kOp == Op::kSDiv) {
    StoreWords(hn::IfThenElse(b == Same(0), Same(UINT32_MAX), quotient), result);
  } else {
    StoreWords(hn::IfThenZeroElse(b == Same(0), a - quotient * b), result);
  }
}

template <Op kOp>
inline void Dot(uint32_t* result, const uint32_t* a, const uint32_t* b, const uint32_t* c) {
  StoreWords(Compute<kOp>(LoadWords(a), LoadWords(b), LoadWords(c)), result);
}

Handler ArithmeticOfHalves(Op op) {
  if (op == Op::kFAdd) return ForVectors<uint16_t, OnHalves<Op::kFAdd>>;
  if (op == Op::kFSub) return ForVectors<uint16_t, OnHalves<Op::kFSub>>;
  if (op == Op::kFMul) return ForVectors<uint16_t, OnHalves<Op::kFMul>>;
  if (op == Op::kFDiv) return ForVectors<uint16_t, OnHalves<Op::kFDiv>>;
  if (op == Op::kFMin) return ForVectors<uint16_t, OnHalves<Op::kFMin>>;
  if (op == Op::kFMax) return ForVectors<uint16_t, OnHalves<Op::kFMax>>;
  if (op == Op::kFma) return ForVectors<uint16_t, FuseHalves>;
  return nullptr;
}

Handler WideArithmetic(Op op, ir::Type operand) {
  if (operand == ir::Type::kF16) return ArithmeticOfHalves(op);
  if (operand != ir::Type::kI32) return nullptr;
  if (op == Op::kUDiv) return ForVectors<uint32_t, Divide<Op::kUDiv>>;
  if (op == Op::kSDiv) return ForVectors<uint32_t, Divide<Op::kSDiv>>;
  if (op == Op::kURem) return ForVectors<uint32_t, Divide<Op::kURem>>;
  if (op == Op::kSRem) return ForVectors<uint32_t, Divide<Op::kSRem>>;
  if (op == Op::kUDot4) return ForVectors<uint32_t, Dot<Op::kUDot4>>;
  if (op == Op::kSDot4) return ForVectors<uint32_t, Dot<Op::kSDot4>>;
  if (op == Op::kSUDot4) return ForVectors<uint32_t, Dot<Op::kSUDot4>>;
  return nullptr;
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
