// The float operations that round in a direction, and not to the nearest. Each otherwise gives what
// its nearest form does.

#ifndef DAVIT_COMPILER_IR_ROUNDING_H_
#define DAVIT_COMPILER_IR_ROUNDING_H_

#include <array>
#include <cstdint>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::ir {

enum class Rounding : uint8_t { kNearest, kTowardZero, kUp, kDown };

struct RoundedOp {
  Op op;
  Op nearest;
  Rounding rounding;
};

inline constexpr auto kDirectedOps = std::to_array<RoundedOp>({
    {Op::kFAddRz, Op::kFAdd, Rounding::kTowardZero},
    {Op::kFSubRz, Op::kFSub, Rounding::kTowardZero},
    {Op::kFMulRz, Op::kFMul, Rounding::kTowardZero},
    {Op::kFDivRz, Op::kFDiv, Rounding::kTowardZero},
    {Op::kSqrtRz, Op::kSqrt, Rounding::kTowardZero},
    {Op::kFmaRz, Op::kFma, Rounding::kTowardZero},
    {Op::kUToFRz, Op::kUToF, Rounding::kTowardZero},
    {Op::kSToFRz, Op::kSToF, Rounding::kTowardZero},
    {Op::kFToFRz, Op::kFToF, Rounding::kTowardZero},
    {Op::kFToFRu, Op::kFToF, Rounding::kUp},
    {Op::kFToFRd, Op::kFToF, Rounding::kDown},
});

constexpr bool IsDirected(Op op) {
  return op >= kDirectedOps.front().op && op <= kDirectedOps.back().op;
}

// Any other operation is its own nearest form.
constexpr RoundedOp RoundingOf(Op op) {
  if (!IsDirected(op)) return {op, op, Rounding::kNearest};
  return kDirectedOps[static_cast<int>(op) - static_cast<int>(kDirectedOps.front().op)];
}
constexpr Op NearestForm(Op op) { return RoundingOf(op).nearest; }

// The form of `nearest` that rounds that way; or `nearest` itself, if it has none.
constexpr Op WithRounding(Op nearest, Rounding rounding) {
  for (const RoundedOp& row : kDirectedOps) {
    if (row.nearest == nearest && row.rounding == rounding) return row.op;
  }
  return nearest;
}

// Evaluate, for a directed operation. It rounds in integers, so the thread's rounding mode never
// changes.
uint64_t EvaluateDirected(Op op, Type result, Type operand,
                          const std::array<uint64_t, 3>& operands);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_ROUNDING_H_
