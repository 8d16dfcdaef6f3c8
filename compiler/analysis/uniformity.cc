#include "compiler/analysis/uniformity.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// Each fact starts false, and becomes true if a fact that implies it is. So one walk records the
// implications as a graph, and one search from the sources of divergence settles every loop.
class Uniformity::Solver {
 public:
  Solver(const Module& module, Among among, Uniformity& answers)
      : module_(module),
        among_(among),
        answers_(answers),
        enclosing_(module.label_count()),
        last_edge_(size_t{module.value_count()} + 2 * size_t{module.label_count()}, kNoEdge),
        holds_(last_edge_.size()) {}

  void Solve() {
    if (among_ == Among::kSubgroup) {
      ForEachInstruction(module_.body, [&](const Instruction& each) { NoteAlignment(each); });
    }
    AddRegion(module_.body, kKernelLabel);
    Propagate();
    answers_.divergent_.assign(holds_.begin(), holds_.begin() + module_.value_count());
    answers_.constructs_.resize(module_.label_count());
    answers_.constructs_[kKernelLabel] = {.splits = holds_[Splits(kKernelLabel)], .together = true};
    Record(module_.body, /*together=*/true);
  }

 private:
  using Fact = uint32_t;
  static constexpr uint32_t kNoEdge = UINT32_MAX;
  static constexpr uint32_t kNoExit = UINT32_MAX;

  struct Edge {
    Fact consequence;
    uint32_t previous;  // From the same cause.
  };

  struct Enclosing {
    const Instruction* construct = nullptr;  // Null for the body.
    uint32_t depth = 0;
  };

  static Fact Diverges(Value value) { return value.id; }
  Fact Splits(Label label) const { return module_.value_count() + 2 * label; }
  Fact Leaks(Label label) const { return Splits(label) + 1; }

  void Imply(Fact cause, Fact consequence) {
    edges_.push_back({consequence, last_edge_[cause]});
    last_edge_[cause] = static_cast<uint32_t>(edges_.size() - 1);
  }

  void Establish(Fact fact) {
    if (holds_[fact]) return;
    holds_[fact] = true;
    fresh_.push_back(fact);
  }

  void Propagate() {
    while (!fresh_.empty()) {
      const Fact fact = fresh_.back();
      fresh_.pop_back();
      for (uint32_t edge = last_edge_[fact]; edge != kNoEdge; edge = edges_[edge].previous) {
        Establish(edges_[edge].consequence);
      }
    }
  }

  // The Add functions return the depth of the outermost construct that a jump inside goes to.
  uint32_t AddRegion(const Region& region, Label owner) {
    uint32_t outermost = kNoExit;
    // Backwards, so that `outermost` covers what runs from this instruction on.
    for (size_t position = region.body.size(); position-- > 0;) {
      const Instruction& instruction = region.body[position];
      if (IsJump(instruction.op)) {
        outermost = std::min(outermost, AddJump(instruction));
      } else if (IsConstruct(instruction.op)) {
        outermost = std::min(outermost, AddConstruct(instruction, enclosing_[owner].depth + 1));
        Imply(Leaks(instruction.label), Splits(owner));
        // Once some have gone, a later exit past the owner is taken without them.
        if (outermost < enclosing_[owner].depth) Imply(Leaks(instruction.label), Leaks(owner));
      } else {
        AddOperation(instruction);
      }
    }
    return outermost;
  }

  uint32_t AddConstruct(const Instruction& construct, uint32_t depth) {
    const Label label = construct.label;
    enclosing_[label] = {&construct, depth};
    uint32_t outermost = kNoExit;
    for (const Region& region : construct.regions) {
      outermost = std::min(outermost, AddRegion(region, label));
    }
    const bool escapes = outermost < depth;
    for (const Value result : construct.results) Imply(Splits(label), Diverges(result));
    if (construct.op == Op::kLoop) {
      // Those who repeat do so together, so splitting leaves the parameters uniform.
      Pass(construct.operands, construct.regions.front().parameters);
      if (escapes) Imply(Splits(label), Leaks(label));
    } else if (construct.op != Op::kBlock) {
      Imply(Diverges(construct.operands.front()), Splits(label));
      if (escapes) Imply(Diverges(construct.operands.front()), Leaks(label));
    }
    return outermost;
  }

  uint32_t AddJump(const Instruction& jump) {
    const auto [target, depth] = enclosing_[jump.label];
    if (target != nullptr) {
      Pass(jump.operands, jump.op == Op::kExit ? target->results : target->regions[0].parameters);
    }
    return depth;
  }

  void Pass(const Values& from, const Values& to) {
    for (size_t i = 0; i < from.size(); ++i) Imply(Diverges(from[i]), Diverges(to[i]));
  }

  void AddOperation(const Instruction& instruction) {
    if (among_ == Among::kSubgroup && IsSameInSubgroup(instruction)) return;
    if (IgnoresTheLane(instruction)) {
      for (const Value operand : instruction.operands) {
        const auto sum = lane_sums_.find(operand);
        for (const Value term : sum == lane_sums_.end() ? Values{operand} : sum->second) {
          Imply(Diverges(term), Diverges(instruction.result()));
        }
      }
      return;
    }
    const bool source = IsSourceOfDivergence(instruction);
    for (const Value result : instruction.results) {
      if (source) Establish(Diverges(result));
      for (const Value operand : instruction.operands) Imply(Diverges(operand), Diverges(result));
    }
  }

  size_t AxisOf(const Instruction& position) const {
    return module_.ConstantOf(position.operands[0]).value_or(0);
  }

  bool SubgroupsAreWithinRows() const {
    const auto [width, height, depth] = module_.workgroup_size;
    return width % kSubgroupLanes == 0 || (height == 1 && depth == 1);
  }

  // Whether `value + gap` is a multiple of the subgroup's size.
  bool IsAligned(Value value, uint64_t gap = 0) const {
    const std::optional<uint64_t> constant = module_.ConstantOf(value);
    return constant ? (*constant + gap) % kSubgroupLanes == 0
                    : gap == 0 && aligned_.contains(value);
  }

  // Of an i32.
  bool ShiftsPastTheLane(const Instruction& shift) const {
    return 1U << (module_.ConstantOf(shift.operands[1]).value_or(0) % 32) >= kSubgroupLanes;
  }

  void NoteAlignment(const Instruction& each) {
    constexpr size_t kMostTerms = 4;
    if (!IsPure(each.op) || module_.TypeOf(each.result()) != Type::kI32) return;
    if (each.op == Op::kLocalId && AxisOf(each) == 0 && SubgroupsAreWithinRows()) {
      lane_sums_[each.result()] = {};
    } else if ((each.op == Op::kShl && ShiftsPastTheLane(each)) ||
               (each.op == Op::kMul && IsAligned(each.operands[1]))) {
      aligned_.insert(each.result());
    }
    for (size_t side = 0; each.op == Op::kAdd && side < 2; ++side) {
      const auto sum = lane_sums_.find(each.operands[side]);
      const Value term = each.operands[1 - side];
      if (sum == lane_sums_.end() || sum->second.size() == kMostTerms || !IsAligned(term)) continue;
      Values terms = sum->second;
      terms.push_back(term);
      lane_sums_[each.result()] = std::move(terms);
    }
  }

  // Whether it takes one of `lane_sums_`, and gives the same whichever lane that holds.
  bool IgnoresTheLane(const Instruction& each) const {
    if (lane_sums_.empty() || !IsArithmetic(each.op) || each.operands.size() != 2) return false;
    const auto is_against = [&](size_t side, uint64_t gap) {
      return lane_sums_.contains(each.operands[side]) && IsAligned(each.operands[1 - side], gap);
    };
    switch (each.op) {
      case Op::kUShr:
        return lane_sums_.contains(each.operands[0]) && ShiftsPastTheLane(each);
      case Op::kUDiv:
      case Op::kAnd:
        return is_against(0, 0);
      case Op::kULt:
      case Op::kSLt:
        return is_against(0, 0) || is_against(1, 1);
      case Op::kULe:
      case Op::kSLe:
        return is_against(0, 1) || is_against(1, 0);
      default:
        return false;
    }
  }

  // Whatever its operands are.
  bool IsSameInSubgroup(const Instruction& instruction) const {
    const Values& operands = instruction.operands;
    switch (instruction.op) {
      case Op::kBallot:
      case Op::kUnitSeat:
        return true;
      case Op::kReduce:
        return module_.ConstantOf(operands[1]) == kSubgroupLanes;
      case Op::kLocalId:
        return SubgroupsAreWithinRows() && AxisOf(instruction) != 0;
      default:
        return false;
    }
  }

  bool IsSourceOfDivergence(const Instruction& instruction) const {
    if (instruction.op == Op::kLocalId) return module_.workgroup_size[AxisOf(instruction)] > 1;
    if (instruction.op == Op::kLoad) {
      return module_.ObjectOf(instruction).space == Space::kPrivate ||
             instruction.access.scope != Scope::kNone;
    }
    if (instruction.op == Op::kCheck || instruction.op == Op::kUnitSeat) return true;
    // A shuffle of a value that is the same everywhere gives that value.
    if (IsShuffle(instruction.op) && among_ == Among::kSubgroup) return false;
    return FormOf(instruction.op) == Form::kAtomic || FormOf(instruction.op) == Form::kSubgroup;
  }

  void Record(const Region& region, bool together) {
    for (const Instruction& construct : region.body) {
      if (!IsConstruct(construct.op)) continue;
      Facts& facts = answers_.constructs_[construct.label];
      facts.splits = holds_[Splits(construct.label)];
      facts.leaks = holds_[Leaks(construct.label)];
      facts.together = together && !PartsAtEntry(construct);
      for (const Region& inner : construct.regions) Record(inner, facts.together);
      together = together && !facts.leaks;
    }
  }

  bool PartsAtEntry(const Instruction& construct) const {
    if (construct.op == Op::kBlock) return false;
    if (construct.op == Op::kLoop) return holds_[Splits(construct.label)];
    return holds_[Diverges(construct.operands.front())];
  }

  const Module& module_;
  const Among among_;
  Uniformity& answers_;
  absl::flat_hash_set<Value> aligned_;  // Multiples of the subgroup's size.
  // The values that are the local id along x plus some of those, with those.
  absl::flat_hash_map<Value, Values> lane_sums_;
  std::vector<Enclosing> enclosing_;  // By label.
  std::vector<Edge> edges_;
  std::vector<uint32_t> last_edge_;  // By cause.
  std::vector<bool> holds_;
  std::vector<Fact> fresh_;  // Established, with consequences still to draw.
};

Uniformity::Uniformity(const Module& module, Among among) { Solver(module, among, *this).Solve(); }

}  // namespace davit::ir
