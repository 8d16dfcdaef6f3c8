#include "compiler/passes/origin_rules.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "compiler/ir/lanes.h"
#include "compiler/ir/tiles.h"

namespace davit::ir {

OriginRules::Shadow OriginRules::ShadowOf(Value value) const {
  return value.id < shadows_.size() ? shadows_[value.id] : Shadow{};
}

Value OriginRules::Origin(Value value) {
  return IsClean(value) ? builder_.Word(0) : ShadowOf(value).origin;
}

Value OriginRules::WholeOrigin(Value value) {
  const Shadow shadow = ShadowOf(value);
  if (!shadow.is_merged || !shadow.bits) return Origin(value);
  const Value whole = builder_.Emit(Op::kEq, shadow.bits, Ones(builder_.TypeOf(value)));
  return builder_.Emit(Op::kSelect, whole, shadow.origin, builder_.Word(0));
}

Value OriginRules::Bits(Value value) {
  if (const Value bits = ShadowOf(value).bits) return bits;
  const Type type = builder_.TypeOf(value);
  return builder_.Emit(Op::kSelect, IsSet(Origin(value)), Ones(type), Zero(type));
}

Value OriginRules::IsSet(Value value) {
  const Type type = builder_.TypeOf(value);
  return type == Type::kBool ? value : builder_.Emit(Op::kNe, value, Zero(type));
}

Value OriginRules::AnyOrigin(std::span<const Value> values) {
  Value origin = builder_.Word(0);
  for (const Value value : values) origin = Either(origin, Origin(value));
  return origin;
}

Value OriginRules::AmongCluster(Value origin, uint32_t lanes) {
  if (builder_.module().IsConstant(origin)) return origin;
  return AmongLanes(builder_, Op::kReduce, {origin, builder_.Word(lanes)}, Op::kUMax);
}

OriginRules::Shadow OriginRules::OfBits(Value bits, Value origin) {
  return {.origin = builder_.Emit(Op::kSelect, IsSet(bits), origin, builder_.Word(0)),
          .bits = builder_.TypeOf(bits) == Type::kBool ? Value{} : bits};
}

OriginRules::Shadow OriginRules::Overlaid(Shadow shadow, Value origin) {
  if (shadow.bits) {
    const Value ones = Ones(builder_.TypeOf(shadow.bits));
    shadow.bits = builder_.Emit(Op::kSelect, IsSet(origin), ones, shadow.bits);
  }
  shadow.origin = shadow.origin ? Either(shadow.origin, origin) : origin;
  return shadow;
}

// A bit is settled by a defined zero under `and`, and by a defined one under `or`.
OriginRules::Shadow OriginRules::Logic(const Instruction& instruction) {
  const Value left = instruction.operands[0];
  const Value right = instruction.operands[1];
  const Value left_bits = Bits(left);
  const Value right_bits = Bits(right);
  Value bits = builder_.Emit(Op::kOr, left_bits, right_bits);
  const auto settle = [&](Value value, Value unknown) {
    const Value open = instruction.op == Op::kAnd ? value : builder_.Not(value);
    bits = builder_.Emit(Op::kAnd, bits, builder_.Emit(Op::kOr, open, unknown));
  };
  if (instruction.op != Op::kXor && !IsClean(right)) settle(left, left_bits);
  if (instruction.op != Op::kXor && !IsClean(left)) settle(right, right_bits);
  Shadow shadow = OfBits(bits, AnyOrigin(instruction.operands));
  shadow.is_merged = instruction.op == Op::kOr;
  return shadow;
}

// Of integers. A float that is times zero may still be a NaN.
OriginRules::Shadow OriginRules::Product(Value left, Value right) {
  const auto through = [&](Value value, Value factor) {
    if (IsClean(value)) return builder_.Word(0);
    const Value passes = builder_.Emit(Op::kOr, IsSet(factor), IsSet(Origin(factor)));
    return builder_.Emit(Op::kSelect, passes, Origin(value), builder_.Word(0));
  };
  const Value from_left = through(left, right);
  return {.origin = Either(from_left, through(right, left))};
}

OriginRules::Shadow OriginRules::Selection(const Instruction& select) {
  const Value condition = select.operands[0];
  const Value first = select.operands[1];
  const Value second = select.operands[2];
  Shadow chosen = {.origin = builder_.Emit(Op::kSelect, condition, Origin(first), Origin(second))};
  if (ShadowOf(first).bits || ShadowOf(second).bits) {
    const Value first_bits = Bits(first);
    chosen.bits = builder_.Emit(Op::kSelect, condition, first_bits, Bits(second));
  }
  return Overlaid(chosen, Origin(condition));
}

OriginRules::Shadow OriginRules::Arithmetic(const Instruction& instruction) {
  const Op op = instruction.op;
  const Values& operands = instruction.operands;
  if (op == Op::kSelect) return Selection(instruction);
  if (op == Op::kMul) return Product(operands[0], operands[1]);
  if (FormOf(op) == Form::kBitwise) return Logic(instruction);
  if (FormOf(op) == Form::kShift) {
    const Value moved = builder_.Emit(op, Bits(operands[0]), operands[1]);
    const Shadow shadow = OfBits(moved, Origin(operands[0]));
    return Overlaid(shadow, Origin(operands[1]));
  }
  if (op == Op::kZeroExtend || op == Op::kSignExtend || op == Op::kNarrow) {
    const Type type = builder_.TypeOf(instruction.result());
    return OfBits(builder_.Convert(op, type, Bits(operands[0])), Origin(operands[0]));
  }
  return {.origin = AnyOrigin(operands)};
}

OriginRules::Shadow OriginRules::AmongSubgroup(const Instruction& instruction) {
  const Value value = instruction.operands[0];
  const auto likewise = [&](Value shadow) {
    Values operands = instruction.operands;
    operands[0] = shadow;
    return AmongLanes(builder_, instruction.op, operands,
                      Combines(instruction.op) ? Op::kUMax : instruction.combine);
  };
  if (instruction.op == Op::kBallot) {
    const Value bits = likewise(Bits(value));
    return OfBits(bits, AmongCluster(Origin(value), kSubgroupLanes));
  }
  Shadow shadow = {.origin = IsClean(value) ? Value{} : likewise(Origin(value))};
  if (Combines(instruction.op)) return shadow;
  if (const Value bits = ShadowOf(value).bits) shadow.bits = likewise(bits);
  return Overlaid(shadow, Origin(instruction.operands[1]));
}

// Shadows move as the values do. That is in halves of words, so an origin goes in two parts.
void OriginRules::FollowTileMove(const Instruction& instruction) {
  const auto with = [&](Op op, Value value, uint32_t word) {
    return builder_.Emit(op, value, builder_.Word(word));
  };
  const auto moved = [&](absl::FunctionRef<Value(Value)> shadow_of) {
    Values shadows;
    for (const Value operand : instruction.operands) shadows.push_back(shadow_of(operand));
    return OnTiles(builder_, instruction.op, shadows, instruction.results.size());
  };
  const auto in_both_halves = [&](Value part) { return with(Op::kMul, part, 0x10001); };
  const Values bits = moved([&](Value each) { return Bits(each); });
  const Values low =
      moved([&](Value each) { return in_both_halves(with(Op::kAnd, Origin(each), 0xffff)); });
  const Values high =
      moved([&](Value each) { return in_both_halves(with(Op::kUShr, Origin(each), 16)); });
  for (size_t i = 0; i < bits.size(); ++i) {
    const Value first =
        builder_.Emit(Op::kOr, with(Op::kShl, high[i], 16), with(Op::kAnd, low[i], 0xffff));
    const Value second =
        builder_.Emit(Op::kOr, with(Op::kAnd, high[i], 0xffff0000), with(Op::kUShr, low[i], 16));
    Set(instruction.results[i], OfBits(bits[i], Either(first, second)));
  }
}

// An element depends on one row and one column. Kernels leave those past their data unwritten.
void OriginRules::FollowMma(const Instruction& mma) {
  const std::span<const Value> operands = mma.operands;
  const size_t results = mma.results.size();
  const size_t depth = MmaDepth(operands.size(), results);
  const Value lines = AmongCluster(AnyOrigin(operands.subspan(2 * depth, depth)), kLanesPerLine);
  const Value first_lane =
      builder_.Emit(Op::kMul, OwnQuarter(builder_), builder_.Word(2 * kLanesPerLine));
  const Value second_lane = builder_.Emit(Op::kAdd, first_lane, builder_.Word(kLanesPerLine));
  const std::array columns = {AmongLanes(builder_, Op::kShuffle, {lines, first_lane}),
                              AmongLanes(builder_, Op::kShuffle, {lines, second_lane})};
  for (size_t half = 0; half < 2; ++half) {
    Values tiles;
    for (size_t tile = 0; tile < depth; ++tile) tiles.push_back(operands[2 * tile + half]);
    const Value row = AmongCluster(AnyOrigin(tiles), kLanesPerLine);
    for (size_t side = 0; side < 2; ++side) {
      const size_t position = mma.op == Op::kMmaF16 ? half : 2 * half + side;
      const Value result = mma.results[position];
      const bool is_second_half = mma.op == Op::kMmaF16 && side == 1;
      const Value before = is_second_half ? result : operands[3 * depth + position];
      const Value factors = Either(row, columns[side]);
      Shadow sum = {.origin = Either(factors, Origin(before))};
      if (mma.op == Op::kMmaF16) {
        const Value field = builder_.Emit(Op::kSelect, IsSet(factors),
                                          builder_.Word(0xffffU << (16 * side)), builder_.Word(0));
        sum.bits = builder_.Emit(Op::kOr, field, Bits(before));
      }
      Set(result, sum);
    }
  }
}

void OriginRules::Follow(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::kTaint) {
    Set(instruction.result(), Overlaid(ShadowOf(instruction.operands[0]), instruction.operands[1]));
  } else if (IsArithmetic(op)) {
    Set(instruction.result(), Arithmetic(instruction));
  } else if (IsMma(op)) {
    FollowMma(instruction);
  } else if (IsTileOperation(op)) {
    FollowTileMove(instruction);
  } else {
    Set(instruction.result(), AmongSubgroup(instruction));
  }
}

}  // namespace davit::ir
