// Each of a row of short branches would become predicates and selects. One long branch stays a
// branch, and its sides keep their values to themselves.

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// Whether it is an `if` that is left only at the ends of its sides, and for what follows it.
bool RunsThrough(const Instruction& branch) {
  const auto runs_through = [&](const Region& side) {
    size_t exits = 0;
    ForEachInstruction(side, [&](const Instruction& each) {
      exits += each.op == Op::kExit && each.label == branch.label ? 1 : 0;
    });
    return exits == 1 && side.body.back().label == branch.label;
  };
  return branch.op == Op::kIf && std::ranges::all_of(branch.regions, runs_through);
}

class BranchJoiner {
 public:
  explicit BranchJoiner(Region& region) : region_(region) {}

  void Run() {
    for (Instruction& each : std::exchange(region_.body, {})) {
      const bool may_join = RunsThrough(each);
      if (open_ && may_join && each.operands == open_->operands) {
        Extend(each);
        continue;
      }
      const auto is_result = [&](Value operand) { return places_.contains(operand); };
      if (!IsPure(each.op) || std::ranges::any_of(each.operands, is_result)) Close();
      if (may_join) {
        open_ = std::move(each);
        NoteResults(*open_);
      } else {
        (open_ ? between_ : region_.body).push_back(std::move(each));
      }
    }
  }

 private:
  void NoteResults(const Instruction& branch) {
    for (const Value result : branch.results) places_.emplace(result, places_.size());
  }

  void AppendBetween() {
    std::ranges::move(between_, std::back_inserter(region_.body));
    between_.clear();
  }

  void Close() {
    if (open_) region_.body.push_back(*std::move(open_));
    open_.reset();
    AppendBetween();
    places_.clear();
  }

  void Extend(Instruction& next) {
    if (!open_) return;
    AppendBetween();
    for (const size_t side : {0, 1}) {
      std::vector<Instruction>& body = open_->regions[side].body;
      Instruction exit = std::move(body.back());
      body.pop_back();
      ForEachInstruction(next.regions[side], [&](Instruction& each) {
        for (Value& operand : each.operands) {
          const auto place = places_.find(operand);
          if (place != places_.end()) operand = exit.operands[place->second];
        }
      });
      std::ranges::move(next.regions[side].body, std::back_inserter(body));
      std::ranges::copy(body.back().operands, std::back_inserter(exit.operands));
      body.back() = std::move(exit);
    }
    std::ranges::copy(next.results, std::back_inserter(open_->results));
    NoteResults(next);
  }

  Region& region_;
  std::optional<Instruction> open_;
  std::vector<Instruction> between_;  // Arithmetic after it, which could as well go before.
  absl::flat_hash_map<Value, size_t> places_;  // Of its results.
};

}  // namespace

void JoinBranches(Module& module) {
  ForEachRegion(module.body, [](Region& region) { BranchJoiner(region).Run(); });
}

}  // namespace davit::ir
