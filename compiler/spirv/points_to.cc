#include "compiler/spirv/points_to.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {
namespace {

// The nodes are values, functions (for what they return) and the contents of variables.
class PointsToSolver {
 public:
  explicit PointsToSolver(Context& context) : context_(context), binary_(context.binary()) {}

  PointsTo Run() {
    for (const Instruction& instruction : binary_.globals()) Note(instruction, 0);
    for (const auto& [id, function] : binary_.functions()) {
      for (const Id label : function.blocks) {
        const Block& block = binary_.BlockAt(label);
        for (const Instruction& instruction : block.body) Note(instruction, id);
        if (block.terminator) Note(*block.terminator, id);
      }
    }
    while (!pending_.empty()) {
      const auto [node, variable] = pending_.back();
      pending_.pop_back();
      Propagate(node, variable);
    }
    PointsTo result;
    for (auto& [id, node] : nodes_) result[id] = std::move(node.variables);
    return result;
  }

 private:
  struct Node {
    std::set<Id> variables;
    absl::flat_hash_set<Id> successors;
    std::vector<Id> loaded;  // The values that are loaded through it.
    std::vector<Id> stored;
  };

  // The validator keeps ids far below this bit.
  static Id ContentsOf(Id variable) { return variable | Id{1} << 31; }

  bool HoldsPointer(Id value) const {
    return context_.Type(binary_.Definition(value).type()).holds_pointer;
  }

  void Reach(Id node, Id variable) {
    context_.Spend(1);
    if (nodes_[node].variables.insert(variable).second) pending_.emplace_back(node, variable);
  }

  void Flow(Id from, Id to) {
    if (from == to || !nodes_[from].successors.insert(to).second) return;
    for (const Id variable : nodes_[from].variables) Reach(to, variable);
  }

  void Propagate(Id id, Id variable) {
    const Node& node = nodes_[id];
    for (const Id value : node.loaded) Flow(ContentsOf(variable), value);
    for (const Id value : node.stored) Flow(value, ContentsOf(variable));
    for (const Id successor : node.successors) Reach(successor, variable);
  }

  void FlowToResult(const Instruction& instruction, absl::Span<const Id> operands) {
    if (!HoldsPointer(instruction.result())) return;
    for (const Id operand : operands) Flow(operand, instruction.result());
  }

  void NoteCall(const Instruction& call) {
    const std::vector<Id>& parameters = binary_.FunctionAt(call[3]).parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (HoldsPointer(parameters[i])) Flow(call[4 + i], parameters[i]);
    }
    FlowToResult(call, {call[3]});
  }

  void Note(const Instruction& instruction, Id function) {
    if (instruction.op() == kOpCompositeConstructReplicate) {
      return FlowToResult(instruction, instruction.From(3));
    }
    switch (instruction.op()) {
      case spv::Op::OpVariable:
        Reach(instruction.result(), instruction.result());
        if (instruction.size() > 4) Flow(instruction[4], ContentsOf(instruction.result()));
        return;
      case spv::Op::OpAccessChain:
      case spv::Op::OpInBoundsAccessChain:
      case spv::Op::OpPtrAccessChain:
      case spv::Op::OpInBoundsPtrAccessChain:
      case spv::Op::OpCopyObject:
      case spv::Op::OpCopyLogical:
      case spv::Op::OpCompositeExtract:
        return FlowToResult(instruction, {instruction[3]});
      case spv::Op::OpCompositeInsert:
        return FlowToResult(instruction, {instruction[3], instruction[4]});
      case spv::Op::OpCompositeConstruct:
      case spv::Op::OpSelect:
      case spv::Op::OpPhi:  // A condition or a label points to nothing.
        return FlowToResult(instruction, instruction.From(3));
      case spv::Op::OpLoad:
        if (HoldsPointer(instruction.result())) {
          nodes_[instruction[3]].loaded.push_back(instruction.result());
        }
        return;
      case spv::Op::OpStore:
        if (HoldsPointer(instruction[2])) nodes_[instruction[1]].stored.push_back(instruction[2]);
        return;
      case spv::Op::OpCopyMemory:
        nodes_[instruction[2]].loaded.push_back(--last_copy_);
        nodes_[instruction[1]].stored.push_back(last_copy_);
        return;
      case spv::Op::OpFunctionCall:
        return NoteCall(instruction);
      case spv::Op::OpReturnValue:
        return Flow(instruction[1], function);
      default:
        return;
    }
  }

  Context& context_;
  const Binary& binary_;
  absl::node_hash_map<Id, Node> nodes_;
  std::vector<std::pair<Id, Id>> pending_;  // (node, variable), still to pass on.
  Id last_copy_ = ContentsOf(0);            // What an OpCopyMemory moves has no id of its own.
};

}  // namespace

PointsTo FindPointsTo(Context& context) { return PointsToSolver(context).Run(); }

}  // namespace davit::spirv
