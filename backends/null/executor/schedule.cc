#include "backends/null/executor/schedule.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/ir/ir.h"

namespace davit::null {

// The varying arithmetic between two effects, as trees of the values that are used once.
class Schedule::Stretch {
 public:
  explicit Stretch(const Schedule& schedule) : schedule_(schedule) {}

  void Add(const ir::Instruction& instruction) {
    Node node = {.instruction = &instruction};
    for (const ir::Value operand : instruction.operands) {
      const auto found = movable_.find(schedule_.SourceOf(operand));
      if (found == movable_.end()) continue;
      nodes_[found->second].is_root = false;
      node.height = std::max(node.height, nodes_[found->second].height + 1);
      node.children.push_back(found->second);
    }
    // The tallest first, since the others' values would have to wait for it.
    std::ranges::sort(node.children, std::greater(),
                      [&](size_t child) { return std::pair(nodes_[child].height, child); });
    if (schedule_.UsesOf(instruction.result()) == 1 && node.height < kTallestTree) {
      movable_[instruction.result()] = nodes_.size();
    }
    nodes_.push_back(node);
  }

  void MoveTo(Order& order) {
    if (nodes_.empty()) return;
    for (const Node& node : nodes_) {
      if (node.is_root) Append(node, order);
    }
    nodes_.clear();
    movable_.clear();
  }

 private:
  static constexpr uint32_t kTallestTree = 64;  // Bounds the recursion.

  struct Node {
    const ir::Instruction* instruction = nullptr;
    absl::InlinedVector<size_t, 3> children = {};
    uint32_t height = 0;
    bool is_root = true;
  };

  void Append(const Node& node, Order& order) const {
    for (const size_t child : node.children) Append(nodes_[child], order);
    order.push_back(node.instruction);
  }

  const Schedule& schedule_;
  std::vector<Node> nodes_;
  absl::flat_hash_map<ir::Value, size_t> movable_;
};

Schedule::Schedule(const ir::Module& module, const ir::Uniformity& uniformity)
    : module_(module), uniformity_(uniformity), facts_(module.value_count()) {
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::kBitcast) {
      facts_[instruction.result().id].source = SourceOf(instruction.operands[0]);
      return;
    }
    for (const ir::Value operand : instruction.operands) ++facts_[SourceOf(operand).id].uses;
    if (!IsSameThroughoutLaunch(instruction)) return;
    prologue_.push_back(&instruction);
    for (const ir::Value result : instruction.results) facts_[result.id].is_in_prologue = true;
  });
}

bool Schedule::IsSameThroughoutLaunch(const ir::Instruction& instruction) const {
  if (instruction.op == ir::Op::kLoad) {
    const ir::Space space = module_.ObjectOf(instruction).space;
    if (space != ir::Space::kParameters && space != ir::Space::kTable) return false;
  } else if (!ir::IsPure(instruction.op) || instruction.op == ir::Op::kGroupId) {
    return false;
  }
  return uniformity_.IsUniform(instruction.result()) &&
         std::ranges::all_of(instruction.operands, [&](ir::Value operand) {
           const ir::Value source = SourceOf(operand);
           return module_.IsConstant(source) || facts_[source.id].is_in_prologue;
         });
}

Schedule::Order Schedule::OrderOf(const ir::Region& region) const {
  Order order;
  order.reserve(region.body.size());
  Stretch stretch(*this);
  for (const ir::Instruction& instruction : region.body) {
    const ir::Op op = instruction.op;
    const bool may_lead = ir::IsPure(op) || op == ir::Op::kLoad;
    if (op == ir::Op::kBitcast || (may_lead && facts_[instruction.result().id].is_in_prologue)) {
      continue;
    }
    // A uniform result needs no varying value, and nor does a position.
    const bool leads =
        may_lead && (uniformity_.IsUniform(instruction.result()) || op == ir::Op::kLocalId);
    if (!leads && ir::IsArithmetic(op)) {
      stretch.Add(instruction);
      continue;
    }
    if (!leads) stretch.MoveTo(order);
    order.push_back(&instruction);
  }
  return order;
}

}  // namespace davit::null
