#include "compiler/passes/early_loads.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/analysis/pressure.h"

namespace davit::ir {
namespace {

// These two keep the time linear in the kernel's size.
constexpr size_t kDeepestEarlyLoad = 4;
constexpr int kMostEarlyInstructions = 48;  // For each load.
constexpr uint32_t kHighestLoadLevel = 2;

// Appends `loads`, and returns all their results in a row.
Values AppendLoads(absl::Span<const EarlyLoads::Load> loads, Copier& copier) {
  Values results;
  for (const EarlyLoads::Load& load : loads) {
    copier.Copy(*load.instruction);
    for (const Value result : load.instruction->results) results.push_back(copier.Map(result));
  }
  return results;
}

Values ResultsOf(absl::Span<const EarlyLoads::Load> loads) {
  Values results;
  for (const EarlyLoads::Load& load : loads) {
    const Values& own = load.instruction->results;
    results.insert(results.end(), own.begin(), own.end());
  }
  return results;
}

void AppendLoadsIf(Value condition, absl::Span<const EarlyLoads::Load> loads, Copier& copier) {
  Builder& builder = copier.builder();
  const Values results = ResultsOf(loads);
  Values zeros;
  for (const Value result : results) zeros.push_back(builder.Constant(builder.TypeOf(result), 0));
  Instruction branch = builder.Make(Op::kIf, {condition});
  branch.label = builder.module().NewLabel();
  branch.regions.resize(2);
  builder.Fill(branch.regions[0], [&] { builder.Exit(branch.label, AppendLoads(loads, copier)); });
  builder.Fill(branch.regions[1], [&] { builder.Exit(branch.label, zeros); });
  branch.results = copier.Renew(results);
  builder.Append(std::move(branch));
}

// An early load that does not take place gives zero. So it can stand for the result of an `if` that
// gives either it or zero, where a select would have to wait for it.
void AddLoadsOrZeros(const Module& module, const Instruction& branch,
                     absl::flat_hash_map<Value, Value>& replacements) {
  for (const Region& region : branch.regions) {
    const auto is_construct = [](const Instruction& each) { return IsConstruct(each.op); };
    if (region.body.back().label != branch.label ||
        std::ranges::any_of(region.body, is_construct)) {
      return;
    }
  }
  for (const size_t side : {0, 1}) {
    absl::flat_hash_set<Value> own;
    for (const Instruction& each : branch.regions[side].body) {
      own.insert(each.results.begin(), each.results.end());
    }
    for (size_t i = 0; i < branch.results.size(); ++i) {
      const auto found = replacements.find(branch.regions[side].body.back().operands[i]);
      if (found == replacements.end() || !own.contains(found->first) ||
          module.ConstantOf(branch.regions[1 - side].body.back().operands[i]) != 0) {
        continue;
      }
      const Value early = found->second;
      replacements[branch.results[i]] = early;
    }
  }
}

}  // namespace

bool CanRunAnywhere(const Module& module, const Instruction& instruction) {
  return IsPure(instruction.op) || (instruction.op == Op::kLoad && instruction.access.stride == 0 &&
                                    module.ObjectOf(instruction).space == Space::kParameters);
}

// Finds what a group must compute to have some values at its anchor.
class EarlyLoads::Search {
 public:
  Search(const EarlyLoads& owner, const Group& group) : owner_(owner), group_(group) {}

  bool failed() const { return failed_; }
  const absl::flat_hash_map<Value, Traits>& added() const { return added_; }

  Traits Reach(Value value) {
    const auto found = owner_.definitions_.find(value);
    if (failed_ || found == owner_.definitions_.end()) return {};
    const auto [instruction, position] = found->second;
    if (instruction == nullptr) {
      failed_ = owner_.unforeseeable_.contains(value);
      return {.varies = true};
    }
    if (position < group_.anchor) return {};
    for (const auto* known : {&group_.computed, &added()}) {
      if (const auto entry = known->find(value); entry != known->end()) return entry->second;
    }
    failed_ = --room_ < 0 || !CanRunAnywhere(owner_.module_, *instruction);
    Traits traits;
    for (const Value operand : instruction->operands) Include(traits, Reach(operand));
    return added_[value] = traits;
  }

  Traits Reach(const Load& load) {
    Traits traits = Reach(load.instruction->operands[0]);
    for (uint32_t path = load.path; path != kAlways && !failed_;) {
      const Step& step = owner_.steps_[path];
      if (step.position < group_.anchor) break;
      traits.level = std::max(traits.level, Reach(step.condition).level);
      failed_ = failed_ || --room_ < 0;
      path = step.previous;
    }
    return traits;
  }

 private:
  static void Include(Traits& traits, Traits other) {
    traits = {std::max(traits.level, other.level), traits.varies || other.varies};
  }

  const EarlyLoads& owner_;
  const Group& group_;
  absl::flat_hash_map<Value, Traits> added_;
  int room_ = kMostEarlyInstructions;
  bool failed_ = false;
};

EarlyLoads::EarlyLoads(const Module& module, Region& region, const std::vector<bool>& steady)
    : module_(module), region_(region), steady_(steady) {
  for (const Value parameter : region.parameters) definitions_[parameter] = {};
  Survey(region, kAlways);
  const Instruction& jump = region.body.back();
  if (jump.op == Op::kRepeat) carried_.insert(jump.operands.begin(), jump.operands.end());
}

bool EarlyLoads::IsForNextIteration(const Load& load) const {
  // An `if` that adds a loaded value to a sum also has a result that is carried.
  const Instruction& holder = region_.body[load.position];
  const Values& passed =
      holder.op == Op::kIf ? holder.regions[0].body.back().operands : load.instruction->results;
  const size_t place = std::ranges::find(passed, load.instruction->result()) - passed.begin();
  return place < std::min(passed.size(), holder.results.size()) &&
         carried_.contains(holder.results[place]);
}

// The Survey functions return the depth of the outermost construct that a jump goes to: 1 for one
// of the region's own, and zero for any further out.
size_t EarlyLoads::Survey(Region& region, uint32_t path) {
  size_t outermost = SIZE_MAX;
  for (Instruction& instruction : region.body) {
    if (IsJump(instruction.op)) {
      outermost = std::min(outermost, SurveyJump(instruction));
    } else if (IsConstruct(instruction.op)) {
      outermost = std::min(outermost, SurveyConstruct(instruction, path));
    } else {
      SurveyOperation(instruction, path);
    }
    for (const Value result : instruction.results) definitions_[result] = {&instruction, position_};
    if (!enclosing_.empty()) continue;
    ++position_;
    if (path == kUnknownPath) {
      floor_ = position_;
      path = kAlways;
    }
  }
  return outermost;
}

size_t EarlyLoads::SurveyJump(const Instruction& jump) {
  const auto target = std::ranges::find(enclosing_, jump.label, &Enclosing::label);
  if (target == enclosing_.end()) return 0;
  ++target->exits;
  return static_cast<size_t>(target - enclosing_.begin()) + 1;
}

// Sets `path` to that of what follows the construct.
size_t EarlyLoads::SurveyConstruct(Instruction& construct, uint32_t& path) {
  if (construct.op == Op::kLoop || enclosing_.size() == kDeepestEarlyLoad) {
    memory_floor_ = position_ + 1;
    path = kUnknownPath;
    for (Enclosing& each : enclosing_) ++each.exits;
    return 0;
  }
  enclosing_.push_back({.label = construct.label});
  size_t outermost = SIZE_MAX;
  uint32_t only_way_on = kUnknownPath;
  for (size_t side = 0; side < construct.regions.size(); ++side) {
    uint32_t inner = construct.op == Op::kBlock ? path : kUnknownPath;
    if (construct.op == Op::kIf) inner = Extend(path, construct.operands[0], side == 0);
    const uint32_t earlier_exits = enclosing_.back().exits;
    const size_t target = Survey(construct.regions[side], inner);
    outermost = std::min(outermost, target);
    if (enclosing_.back().exits == earlier_exits) continue;
    only_way_on = earlier_exits == 0 && target == enclosing_.size() ? inner : kUnknownPath;
  }
  if (outermost < enclosing_.size()) path = only_way_on;
  enclosing_.pop_back();
  return outermost > enclosing_.size() ? SIZE_MAX : outermost;
}

void EarlyLoads::SurveyOperation(Instruction& instruction, uint32_t path) {
  const bool in_device_memory =
      IsAccess(instruction.op) && IsDeviceMemory(module_.ObjectOf(instruction).space);
  const bool is_plain = instruction.access.scope == Scope::kNone;
  if (instruction.op == Op::kLoad && in_device_memory && is_plain) {
    const size_t floor = std::max(floor_, steady_[instruction.access.object] ? 0 : memory_floor_);
    if (path != kUnknownPath && floor <= position_) {
      loads_.push_back({&instruction, position_, floor, path});
    }
  } else if (in_device_memory || !is_plain || FormOf(instruction.op) == Form::kOrder) {
    memory_floor_ = position_ + 1;
  }
}

uint32_t EarlyLoads::Extend(uint32_t path, Value condition, bool outcome) {
  if (path == kUnknownPath) return path;
  steps_.push_back({path, condition, outcome, position_});
  return static_cast<uint32_t>(steps_.size() - 1);
}

bool EarlyLoads::Join(Group& group, Load load) const {
  if (load.floor > group.anchor) return false;
  Search search(*this, group);
  const Traits traits = search.Reach(load);
  if (search.failed() || traits.level > kHighestLoadLevel) return false;
  group.computed.insert(search.added().begin(), search.added().end());
  for (const Value result : load.instruction->results) {
    group.computed[result] = {.level = traits.level + 1, .varies = traits.varies};
  }
  load.level = traits.level;
  group.loads.push_back(load);
  group.words += WordsOf(module_, load.instruction->results);
  return true;
}

// A parameter can be foreseen if arithmetic on such parameters gives its next value.
void EarlyLoads::FindUnforeseeable() {
  constexpr int kMostForeseeingRounds = 4;
  const Values& parameters = region_.parameters;
  const Group nothing;
  for (int round = 0; round < kMostForeseeingRounds; ++round) {
    const size_t count = unforeseeable_.size();
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (unforeseeable_.contains(parameters[i])) continue;
      Search search(*this, nothing);
      search.Reach(region_.body.back().operands[i]);
      if (search.failed()) unforeseeable_.insert(parameters[i]);
    }
    if (unforeseeable_.size() == count) return;
  }
  unforeseeable_.insert(parameters.begin(), parameters.end());
}

EarlyLoads::Group EarlyLoads::LookAhead() {
  Group group;
  if (loads_.empty() || region_.body.back().op != Op::kRepeat) return group;
  FindUnforeseeable();
  for (const Load& load : loads_) {
    const Instruction& instruction = *load.instruction;
    if (memory_floor_ != 0 && !steady_[instruction.access.object]) continue;
    if (Search(*this, group).Reach(load).varies) Join(group, load);
  }
  return group;
}

void EarlyLoads::Advance(Copier& copier) const {
  Copier current(copier.builder());
  for (size_t i = 0; i < region_.parameters.size(); ++i) {
    if (unforeseeable_.contains(region_.parameters[i])) continue;
    copier.Bind({region_.parameters[i]}, {Compute(region_.body.back().operands[i], 0, current)});
  }
}

// Whether the step is a branch of the region's own, whose other side only leaves the region.
bool EarlyLoads::LeavesOtherwise(const Step& step) const {
  const Instruction& branch = region_.body[step.position];
  if (branch.op != Op::kIf || branch.operands[0] != step.condition) return false;
  const auto only_jumps = [](const Region& side) { return side.body.size() == 1; };
  return std::ranges::all_of(branch.regions, only_jumps) &&
         branch.regions[step.outcome ? 1 : 0].body[0].label != branch.label;
}

void EarlyLoads::AdvanceUnlessLast(const Group& group, Copier& copier) const {
  Builder& builder = copier.builder();
  uint32_t tests = group.loads.front().path;
  for (uint32_t path = tests; path != kAlways; path = steps_[path].previous) {
    if (!LeavesOtherwise(steps_[path])) tests = steps_[path].previous;
  }
  Copier next(builder);
  Advance(next);
  absl::flat_hash_map<uint32_t, Value> conditions;
  const Value goes_on = ComputePath(tests, 0, next, conditions);
  for (const Value parameter : region_.parameters) {
    copier.Bind({parameter}, {builder.Emit(Op::kSelect, goes_on, next.Map(parameter), parameter)});
  }
  for (; tests != kAlways; tests = steps_[tests].previous) {
    copier.Bind({steps_[tests].condition}, {builder.Bool(steps_[tests].outcome)});
  }
}

Value EarlyLoads::Compute(Value value, size_t anchor, Copier& copier) const {
  const auto found = definitions_.find(value);
  if (found != definitions_.end() && !copier.Has(value)) {
    const auto [instruction, position] = found->second;
    if (instruction == nullptr || position < anchor) return value;
    for (const Value operand : instruction->operands) Compute(operand, anchor, copier);
    copier.Copy(*instruction);
  }
  return copier.Map(value);
}

Value EarlyLoads::ComputePath(uint32_t path, size_t anchor, Copier& copier,
                              absl::flat_hash_map<uint32_t, Value>& known) const {
  Builder& builder = copier.builder();
  const Step& step = steps_[path];
  if (path == kAlways || step.position < anchor) return builder.Bool(true);
  if (const auto found = known.find(path); found != known.end()) return found->second;
  const Value before = ComputePath(step.previous, anchor, copier, known);
  const Value condition = Compute(step.condition, anchor, copier);
  const Value both =
      builder.Emit(Op::kAnd, before, step.outcome ? condition : builder.Not(condition));
  known.emplace(path, both);
  return both;
}

void EarlyLoads::Issue(const Group& group, Copier& copier) const {
  Builder& builder = copier.builder();
  std::vector<Load> loads;
  for (uint32_t level = 0; level <= kHighestLoadLevel; ++level) {
    std::ranges::copy_if(group.loads, std::back_inserter(loads),
                         [&](const Load& load) { return load.level == level; });
  }
  absl::flat_hash_map<uint32_t, Value> conditions;
  // Those on one path share a branch, where they can still merge into vectors.
  for (absl::Span<const Load> rest = loads; !rest.empty();) {
    const auto differs = [&](const Load& load) {
      return load.path != rest[0].path || load.level != rest[0].level;
    };
    const auto run = rest.first(std::ranges::find_if(rest, differs) - rest.begin());
    rest.remove_prefix(run.size());
    builder.set_location(run[0].instruction->location);
    for (const Load& load : run) Compute(load.instruction->operands[0], group.anchor, copier);
    const Value condition = ComputePath(run[0].path, group.anchor, copier, conditions);
    if (condition == builder.Bool(true)) {
      AppendLoads(run, copier);
    } else {
      AppendLoadsIf(condition, run, copier);
    }
  }
}

Values EarlyLoads::Results(const Group& group) { return ResultsOf(group.loads); }

void EarlyLoads::Replace(absl::Span<const Group> groups, const Values& values,
                         std::map<size_t, Region> code) {
  absl::flat_hash_map<Value, Value> replacements;
  const Value* next = values.data();
  for (const Group& group : groups) {
    for (const Value result : Results(group)) replacements[result] = *next++;
  }
  ForEachInstruction(region_, [&](const Instruction& each) {
    if (each.op == Op::kIf) AddLoadsOrZeros(module_, each, replacements);
  });
  size_t position = 0;
  for (Instruction& instruction : std::exchange(region_.body, {})) {
    if (const auto early = code.find(position++); early != code.end()) {
      std::ranges::move(early->second.body, std::back_inserter(region_.body));
    }
    region_.body.push_back(std::move(instruction));
  }
  ForEachRegion(region_, [&](Region& region) {
    EraseInOrder(region, [&](size_t, Instruction& instruction) {
      for (Value& operand : instruction.operands) {
        if (const auto found = replacements.find(operand); found != replacements.end()) {
          operand = found->second;
        }
      }
      return instruction.op == Op::kLoad && replacements.contains(instruction.result());
    });
  });
}

void EarlyLoads::Hoist(absl::Span<const Group> groups, Builder& builder) {
  if (groups.empty()) return;
  std::map<size_t, Region> code;
  Values values;
  for (const Group& group : groups) {
    Copier copier(builder);
    builder.Fill(code[group.anchor], [&] { Issue(group, copier); });
    for (const Value result : Results(group)) values.push_back(copier.Map(result));
  }
  Replace(groups, values, std::move(code));
}

}  // namespace davit::ir
