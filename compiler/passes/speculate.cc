#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// Instructions in both branches together, and results.
constexpr size_t kMostSpeculated = 6;

bool CanSpeculate(const Module& module, const Instruction& branch) {
  // A parameter is as good as a register, and glslang branches around one in `i < m && j < n`.
  const auto is_cheap = [&](const Instruction& instruction) {
    return IsCheap(instruction.op) ||
           (instruction.op == Op::kLoad && instruction.access.stride == 0 &&
            module.ObjectOf(instruction).space == Space::kParameters);
  };
  if (branch.op != Op::kIf || branch.results.size() > kMostSpeculated) return false;
  size_t count = 0;
  for (const Region& region : branch.regions) {
    count += region.body.size() - 1;
    if (count > kMostSpeculated || region.body.back().label != branch.label ||
        !std::all_of(region.body.begin(), region.body.end() - 1, is_cheap)) {
      return false;
    }
  }
  return true;
}

void AppendSpeculated(Instruction& branch, std::vector<Instruction>& body) {
  for (Region& region : branch.regions) {
    std::move(region.body.begin(), region.body.end() - 1, std::back_inserter(body));
  }
  for (size_t i = 0; i < branch.results.size(); ++i) {
    body.push_back({.op = Op::kSelect,
                    .location = branch.location,
                    .operands = {branch.operands[0], branch.regions[0].body.back().operands[i],
                                 branch.regions[1].body.back().operands[i]},
                    .results = {branch.results[i]}});
  }
}

}  // namespace

void SpeculateBranches(Module& module) {
  const auto can_speculate = [&](const Instruction& each) { return CanSpeculate(module, each); };
  ForEachRegion(module.body, [&](Region& region) {
    if (std::ranges::none_of(region.body, can_speculate)) return;
    for (Instruction& instruction : std::exchange(region.body, {})) {
      if (can_speculate(instruction)) {
        AppendSpeculated(instruction, region.body);
      } else {
        region.body.push_back(std::move(instruction));
      }
    }
  });
}

}  // namespace davit::ir
