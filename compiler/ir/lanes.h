// Builds subgroup operations, and the arithmetic on lanes and their ballots that goes with them.

#ifndef DAVIT_COMPILER_IR_LANES_H_
#define DAVIT_COMPILER_IR_LANES_H_

#include "compiler/ir/builder.h"

namespace davit::ir {

// The invocation's place in its workgroup, x fastest; and its place in its subgroup.
Value InvocationIndex(Builder& builder);
Value LaneIndex(Builder& builder);

// The bits of the lanes before this one; with `and_own`, its own too.
Value LanesBelow(Builder& builder, bool and_own = false);

// The number of the highest or the lowest lane in a ballot; -1 or 32 if it is empty.
Value HighestLane(Builder& builder, Value ballot);
Value LowestLane(Builder& builder, Value ballot);

// False for a number that is past the subgroup.
Value HasLane(Builder& builder, Value ballot, Value lane);

// A subgroup operation that has a result. `combine` is for reduce and scan.
Value AmongLanes(Builder& builder, Op op, const Values& operands, Op combine = Op::kAdd);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_LANES_H_
