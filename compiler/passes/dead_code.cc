#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/checks.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// Marks what effects depend on, and sweeps the rest. Instructions are numbered in program order.
class DeadCodeRemover {
 public:
  explicit DeadCodeRemover(Module& module)
      : module_(module),
        definitions_(module.value_count()),
        live_values_(module.value_count()),
        jumps_(module.label_count()),
        kept_(module.label_count()),
        writes_(module.objects.size()) {}

  void Run() {
    Survey(module_.body, kNoNode);
    for (const uint32_t exit : jumps_[kKernelLabel]) MarkNode(exit);
    while (!pending_nodes_.empty() || !pending_values_.empty()) {
      if (pending_nodes_.empty()) {
        FollowValue(Take(pending_values_));
      } else {
        FollowNode(Take(pending_nodes_));
      }
    }
    uint32_t next = 0;
    Sweep(module_.body, next);
  }

 private:
  static constexpr uint32_t kNoNode = UINT32_MAX;

  struct Node {
    const Instruction* instruction = nullptr;
    uint32_t parent = kNoNode;
    bool live = false;
  };
  struct Definition {
    uint32_t node = kNoNode;
    uint32_t position = 0;  // Among the results, or the parameters.
    bool is_parameter = false;
  };
  struct Kept {
    std::vector<bool> results;
    std::vector<bool> parameters;
  };

  template <typename T>
  static T Take(std::vector<T>& stack) {
    const T top = stack.back();
    stack.pop_back();
    return top;
  }

  // A write to a variable matters only once something that is live reads the variable.
  bool WaitsForReader(const Instruction& instruction) const {
    return IsWrite(instruction.op) && !IsDeviceMemory(module_.ObjectOf(instruction).space) &&
           instruction.access.order == Order::kRelaxed;
  }

  void Survey(const Region& region, uint32_t parent) {
    for (uint32_t i = 0; i < region.parameters.size(); ++i) {
      definitions_[region.parameters[i].id] = {.node = parent, .position = i, .is_parameter = true};
    }
    for (const Instruction& instruction : region.body) {
      const auto node = static_cast<uint32_t>(nodes_.size());
      nodes_.push_back({.instruction = &instruction, .parent = parent});
      for (uint32_t i = 0; i < instruction.results.size(); ++i) {
        definitions_[instruction.results[i].id] = {.node = node, .position = i};
      }
      const Op op = instruction.op;
      if (IsJump(op)) {
        jumps_[instruction.label].push_back(node);
      } else if (WaitsForReader(instruction)) {
        writes_[instruction.access.object].push_back(node);
      } else if (IsWrite(op) || op == Op::kLoop || op == Op::kBarrier || op == Op::kPrint ||
                 op == Op::kCheck || instruction.access.scope != Scope::kNone) {
        MarkNode(node);
      }
      for (const Region& inner : instruction.regions) Survey(inner, node);
    }
  }

  void MarkNode(uint32_t node) {
    if (node != kNoNode && !std::exchange(nodes_[node].live, true)) pending_nodes_.push_back(node);
  }

  void MarkValue(Value value) {
    if (live_values_[value.id] || module_.IsConstant(value)) return;
    live_values_[value.id] = true;
    pending_values_.push_back(value);
  }

  void FollowNode(uint32_t node) {
    const Instruction& instruction = *nodes_[node].instruction;
    MarkNode(nodes_[node].parent);
    if (IsConstruct(instruction.op)) {
      for (const uint32_t jump : jumps_[instruction.label]) MarkNode(jump);
    }
    // What jumps and loops pass on is live only if the value that receives it is.
    if (IsJump(instruction.op) || instruction.op == Op::kLoop) return;
    for (const Value operand : instruction.operands) MarkValue(operand);
    if (IsAccess(instruction.op) && instruction.op != Op::kStore) {
      for (const uint32_t write : std::exchange(writes_[instruction.access.object], {})) {
        MarkNode(write);
      }
    }
  }

  void FollowValue(Value value) {
    const Definition& definition = definitions_[value.id];
    const Instruction& instruction = *nodes_[definition.node].instruction;
    MarkNode(definition.node);
    if (!IsConstruct(instruction.op)) return;
    if (definition.is_parameter) MarkValue(instruction.operands[definition.position]);
    for (const uint32_t node : jumps_[instruction.label]) {
      const Instruction& jump = *nodes_[node].instruction;
      if ((jump.op == Op::kRepeat) == definition.is_parameter) {
        MarkValue(jump.operands[definition.position]);
      }
    }
  }

  static void Keep(Values& values, const std::vector<bool>& kept) {
    size_t count = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (kept[i]) values[count++] = values[i];
    }
    values.resize(count);
  }

  std::vector<bool> KeepLive(Values& values) const {
    std::vector<bool> kept;
    for (const Value value : values) kept.push_back(live_values_[value.id]);
    Keep(values, kept);
    return kept;
  }

  void Sweep(Region& region, uint32_t& next) {
    EraseInOrder(region, [&](size_t, Instruction& instruction) {
      const bool live = nodes_[next++].live;
      Kept& kept = kept_[instruction.label];
      if (IsConstruct(instruction.op)) kept.results = KeepLive(instruction.results);
      if (instruction.op == Op::kLoop) {
        kept.parameters = KeepLive(instruction.regions[0].parameters);
        Keep(instruction.operands, kept.parameters);
      }
      if (instruction.op == Op::kExit) Keep(instruction.operands, kept.results);
      if (instruction.op == Op::kRepeat) Keep(instruction.operands, kept.parameters);
      for (Region& inner : instruction.regions) Sweep(inner, next);
      return !live;
    });
  }

  Module& module_;
  std::vector<Node> nodes_;
  std::vector<Definition> definitions_;        // By value.
  std::vector<bool> live_values_;              // By value.
  std::vector<std::vector<uint32_t>> jumps_;   // By label.
  std::vector<Kept> kept_;                     // By label.
  std::vector<std::vector<uint32_t>> writes_;  // By object: those still waiting for a reader.
  std::vector<uint32_t> pending_nodes_;
  std::vector<Value> pending_values_;
};

}  // namespace

void RemoveDeadCode(Module& module) { DeadCodeRemover(module).Run(); }

std::optional<Module> WithoutChecks(const Module& module) {
  bool has_checks = false;
  ForEachInstruction(module.body, [&](const Instruction& instruction) {
    has_checks = has_checks || instruction.op == Op::kCheck;
  });
  if (!has_checks) return std::nullopt;
  Module bare = module;
  RemoveChecks(bare);
  RemoveDeadCode(bare);
  return bare;
}

}  // namespace davit::ir
