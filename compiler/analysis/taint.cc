#include "compiler/analysis/taint.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace davit::ir {
namespace {

// Its nodes are the values, and then the objects.
class TaintGraph {
 public:
  explicit TaintGraph(const Module& module)
      : module_(module),
        successors_(module.value_count() + module.objects.size()),
        constructs_(module.label_count()) {
    ForEachInstruction(module.body, [&](const Instruction& each) { Add(each); });
  }

  Tainted Search() && {
    std::vector<bool> reached(successors_.size());
    while (!pending_.empty()) {
      const uint32_t node = pending_.back();
      pending_.pop_back();
      if (reached[node]) continue;
      reached[node] = true;
      pending_.insert(pending_.end(), successors_[node].begin(), successors_[node].end());
    }
    const auto first_object = reached.begin() + module_.value_count();
    return {.values = {reached.begin(), first_object}, .objects = {first_object, reached.end()}};
  }

 private:
  void Pass(const Values& from, const Values& to) {
    for (size_t i = 0; i < from.size(); ++i) successors_[from[i].id].push_back(to[i].id);
  }

  void AddPrivateAccess(const Instruction& access) {
    const uint32_t object = module_.value_count() + access.access.object;
    for (const Value result : access.results) successors_[object].push_back(result.id);
    if (access.op == Op::kStore) successors_[access.operands[1].id].push_back(object);
  }

  void Add(const Instruction& instruction) {
    const Op op = instruction.op;
    if (IsConstruct(op)) constructs_[instruction.label] = &instruction;
    if (op == Op::kTaint) {
      pending_.push_back(instruction.result().id);
    } else if (op == Op::kLoop || op == Op::kRepeat) {
      Pass(instruction.operands, constructs_[instruction.label]->regions[0].parameters);
    } else if (op == Op::kExit && instruction.label != kKernelLabel) {
      Pass(instruction.operands, constructs_[instruction.label]->results);
    } else if (IsAccess(op) && module_.ObjectOf(instruction).space == Space::kPrivate) {
      AddPrivateAccess(instruction);
    } else if (IsArithmetic(op) || FormOf(op) == Form::kSubgroup) {
      for (const Value operand : instruction.operands) {
        for (const Value result : instruction.results) successors_[operand.id].push_back(result.id);
      }
    }
  }

  const Module& module_;
  std::vector<std::vector<uint32_t>> successors_;
  std::vector<const Instruction*> constructs_;  // By label.
  std::vector<uint32_t> pending_;
};

}  // namespace

Tainted FindTainted(const Module& module) { return TaintGraph(module).Search(); }

}  // namespace davit::ir
