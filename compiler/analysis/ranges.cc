#include "compiler/analysis/ranges.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace davit::ir {

// Walks the whole kernel until the loops' parameters stop growing.
class Ranges::Solver {
 public:
  Solver(Module& module, Ranges& ranges)
      : module_(module),
        ranges_(ranges),
        definitions_(module.value_count()),
        parameters_(module.value_count()),
        constructs_(module.label_count()) {}

  void Run(RangeVisitor visit) {
    constexpr int kMostWalks = 12;
    bool has_loops = false;
    ForEachInstruction(module_.body, [&](const Instruction& instruction) {
      has_loops = has_loops || instruction.op == Op::kLoop;
    });
    grown_ = has_loops;
    for (int walks = 0; grown_ && walks < kMostWalks; ++walks) {
      grown_ = false;
      Walk(module_.body);
    }
    gave_up_ = grown_;
    visit_.emplace(visit);
    Walk(module_.body);
  }

 private:
  struct Parameter {
    std::optional<Range> range;
    uint32_t growths = 0;
  };
  struct Construct {
    const Instruction* instruction = nullptr;
    uint32_t exits = 0;
  };

  Range Of(Value value) const { return ranges_.Of(value); }
  void Set(Value value, Range range) { ranges_.ranges_[value.id] = range; }

  // Holds until the current region ends.
  void Narrow(Value value, Range range) {
    if (module_.IsConstant(value)) return;
    undo_.emplace_back(value, Of(value));
    Set(value, range);
  }

  void AssumeCondition(Value condition, bool outcome, int depth = 0) {
    constexpr int kDeepestCondition = 6;
    Narrow(condition, Range::Exactly(outcome ? 1 : 0));
    const Instruction* definition = definitions_[condition.id];
    if (definition == nullptr || depth > kDeepestCondition) return;
    const Values& operands = definition->operands;
    if (definition->op == (outcome ? Op::kAnd : Op::kOr)) {
      // Twice for the first: in `i < n && i >= 0`, it tells more once the second has.
      for (const size_t i : {0, 1, 0}) AssumeCondition(operands[i], outcome, depth + 1);
    } else if (definition->op == Op::kXor && module_.ConstantOf(operands[1]) == 1) {
      AssumeCondition(operands[0], !outcome, depth + 1);
    } else if (FormOf(definition->op) == Form::kIntegerCompare) {
      Range left = Of(operands[0]);
      Range right = Of(operands[1]);
      Assume(definition->op, module_.TypeOf(operands[0]), outcome, left, right);
      Narrow(operands[0], left);
      Narrow(operands[1], right);
    }
  }

  // After two steps a bound jumps: the upper one first to the largest signed value, which keeps
  // signed comparisons useful.
  void Grow(Value value, Range arriving) {
    Parameter& parameter = parameters_[value.id];
    if (!parameter.range) parameter.range = arriving;
    const Range old = *parameter.range;
    Range joined = Join(old, arriving);
    if (joined == old) return;
    if (++parameter.growths > 2) {
      const Type type = module_.TypeOf(value);
      if (joined.low < old.low) joined.low = 0;
      if (joined.high > old.high) {
        joined.high = joined.high < SignBit(type) ? SignBit(type) - 1 : AllOnes(type);
      }
      if (joined.zeros < old.zeros) joined.zeros = 0;
    }
    parameter.range = joined;
    grown_ = true;
  }

  void WalkJump(const Instruction& jump) {
    Construct& target = constructs_[jump.label];
    for (size_t i = 0; i < jump.operands.size(); ++i) {
      const Range range = Of(jump.operands[i]);
      if (jump.op == Op::kRepeat) {
        Grow(target.instruction->regions[0].parameters[i], range);
      } else {
        const Value result = target.instruction->results[i];
        Set(result, target.exits == 0 ? range : Join(Of(result), range));
      }
    }
    if (jump.op == Op::kExit) ++target.exits;
  }

  void WalkConstruct(Instruction& construct) {
    Construct& state = constructs_[construct.label] = {.instruction = &construct};
    for (const Value result : construct.results) Set(result, Range::Any(module_.TypeOf(result)));
    const Values& parameters = construct.regions[0].parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      Grow(parameters[i], Of(construct.operands[i]));
      const Range any = Range::Any(module_.TypeOf(parameters[i]));
      Set(parameters[i], gave_up_ ? any : parameters_[parameters[i].id].range.value_or(any));
    }
    if (construct.op != Op::kIf) {
      for (Region& region : construct.regions) Walk(region);
      return;
    }
    const Value condition = construct.operands[0];
    Walk(construct.regions[0], condition, true);
    const uint32_t exits_if_true = state.exits;
    Walk(construct.regions[1], condition, false);
    if (exits_if_true == 0 || exits_if_true == state.exits) {
      AssumeCondition(condition, exits_if_true != 0);  // Only one side gets here.
    }
  }

  Range ResultRange(const Instruction& instruction, Type type) const {
    constexpr uint64_t kMostGroups = INT32_MAX;
    const Values& operands = instruction.operands;
    if (IsArithmetic(instruction.op)) {
      std::array<Range, 3> ranges;
      std::ranges::transform(operands, ranges.begin(), [&](Value value) { return Of(value); });
      return Transfer(instruction.op, type, module_.TypeOf(operands[0]), ranges);
    }
    switch (instruction.op) {
      case Op::kLocalId:
        return {.high = module_.workgroup_size[Of(operands[0]).low] - 1};
      case Op::kGroupId:
        return {.high = kMostGroups - 1};
      case Op::kGroupCount:
        return {.low = 1, .high = kMostGroups};
      default:
        return Range::Any(type);
    }
  }

  void Walk(Region& region, Value condition = {}, bool outcome = false) {
    const size_t outer_count = undo_.size();
    if (condition) AssumeCondition(condition, outcome);
    for (Instruction& instruction : region.body) {
      if (IsConstruct(instruction.op)) {
        WalkConstruct(instruction);
        continue;
      }
      if (IsJump(instruction.op)) WalkJump(instruction);
      for (const Value result : instruction.results) {
        definitions_[result.id] = &instruction;
        Set(result, ResultRange(instruction, module_.TypeOf(result)));
      }
      if (visit_) (*visit_)(instruction, ranges_);
    }
    for (; undo_.size() > outer_count; undo_.pop_back())
      Set(undo_.back().first, undo_.back().second);
  }

  Module& module_;
  Ranges& ranges_;
  std::vector<const Instruction*> definitions_;  // By value.
  std::vector<Parameter> parameters_;            // By value.
  std::vector<Construct> constructs_;            // By label.
  std::vector<std::pair<Value, Range>> undo_;
  std::optional<RangeVisitor> visit_;  // In the last walk.
  bool grown_ = false;
  bool gave_up_ = false;
};

Ranges::Ranges(Module& module, RangeVisitor visit)
    : module_(module), ranges_(module.value_count()) {
  Solver(module, *this).Run(visit);
}

Range Ranges::Of(Value value) const {
  const std::optional<uint64_t> constant = module_.ConstantOf(value);
  return constant ? Range::Exactly(*constant) : ranges_[value.id];
}

void ForEachWithRanges(Module& module, RangeVisitor visit) { const Ranges ranges(module, visit); }

}  // namespace davit::ir
