#include "compiler/passes/fold.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/checked.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/checks.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// The copy gets new values and labels, in order of definition. So a value was defined before some
// point if its id is below the count at that point.
class Folder {
 public:
  Folder(const Module& source, Module& target, const Unrollings& unrollings)
      : source_(source),
        target_(target),
        unrollings_(unrollings),
        builder_(target),
        values_(source.value_count()),
        arrivals_(source.label_count()) {}

  void CopyRegion(const Region& region) {
    for (const Instruction& instruction : region.body) {
      if (builder_.ended()) return;
      Copy(instruction);
    }
  }

 private:
  // The exits that have been copied, of a construct that is being copied.
  struct Arrivals {
    Label label = kKernelLabel;  // In the copy.
    size_t count = 0;
    Values common;  // By result: what every exit gives, or no value.
  };

  Value Map(Value value) {
    Value& mapped = values_[value.id];
    if (!mapped)
      mapped = target_.Constant(source_.TypeOf(value), source_.ConstantOf(value).value_or(0));
    return mapped;
  }

  Values Map(const Values& values) {
    Values mapped;
    for (const Value value : values) mapped.push_back(Map(value));
    return mapped;
  }

  void Bind(const Values& values, const Values& mapped) {
    for (size_t i = 0; i < values.size(); ++i) values_[values[i].id] = mapped[i];
  }

  Values Renew(const Values& values) {
    Values renewed;
    for (const Value value : values) renewed.push_back(target_.NewValue(source_.TypeOf(value)));
    Bind(values, renewed);
    return renewed;
  }

  void Copy(const Instruction& instruction) {
    builder_.set_location(instruction.location);
    const Op op = instruction.op;
    if (IsArithmetic(op)) return CopyArithmetic(instruction);
    if (op == Op::kExit) return CopyExit(instruction);
    if (op == Op::kLoop) return CopyLoop(instruction);
    if (op == Op::kBlock) return CopyAsBlock(instruction, instruction.regions[0]);
    if (IsConstruct(op)) return CopyBranch(instruction);
    Instruction copy = builder_.Make(op, Map(instruction.operands));
    copy.access = instruction.access;
    copy.combine = instruction.combine;
    if (op == Op::kRepeat) copy.label = arrivals_[instruction.label].label;
    if (IsAccess(op) && FoldAccess(instruction, copy)) return;
    if (const auto settled = SettledResult(target_, op, copy.operands)) {
      return Bind(instruction.results, {*settled});
    }
    copy.results = Renew(instruction.results);
    builder_.Append(std::move(copy));
  }

  void CopyArithmetic(const Instruction& instruction) {
    Expression expression = {.op = instruction.op,
                             .type = source_.TypeOf(instruction.result()),
                             .may_fuse = instruction.may_fuse};
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      expression.operands[i] = Map(instruction.operands[i]);
    }
    values_[instruction.result().id] = builder_.Emit(expression);
  }

  // Moves a constant index into the offset. Returns true if the access is not needed at all.
  bool FoldAccess(const Instruction& instruction, Instruction& copy) {
    Access& access = copy.access;
    if (target_.objects[access.object].space == Space::kAddressed) return false;
    if (const auto index = target_.ConstantOf(copy.operands[0])) {
      const uint64_t bytes = std::min(SaturatingMultiply(*index, access.stride), kBeyondAnyObject);
      access.offset += bytes;
      access.extent += bytes;
      access.stride = 0;
      copy.operands[0] = builder_.Word(0);
    }
    // A workgroup array's size is not relied on: a plan may yet leave it to the launch.
    const Object& object = target_.objects[access.object];
    const bool sized = object.size && object.space != Space::kWorkgroup;
    const bool outside = access.extent > (sized ? *object.size : kBeyondAnyObject);
    if (!outside && (object.space != Space::kTable || access.stride != 0)) return false;
    uint64_t offset = access.offset;
    for (const Value result : instruction.results) {
      const Type type = source_.TypeOf(result);
      uint64_t bits = 0;
      if (!outside) std::memcpy(&bits, &object.data[offset], BytesOf(type));
      values_[result.id] = target_.Constant(type, type == Type::kBool && bits != 0 ? 1 : bits);
      offset += BytesOf(type);
    }
    return true;
  }

  void CopyExit(const Instruction& exit) {
    Arrivals& arrivals = arrivals_[exit.label];
    Values operands = Map(exit.operands);
    if (arrivals.count++ == 0) arrivals.common = operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (arrivals.common[i] != operands[i]) arrivals.common[i] = {};
    }
    builder_.Exit(arrivals.label, operands);
  }

  Instruction Open(const Instruction& construct, Op op, const Values& operands = {}) {
    Instruction copy = builder_.Make(op, operands);
    copy.label = target_.NewLabel();
    copy.unroll = op == Op::kLoop ? construct.unroll : Unroll::kDefault;
    arrivals_[construct.label] = {.label = copy.label};
    return copy;
  }

  // Appends the copy. A result that is the same at every exit, and is a value from before
  // `first_inner_value`, needs no construct.
  void Close(const Instruction& construct, Instruction copy, uint32_t first_inner_value) {
    const Arrivals& arrivals = arrivals_[construct.label];
    copy.results = Renew(construct.results);
    builder_.Append(std::move(copy));
    if (arrivals.count == 0) return builder_.Exit(kKernelLabel);  // Not reached.
    for (size_t i = 0; i < arrivals.common.size(); ++i) {
      const Value common = arrivals.common[i];
      if (common && (common.id < first_inner_value || target_.IsConstant(common))) {
        values_[construct.results[i].id] = common;
      }
    }
  }

  // Whether the construct's only exit ends `region`. If so, takes that away and binds the results.
  bool TakeOnlyExit(const Instruction& construct, Region& region) {
    const Arrivals& arrivals = arrivals_[construct.label];
    const Instruction& last = region.body.back();
    if (arrivals.count != 1 || last.op != Op::kExit || last.label != arrivals.label) return false;
    Bind(construct.results, last.operands);
    region.body.pop_back();
    return true;
  }

  // Copies `region` in line, `copies` times if it repeats. Only the part from the first instruction
  // that can exit the construct early is put in a block.
  void CopyAsBlock(const Instruction& construct, const Region& region, uint64_t copies = 1) {
    Instruction block = Open(construct, Op::kBlock);
    Bind(region.parameters, construct.op == Op::kLoop ? Map(construct.operands) : Values{});
    Region& host = builder_.region();
    size_t start = 0;
    uint32_t first_inner_value = 0;
    for (size_t next = 0; !builder_.ended();) {
      if (arrivals_[construct.label].count == 0) {
        start = host.body.size();
        first_inner_value = target_.value_count();
      }
      const Instruction& instruction = region.body[next++];
      if (instruction.op != Op::kRepeat) {
        Copy(instruction);
      } else if (--copies == 0) {
        builder_.Exit(kKernelLabel);  // Not reached.
      } else {
        Bind(region.parameters, Map(instruction.operands));
        next = 0;
      }
    }
    if (arrivals_[construct.label].count == 0 || TakeOnlyExit(construct, host)) return;
    const auto first = host.body.begin() + static_cast<ptrdiff_t>(start);
    block.regions.emplace_back().body.assign(std::make_move_iterator(first),
                                             std::make_move_iterator(host.body.end()));
    host.body.erase(first, host.body.end());
    Close(construct, std::move(block), first_inner_value);
  }

  static const Region& RegionFor(const Instruction& branch, uint64_t operand) {
    if (branch.op == Op::kIf) return branch.regions[operand != 0 ? 0 : 1];
    for (const Region& region : branch.regions) {
      if (std::ranges::count(region.cases, operand) != 0) return region;
    }
    return branch.regions.back();
  }

  void CopyBranch(const Instruction& branch) {
    const Value operand = Map(branch.operands[0]);
    const std::optional<uint64_t> constant = target_.ConstantOf(operand);
    if (constant || branch.regions.size() == 1) {
      return CopyAsBlock(branch, RegionFor(branch, constant.value_or(0)));
    }
    const uint32_t first_inner_value = target_.value_count();
    Instruction copy = Open(branch, branch.op, {operand});
    for (const Region& region : branch.regions) {
      copy.regions.push_back({.cases = region.cases});
      builder_.Fill(copy.regions.back(), [&] { CopyRegion(region); });
    }
    const Expression condition = builder_.DefinitionOf(operand);
    if (branch.op == Op::kIf && condition.op == Op::kXor &&
        target_.IsConstant(condition.operands[1])) {
      copy.operands = {condition.operands[0]};
      std::swap(copy.regions[0], copy.regions[1]);
    }
    // If one region alone leads past the branch, or none, its code goes after it.
    for (Region& region : copy.regions) {
      const bool dead_end = arrivals_[branch.label].count == 0 && &region == &copy.regions.back();
      if (!dead_end && !TakeOnlyExit(branch, region)) continue;
      std::vector<Instruction> rest = std::exchange(region.body, {});
      builder_.Fill(region, [&] { builder_.Exit(copy.label); });
      builder_.Append(std::move(copy));
      for (Instruction& instruction : rest) builder_.Append(std::move(instruction));
      return;
    }
    Close(branch, std::move(copy), first_inner_value);
  }

  void CopyLoop(const Instruction& loop) {
    const Region& region = loop.regions[0];
    const Instruction& last = region.body.back();
    if (last.op != Op::kRepeat) return CopyAsBlock(loop, region);
    if (const auto unrolling = unrollings_.find(loop.label); unrolling != unrollings_.end()) {
      return CopyAsBlock(loop, region, unrolling->second);
    }
    const uint32_t first_inner_value = target_.value_count();
    Instruction copy = Open(loop, Op::kLoop, Map(loop.operands));
    copy.regions.push_back({.parameters = Renew(region.parameters)});
    for (size_t i = 0; i < region.parameters.size(); ++i) {
      const Value next = last.operands[i];
      if (next == region.parameters[i] || next == loop.operands[i]) {
        values_[region.parameters[i].id] = copy.operands[i];
      }
    }
    builder_.Fill(copy.regions[0], [&] { CopyRegion(region); });
    Close(loop, std::move(copy), first_inner_value);
  }

  const Module& source_;
  Module& target_;
  const Unrollings& unrollings_;
  Builder builder_;
  std::vector<Value> values_;       // By the source's value.
  std::vector<Arrivals> arrivals_;  // By the source's label.
};

}  // namespace

void FoldAndUnroll(Module& module, const Unrollings& unrollings) {
  Module target;
  static_cast<Declarations&>(target) = std::move(static_cast<Declarations&>(module));
  Folder(module, target, unrollings).CopyRegion(module.body);
  module = std::move(target);
}

void Fold(Module& module) { FoldAndUnroll(module, {}); }

}  // namespace davit::ir
