#include "compiler/ir/lanes.h"

#include <utility>

namespace davit::ir {

Value InvocationIndex(Builder& builder) {
  Value index = builder.Position(Op::kLocalId, 2);
  for (const uint32_t axis : {1, 0}) {
    index = builder.Emit(Op::kMul, index, builder.Word(builder.module().workgroup_size[axis]));
    index = builder.Emit(Op::kAdd, index, builder.Position(Op::kLocalId, axis));
  }
  return index;
}

Value LaneIndex(Builder& builder) {
  return builder.Emit(Op::kAnd, InvocationIndex(builder), builder.Word(kSubgroupLanes - 1));
}

Value LanesBelow(Builder& builder, bool and_own) {
  const Value next = builder.Emit(Op::kShl, builder.Word(and_own ? 2 : 1), LaneIndex(builder));
  return builder.Emit(Op::kSub, next, builder.Word(1));
}

Value HighestLane(Builder& builder, Value ballot) {
  return builder.Emit(Op::kSub, builder.Word(31), builder.Emit(Op::kLeadingZeros, ballot));
}

Value LowestLane(Builder& builder, Value ballot) {
  return builder.Emit(Op::kLeadingZeros, builder.Emit(Op::kBitReverse, ballot));
}

Value HasLane(Builder& builder, Value ballot, Value lane) {
  const Value bit = builder.Emit(Op::kAnd, builder.Emit(Op::kUShr, ballot, lane), builder.Word(1));
  const Value is_set = builder.Emit(Op::kNe, bit, builder.Word(0));
  return builder.Emit(Op::kAnd, is_set, builder.Emit(Op::kULt, lane, builder.Word(kSubgroupLanes)));
}

Value AmongLanes(Builder& builder, Op op, const Values& operands, Op combine) {
  Instruction instruction = builder.Make(op, operands);
  const Value result =
      builder.module().NewValue(op == Op::kBallot ? Type::kI32 : builder.TypeOf(operands[0]));
  instruction.combine = combine;
  instruction.results = {result};
  builder.Append(std::move(instruction));
  return result;
}

}  // namespace davit::ir
