// At each level, every active lane of a block holds what the block has come to. So a lane may read
// any active lane of the neighbouring block, and the order of ir.h holds whichever are inactive.

#include <cstdint>

#include "compiler/ir/builder.h"
#include "compiler/ir/lanes.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

class ReductionExpander {
 public:
  ReductionExpander(Builder& builder, const Instruction& instruction)
      : builder_(builder),
        instruction_(instruction),
        is_scan_(instruction.op == Op::kScan),
        cluster_(is_scan_ ? kSubgroupLanes
                          : builder.module().ConstantOf(instruction.operands[1]).value_or(1)) {}

  // Most subgroups are whole even where that cannot be shown, as after `if (i >= n) return`.
  Value Expand() {
    const Value mask = instruction_.operands.back();
    const Value is_whole = builder_.Emit(Op::kEq, mask, builder_.Word(UINT32_MAX));
    return builder_
        .If(
            is_whole, [&] { return Values{InWhole()}; }, [&] { return Values{InPart(mask)}; })
        .front();
  }

 private:
  Value WithWord(Op op, Value left, uint32_t right) {
    return builder_.Emit(op, left, builder_.Word(right));
  }

  Value TakeInIf(Value condition, Value own, Value other) {
    return builder_.Emit(Op::kSelect, condition, builder_.Emit(instruction_.combine, other, own),
                         own);
  }

  // Whether the lane takes in the neighbouring block of `width` lanes.
  Value LooksAcross(Value lane, uint32_t width) {
    return is_scan_ ? WithWord(Op::kNe, WithWord(Op::kAnd, lane, width), 0) : builder_.Bool(true);
  }

  Value InWhole() {
    const Value all = builder_.Word(UINT32_MAX);
    const Value lane = LaneIndex(builder_);
    Value value = instruction_.operands[0];
    for (uint32_t width = 1; width < cluster_; width *= 2) {
      Value other;
      if (is_scan_) {
        const Value last = WithWord(Op::kOr, WithWord(Op::kXor, lane, width), width - 1);
        other = AmongLanes(builder_, Op::kShuffle, {value, last, all});
      } else {
        other = AmongLanes(builder_, Op::kShuffleXor, {value, builder_.Word(width), all});
      }
      value = TakeInIf(LooksAcross(lane, width), value, other);
    }
    return value;
  }

  Value InPart(Value mask) {
    const Value lane = LaneIndex(builder_);
    Value value = instruction_.operands[0];
    for (uint32_t width = 1; width < cluster_; width *= 2) {
      const Value first = WithWord(Op::kAnd, WithWord(Op::kXor, lane, width), ~(width - 1));
      const Value block = builder_.Emit(Op::kShl, builder_.Word((1U << width) - 1), first);
      const Value others = builder_.Emit(Op::kAnd, mask, block);
      const Value has_any = WithWord(Op::kNe, others, 0);
      const Value source = builder_.Emit(Op::kSelect, has_any, HighestLane(builder_, others), lane);
      const Value other = AmongLanes(builder_, Op::kShuffle, {value, source, mask});
      value = TakeInIf(builder_.Emit(Op::kAnd, has_any, LooksAcross(lane, width)), value, other);
    }
    return value;
  }

  Builder& builder_;
  const Instruction& instruction_;
  const bool is_scan_;
  const uint64_t cluster_;
};

bool IsOfIntegerWords(const Module& module, const Instruction& reduction) {
  return reduction.op == Op::kReduce && module.TypeOf(reduction.result()) == Type::kI32 &&
         reduction.combine != Op::kMul &&
         module.ConstantOf(reduction.operands[1]) == kSubgroupLanes;
}

}  // namespace

void ExpandReductions(Module& module, bool keep_integer_words) {
  Builder builder(module);
  builder.Rewrite([&](Instruction& instruction) {
    if (!Combines(instruction.op)) return;
    if (keep_integer_words && IsOfIntegerWords(module, instruction)) return;
    const Value value = ReductionExpander(builder, instruction).Expand();
    // A copy, which folding removes.
    instruction = {.op = Op::kSelect,
                   .location = instruction.location,
                   .operands = {builder.Bool(true), value, value},
                   .results = instruction.results};
  });
}

}  // namespace davit::ir
