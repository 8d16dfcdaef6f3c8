#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/ir/rounding.h"
#include "compiler/passes/passes.h"

namespace davit::ir {

void FuseMultiplyAdd(Module& module) {
  if (module.fast_math) ChainSumsOfProducts(module);
  std::vector<uint32_t> uses(module.value_count());
  std::vector<std::array<Value, 2>> factors(module.value_count());  // Of products that may fuse.
  const std::optional<Module> bare = WithoutChecks(module);
  ForEachInstruction(bare ? bare->body : module.body, [&](const Instruction& instruction) {
    for (const Value operand : instruction.operands) ++uses[operand.id];
    if (NearestForm(instruction.op) == Op::kFMul && instruction.may_fuse) {
      factors[instruction.result().id] = {instruction.operands[0], instruction.operands[1]};
    }
  });
  const auto fusible = [&](Value value) { return factors[value.id][0] && uses[value.id] == 1; };
  // A fused product is neither rounded nor flushed.
  ForEachInstruction(module.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::kFlush && fusible(instruction.operands[0])) {
      factors[instruction.result().id] = factors[instruction.operands[0].id];
    }
  });

  Builder builder(module);
  builder.Rewrite([&](Instruction& instruction) {
    const RoundedOp sum = RoundingOf(instruction.op);
    if (!std::exchange(instruction.may_fuse, false) || sum.nearest == Op::kFMul) return;
    const Value left = instruction.operands[0];
    const Value right = instruction.operands[1];
    const auto signed_term = [&](Value value) {
      return sum.nearest == Op::kFSub ? builder.Emit(Op::kFNeg, value) : value;
    };
    // The right one first: a sum of products is nested to the left.
    if (fusible(right)) {
      instruction.operands = {signed_term(factors[right.id][0]), factors[right.id][1], left};
      instruction.op = WithRounding(Op::kFma, sum.rounding);
    } else if (fusible(left)) {
      instruction.operands = {factors[left.id][0], factors[left.id][1], signed_term(right)};
      instruction.op = WithRounding(Op::kFma, sum.rounding);
    }
  });
}

}  // namespace davit::ir
