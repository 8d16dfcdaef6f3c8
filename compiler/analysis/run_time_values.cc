#include "compiler/analysis/run_time_values.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace davit::ir {
namespace {

class RunTimeFinder {
 public:
  explicit RunTimeFinder(const Module& module)
      : module_(module), found_(module.value_count()), constructs_(module.label_count()) {}

  std::vector<bool> Run() {
    constexpr int kMostWalks = 6;
    for (int walks = 0; walks < kMostWalks && std::exchange(grown_, false); ++walks) {
      ForEachInstruction(module_.body, [&](const Instruction& each) { Visit(each); });
    }
    return std::move(found_);
  }

 private:
  void Mark(Value value) {
    grown_ = grown_ || !found_[value.id];
    found_[value.id] = true;
  }

  void Pass(const Values& sources, const Values& targets) {
    for (size_t i = 0; i < sources.size(); ++i) {
      if (found_[sources[i].id]) Mark(targets[i]);
    }
  }

  // Of a branch, that is whether its condition is.
  bool GivesRunTimeValues(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (FormOf(op) == Form::kPosition || FormOf(op) == Form::kSubgroup || op == Op::kSize)
      return true;
    if (IsAccess(op)) {
      const Space space = module_.ObjectOf(instruction).space;
      if (space != Space::kPrivate && space != Space::kTable) return true;
    }
    return std::ranges::any_of(instruction.operands, [&](Value value) { return found_[value.id]; });
  }

  void Visit(const Instruction& instruction) {
    if (IsConstruct(instruction.op)) constructs_[instruction.label] = &instruction;
    if (instruction.op == Op::kLoop) {
      Pass(instruction.operands, instruction.regions[0].parameters);
    } else if (instruction.op == Op::kRepeat) {
      Pass(instruction.operands, constructs_[instruction.label]->regions[0].parameters);
    } else if (instruction.op == Op::kExit && instruction.label != kKernelLabel) {
      Pass(instruction.operands, constructs_[instruction.label]->results);
    } else if (GivesRunTimeValues(instruction)) {
      for (const Value result : instruction.results) Mark(result);
    }
  }

  const Module& module_;
  std::vector<bool> found_;                     // By value.
  std::vector<const Instruction*> constructs_;  // By label.
  bool grown_ = true;
};

}  // namespace

std::vector<bool> FindRunTimeValues(const Module& module) { return RunTimeFinder(module).Run(); }

}  // namespace davit::ir
