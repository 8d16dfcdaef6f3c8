// A branch on which lanes may part takes a ballot, which gives the mask of each side. After a
// construct, the mask is the first of these that applies:
//
//   - The mask at its entry, if no lane can escape to an outer construct without the others.
//   - The mask at its only exit, as for `if (done) return`.
//   - That of a rendezvous. Lanes that escape go to the construct's end too, with a code for where
//     they are bound. All who entered vote there on who stays, and then the others move on.
//
// A lane that waits at a rendezvous on its way out of the kernel would hold up a workgroup barrier
// that the others reach first. So before a barrier, they cast their vote early. That lets the
// waiting lanes go, and tells who is left for the rendezvous itself.
//
// Only masks that some subgroup operation needs are derived.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/lanes.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

class LaneMasker {
 public:
  explicit LaneMasker(Module& module)
      : module_(module), builder_(module), frames_(module.label_count()) {}

  bool Run() {
    if (!Survey(module_.body, kKernelLabel)) return false;
    const Uniformity uniformity(module_, Among::kSubgroup);
    for (Label label = 0; label < frames_.size(); ++label) {
      frames_[label].splits = uniformity.Splits(label);
      frames_[label].leaks = uniformity.Leaks(label);
    }
    ForEachInstruction(module_.body, [&](const Instruction& each) {
      if (each.op != Op::kIf && each.op != Op::kSwitch) return;
      frames_[each.label].parts_at_entry = !uniformity.IsUniform(each.operands[0]);
    });
    std::vector<Instruction> body = std::exchange(module_.body.body, {});
    AddBody(std::move(body), LanesThatExist(), /*needed_at_end=*/false);
    if (has_variables_) PromoteVariables(module_);
    return true;
  }

 private:
  enum class After : uint8_t { kEntry, kOnlyExit, kRendezvous };

  struct Frame {
    // From the analyses.
    bool has_subgroup_operation = false;
    bool splits = false;
    bool leaks = false;
    bool parts_at_entry = false;
    uint32_t depth = 0;
    uint32_t exits = 0;
    uint32_t own_exits = 0;  // Those that end one of its own regions.
    Values results;          // As they were.

    After after = After::kEntry;
    bool repeats_with_mask = false;
    // Of a rendezvous. Its results gain the code, and then room for those of each outer construct
    // that an exit inside names. A construct's code is its label plus one.
    std::map<Label, size_t> first_result_for;
    Values zeros;  // For all of its results.
    Access voters;
  };

  // Returns whether the region holds a subgroup operation.
  bool Survey(const Region& region, Label owner) {
    bool found = false;
    for (const Instruction& instruction : region.body) {
      found = found || FormOf(instruction.op) == Form::kSubgroup;
      Frame& frame = frames_[instruction.label];
      if (instruction.op == Op::kExit) {
        ++frame.exits;
        frame.own_exits += instruction.label == owner ? 1 : 0;
      }
      if (!IsConstruct(instruction.op)) continue;
      frame.depth = frames_[owner].depth + 1;
      frame.results = instruction.results;
      for (const Region& inner : instruction.regions) {
        frame.has_subgroup_operation |= Survey(inner, instruction.label);
      }
      found = found || frame.has_subgroup_operation;
    }
    return found;
  }

  bool NeedsMask(const Instruction& instruction) const {
    return FormOf(instruction.op) == Form::kSubgroup ||
           (IsConstruct(instruction.op) && frames_[instruction.label].has_subgroup_operation);
  }

  Value LanesThatExist() {
    const auto [width, height, depth] = module_.workgroup_size;
    const uint32_t count = width * height * depth;
    const uint32_t in_last = count % kSubgroupLanes;
    if (in_last == 0) return builder_.Word(UINT32_MAX);
    const Value last = builder_.Word((1U << in_last) - 1);
    if (count == in_last) return last;
    const Value is_whole =
        builder_.Emit(Op::kULt, InvocationIndex(builder_), builder_.Word(count - in_last));
    return builder_.Emit(Op::kSelect, is_whole, builder_.Word(UINT32_MAX), last);
  }

  Value Vote(Value condition, Value voters) {
    return AmongLanes(builder_, Op::kBallot, {condition, voters});
  }

  // `mask` may be no value if nothing needs it.
  void AddBody(std::vector<Instruction> body, Value mask, bool needed_at_end) {
    size_t needed_before = body.size();
    while (!needed_at_end && needed_before > 0 && !NeedsMask(body[needed_before - 1])) {
      --needed_before;
    }
    for (size_t position = 0; position < body.size(); ++position) {
      Instruction& instruction = body[position];
      builder_.set_location(instruction.location);
      const Op op = instruction.op;
      if (IsConstruct(op)) {
        mask = AddConstruct(std::move(instruction), mask, position + 1 < needed_before);
      } else if (op == Op::kExit) {
        AddExit(instruction.label, std::move(instruction.operands), mask);
      } else if (FormOf(op) == Form::kSubgroup) {
        AddSubgroupOperation(std::move(instruction), mask);
      } else {
        if (op == Op::kBarrier) VoteEarly();
        if (op == Op::kRepeat && frames_[instruction.label].repeats_with_mask) {
          instruction.operands.push_back(mask);
        }
        builder_.Append(std::move(instruction));
      }
    }
  }

  void AddSubgroupOperation(Instruction instruction, Value mask) {
    if (instruction.op == Op::kBallot && module_.IsConstant(instruction.operands[0])) {
      instruction.op = Op::kSelect;
      instruction.operands = {instruction.operands[0], mask, builder_.Word(0)};
    } else {
      if (IsShuffle(instruction.op) && module_.ConstantOf(mask) != UINT32_MAX) {
        instruction.operands[1] = ActiveSource(instruction, mask);
        instruction.op = Op::kShuffle;
      }
      instruction.operands.push_back(mask);
    }
    builder_.Append(std::move(instruction));
  }

  // The lane that a shuffle names if that is active, and else its own.
  Value ActiveSource(const Instruction& shuffle, Value mask) {
    const Value own = LaneIndex(builder_);
    Value source = builder_.Emit(Op::kAnd, shuffle.operands[1], builder_.Word(kSubgroupLanes - 1));
    if (shuffle.op == Op::kShuffleXor) source = builder_.Emit(Op::kXor, own, source);
    if (shuffle.op == Op::kShuffleUp) source = builder_.Emit(Op::kSub, own, source);
    if (shuffle.op == Op::kShuffleDown) source = builder_.Emit(Op::kAdd, own, source);
    return builder_.Emit(Op::kSelect, HasLane(builder_, mask, source), source, own);
  }

  // Returns the mask after it, if that is needed.
  Value AddConstruct(Instruction construct, Value mask, bool needed_after) {
    Frame& frame = frames_[construct.label];
    if (needed_after && frame.leaks) {
      const bool has_one_exit =
          construct.op != Op::kLoop && frame.exits == 1 && frame.own_exits == 1;
      frame.after = has_one_exit ? After::kOnlyExit : After::kRendezvous;
    }
    if (frame.after == After::kOnlyExit) construct.results.push_back(module_.NewValue(Type::kI32));
    if (frame.after == After::kRendezvous) OpenRendezvous(construct, mask);
    AddRegions(construct, mask);
    const Values results = construct.results;
    builder_.set_location(construct.location);
    builder_.Append(std::move(construct));
    if (frame.after == After::kRendezvous) return CloseRendezvous(frame, results);
    return frame.after == After::kOnlyExit ? results.back() : mask;
  }

  void AddRegions(Instruction& construct, Value mask) {
    Frame& frame = frames_[construct.label];
    if (construct.op == Op::kLoop && frame.splits && frame.has_subgroup_operation) {
      frame.repeats_with_mask = true;
      construct.operands.push_back(mask);
      mask = module_.NewValue(Type::kI32);
      construct.regions[0].parameters.push_back(mask);
    }
    Value first_side;  // Of an `if`, once it is known.
    for (Region& region : construct.regions) {
      const bool needed_at_end =
          region.body.back().label == construct.label &&
          (frame.after == After::kOnlyExit ||
           (frame.repeats_with_mask && region.body.back().op == Op::kRepeat));
      const auto needs_mask = [&](const Instruction& each) { return NeedsMask(each); };
      Value inner = mask;
      if (frame.parts_at_entry && (needed_at_end || std::ranges::any_of(region.body, needs_mask))) {
        builder_.set_location(construct.location);
        if (construct.op == Op::kSwitch) {
          inner = Vote(TakesCase(construct, region), mask);
        } else {
          if (!first_side) first_side = Vote(construct.operands[0], mask);
          const bool is_first = &region == construct.regions.data();
          inner = is_first ? first_side : builder_.Emit(Op::kXor, mask, first_side);
        }
      }
      std::vector<Instruction> body = std::exchange(region.body, {});
      builder_.Fill(region, [&] { AddBody(std::move(body), inner, needed_at_end); });
    }
  }

  Value TakesCase(const Instruction& choice, const Region& region) {
    const Value selector = choice.operands[0];
    const bool is_default = &region == &choice.regions.back();
    Value matches = builder_.Bool(false);
    for (const Region& each :
         is_default ? absl::MakeConstSpan(choice.regions) : absl::MakeConstSpan(&region, 1)) {
      for (const uint64_t bits : each.cases) {
        const Value literal = builder_.Constant(module_.TypeOf(selector), bits);
        matches = builder_.Emit(Op::kOr, matches, builder_.Emit(Op::kEq, selector, literal));
      }
    }
    return is_default ? builder_.Not(matches) : matches;
  }

  void OpenRendezvous(Instruction& construct, Value mask) {
    Frame& frame = frames_[construct.label];
    construct.results.push_back(module_.NewValue(Type::kI32));
    for (const Region& region : construct.regions) {
      ForEachInstruction(region, [&](const Instruction& exit) {
        if (exit.op != Op::kExit || frames_[exit.label].depth >= frame.depth) return;
        if (!frame.first_result_for.emplace(exit.label, construct.results.size()).second) return;
        for (const Value like : frames_[exit.label].results) {
          construct.results.push_back(module_.NewValue(module_.TypeOf(like)));
        }
      });
    }
    for (const Value result : construct.results) {
      frame.zeros.push_back(builder_.Constant(module_.TypeOf(result), 0));
    }
    frame.voters = {.object = static_cast<uint32_t>(module_.objects.size()), .extent = 4};
    module_.objects.push_back({.name = "voters", .size = 4});
    has_variables_ = true;
    builder_.Store(builder_.Word(0), frame.voters, mask);
    rendezvous_.push_back(construct.label);
  }

  Value VotersOf(const Frame& frame) {
    return builder_.Load(Type::kI32, builder_.Word(0), frame.voters);
  }

  // Returns the mask of those who stay.
  Value CloseRendezvous(const Frame& frame, const Values& results) {
    rendezvous_.pop_back();
    const Value code = results[frame.results.size()];
    const Value staying = Vote(builder_.Emit(Op::kEq, code, builder_.Word(0)), VotersOf(frame));
    for (const auto& [target, first] : frame.first_result_for) {
      const Label bound_for = target;
      const auto* start = results.begin() + first;
      const Values passed(start, start + frames_[target].results.size());
      Instruction branch =
          builder_.Make(Op::kIf, {builder_.Emit(Op::kEq, code, builder_.Word(target + 1))});
      branch.label = module_.NewLabel();
      branch.regions.resize(2);
      builder_.Fill(branch.regions[0], [&] { AddExit(bound_for, passed, /*mask=*/{}); });
      builder_.Fill(branch.regions[1], [&] { builder_.Exit(branch.label); });
      builder_.Append(std::move(branch));
    }
    return staying;
  }

  // Inner ones first, as that is the order in which a lane on its way out waits at them.
  void VoteEarly() {
    for (size_t level = rendezvous_.size(); level-- > 0;) {
      const Frame& frame = frames_[rendezvous_[level]];
      builder_.Store(builder_.Word(0), frame.voters, Vote(builder_.Bool(true), VotersOf(frame)));
    }
  }

  void AddExit(Label target, Values values, Value mask) {
    if (rendezvous_.empty() || frames_[rendezvous_.back()].depth < frames_[target].depth) {
      if (frames_[target].after == After::kOnlyExit) values.push_back(mask);
      return builder_.Exit(target, values);
    }
    const Label next = rendezvous_.back();
    const Frame& frame = frames_[next];
    Values all = frame.zeros;
    std::ranges::copy(values,
                      all.begin() + (target == next ? 0 : frame.first_result_for.at(target)));
    if (target != next) all[frame.results.size()] = builder_.Word(target + 1);
    builder_.Exit(next, all);
  }

  Module& module_;
  Builder builder_;
  std::vector<Frame> frames_;      // By label.
  std::vector<Label> rendezvous_;  // Those that enclose the current place, outermost first.
  bool has_variables_ = false;
};

}  // namespace

bool DeriveLaneMasks(Module& module) { return LaneMasker(module).Run(); }

}  // namespace davit::ir
