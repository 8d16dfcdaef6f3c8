// A chain is one step that does a run of arithmetic on 32-bit values. It takes a strip of lanes at
// a time through all its links, and keeps the latest value, the one at hand, in the processor's
// registers. So a value that only the next link uses is never stored, and a strip's other values
// stay in the first cache.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_LINK_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_LINK_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/ir/op.h"

namespace davit::null {

// Varying registers have room for whole strips.
inline constexpr uint32_t kStripSubgroups = 2;
// Each link calls the next. Where the compiler does not make that a jump, this bounds the stack.
inline constexpr size_t kMostChainedOperations = 48;

// The operations of links: those with one operand, and those with more.
// clang-format off
#define DAVIT_LINK_OPS(ONE, MORE)                                                              \
  ONE(kFNeg) ONE(kFAbs) ONE(kSqrt) ONE(kFloor) ONE(kCeil) ONE(kTrunc) ONE(kRoundEven)          \
  ONE(kUToF) ONE(kSToF) ONE(kFToU) ONE(kFToS) ONE(kPopCount) ONE(kLeadingZeros)                \
  ONE(kBitReverse)                                                                             \
  MORE(kAdd) MORE(kSub) MORE(kMul) MORE(kUMulHigh) MORE(kSMulHigh) MORE(kUMin) MORE(kUMax)     \
  MORE(kSMin) MORE(kSMax) MORE(kAnd) MORE(kOr) MORE(kXor) MORE(kShl) MORE(kUShr) MORE(kSShr)   \
  MORE(kFAdd) MORE(kFSub) MORE(kFMul) MORE(kFDiv) MORE(kFMin) MORE(kFMax) MORE(kFma)           \
  MORE(kEq) MORE(kULt) MORE(kSLt) MORE(kFEq) MORE(kFLt) MORE(kFLe) MORE(kSelect)
// clang-format on

constexpr bool IsComparison(ir::Op op) {
  return ir::FormOf(op) == ir::Form::kIntegerCompare || ir::FormOf(op) == ir::Form::kFloatCompare;
}

// Whether LinkForm::reversed means anything to an operation with two operands.
constexpr bool CanReverse(ir::Op op) {
  return !ir::InfoOf(op).commutes && ir::FormOf(op) != ir::Form::kShift;
}

// How a register holds what a chain has as words.
enum class Packing : uint8_t {
  kNone,  // There is no register.
  kWords,
  kScalar,  // One uniform word.
  kBytes,
  kSignedBytes,
  kShorts,
  kSignedShorts,
  kHalves,  // The words are floats.
};

// A link that computes. The value at hand is its first operand, and then its result; but a
// comparison writes bools, and leaves that value at hand. A select's condition is its third
// operand.
struct LinkForm {
  ir::Op op = ir::Op::kBitcast;  // Which needs no link.
  bool second_is_scalar = false;
  bool third_is_scalar = false;
  // The first two operands change places. In an fma, the first is the addend instead.
  bool reversed = false;
  // Of a comparison: the result is the opposite.
  bool inverted = false;
  // Of fmin and fmax: they are `a < b ? a : b` and `a > b ? a : b`, even for zeros and NaNs.
  bool selects = false;
};

// Only the instruction set that made it knows its real type.
using LinkHandler = void (*)();

// Reads the value at hand, computes, writes that value, or ends the chain.
struct Link {
  LinkHandler run = nullptr;
  // In bytes, from the start of the registers.
  std::array<size_t, 2> operands = {};
  size_t result = 0;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_LINK_H_
