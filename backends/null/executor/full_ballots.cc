#include "backends/null/executor/full_ballots.h"

#include <vector>

#include "backends/null/executor/step.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/replace.h"

namespace davit::null {
namespace {

bool IsBallotOfActiveLanes(const ir::Module& module, const ir::Instruction& instruction) {
  return instruction.op == ir::Op::kBallot && module.ConstantOf(instruction.operands[0]) == 1;
}

// The whole workgroup starts `region`.
void FindFullBallots(const ir::Module& module, const ir::Uniformity& uniformity, ir::Region& region,
                     std::vector<ir::Instruction*>& ballots) {
  for (ir::Instruction& each : region.body) {
    if (IsBallotOfActiveLanes(module, each)) ballots.push_back(&each);
    if (!ir::IsConstruct(each.op)) continue;
    if (uniformity.IsEnteredTogether(each.label)) {
      for (ir::Region& inner : each.regions) FindFullBallots(module, uniformity, inner, ballots);
    }
    if (uniformity.Leaks(each.label)) return;
  }
}

}  // namespace

bool FoldFullBallots(ir::Module& module) {
  const auto [x, y, z] = module.workgroup_size;
  const auto matches = [&](const ir::Instruction& each) {
    return IsBallotOfActiveLanes(module, each);
  };
  if (x * y * z % kSubgroupSize != 0 || !ir::HasInstruction(module, matches)) return false;
  std::vector<ir::Instruction*> ballots;
  FindFullBallots(module, ir::Uniformity(module), module.body, ballots);
  const ir::Value all = module.Constant(ir::Type::kI32, kAllLanes);
  for (ir::Instruction* ballot : ballots) {
    ballot->op = ir::Op::kOr;
    ballot->operands = {all, all};
  }
  return !ballots.empty();
}

}  // namespace davit::null
