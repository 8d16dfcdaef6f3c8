#include "backends/null/executor/chains.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "backends/null/executor/assembler.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/link.h"
#include "compiler/ir/ir.h"

namespace davit::null {
namespace {

bool IsLinkOperation(ir::Op op) {
#define DAVIT_LISTED_OP(name) ir::Op::name,
  constexpr std::array kListed = {DAVIT_LINK_OPS(DAVIT_LISTED_OP, DAVIT_LISTED_OP)};
#undef DAVIT_LISTED_OP
  return std::ranges::count(kListed, op) != 0;
}

Packing PackingOf(ir::Type type, bool has_sign = false) {
  if (type == ir::Type::kI8) return has_sign ? Packing::kSignedBytes : Packing::kBytes;
  if (type == ir::Type::kI16) return has_sign ? Packing::kSignedShorts : Packing::kShorts;
  if (type == ir::Type::kF16) return Packing::kHalves;
  return ir::BitsOf(type) == 32 ? Packing::kWords : Packing::kNone;
}

// The comparison that is true where this one is false, perhaps with its operands the other way.
std::optional<ir::Op> OppositeInLinks(ir::Op op) {
  if (op == ir::Op::kNe) return ir::Op::kEq;
  if (op == ir::Op::kFNe) return ir::Op::kFEq;
  if (op == ir::Op::kULe) return ir::Op::kULt;
  if (op == ir::Op::kSLe) return ir::Op::kSLt;
  return std::nullopt;
}

}  // namespace

bool ChainLowering::IsScalar(ir::Value value) const {
  return value && emitter_.ShapeOf(value) == Shape::kUniform;
}

// Of any instruction with one operand.
std::optional<ChainLowering::Plan> ChainLowering::PlanConversion(
    const ir::Instruction& instruction) const {
  using ir::Op;
  const Op op = instruction.op;
  const ir::Module& module = emitter_.module();
  Plan plan = {.first = PackingOf(module.TypeOf(instruction.operands[0]),
                                  op == Op::kSignExtend || op == Op::kSToF),
               .packing = PackingOf(module.TypeOf(instruction.result())),
               .operands = {instruction.operands[0]},
               .result = instruction.result()};
  const bool only_repacks =
      op == Op::kZeroExtend || op == Op::kSignExtend || op == Op::kNarrow || op == Op::kFToF;
  const bool saturates = op == Op::kFToU || op == Op::kFToS;
  if (plan.first == Packing::kNone || plan.packing == Packing::kNone ||
      (saturates && plan.packing != Packing::kWords) || !(only_repacks || IsLinkOperation(op))) {
    return std::nullopt;
  }
  // A float holds a narrow integer exactly, and the signed conversion is one instruction.
  if (!only_repacks)
    plan.form.op = op == Op::kUToF && plan.first != Packing::kWords ? Op::kSToF : op;
  return plan;
}

std::optional<ChainLowering::Plan> ChainLowering::PlanCombination(
    const ir::Instruction& instruction) const {
  Plan plan = {
      .form = {.op = instruction.op}, .first = Packing::kWords, .result = instruction.result()};
  std::ranges::copy(instruction.operands, plan.operands.begin());
  if (instruction.op == ir::Op::kSelect) std::ranges::rotate(plan.operands, &plan.operands[1]);
  if (const std::optional<ir::Op> opposite = OppositeInLinks(instruction.op)) {
    plan.form.op = *opposite;
    plan.form.inverted = true;
    std::swap(plan.operands[0], plan.operands[1]);
  }
  if (!IsLinkOperation(plan.form.op) ||
      ir::BitsOf(emitter_.module().TypeOf(plan.operands[0])) != 32) {
    return std::nullopt;
  }
  if (!IsComparison(plan.form.op)) plan.packing = Packing::kWords;
  return plan;
}

void ChainLowering::ChooseFirst(Plan& plan) const {
  const auto merit = [&](ir::Value value) { return value == at_hand_ ? 2 : !IsScalar(value); };
  auto& [first, second, third] = plan.operands;
  const ir::Op op = plan.form.op;
  const bool commutes = ir::InfoOf(op).commutes;
  if (second && (commutes || CanReverse(op)) && merit(second) > merit(first)) {
    std::swap(first, second);
    plan.form.reversed = !commutes;
  }
  if (op == ir::Op::kFma && merit(third) > merit(first)) {
    std::swap(first, third);
    plan.form.reversed = true;
  }
}

bool ChainLowering::FuseSelect(const ir::Instruction& select) {
  if (select.op != ir::Op::kSelect || plans_.empty()) return false;
  Plan& last = plans_.back();
  if (last.form.op != ir::Op::kFLt || last.result != select.operands[0] ||
      schedule_.UsesOf(last.result) != 1) {
    return false;
  }
  const std::pair picks(schedule_.SourceOf(select.operands[1]),
                        schedule_.SourceOf(select.operands[2]));
  const bool picks_first = picks == std::pair(at_hand_, last.operands[1]);
  if (!picks_first && picks != std::pair(last.operands[1], at_hand_)) return false;
  last.form.op = picks_first != last.form.reversed ? ir::Op::kFMin : ir::Op::kFMax;
  last.form.reversed = !picks_first;
  last.form.selects = true;
  last.packing = Packing::kWords;
  last.result = select.result();
  if (maker_) ++plans_[*maker_].uses_at_hand;
  at_hand_ = last.result;
  maker_ = plans_.size() - 1;
  return true;
}

bool ChainLowering::Offer(const ir::Instruction& instruction) {
  if (emitter_.wide() == nullptr || !ir::IsArithmetic(instruction.op) ||
      IsScalar(instruction.result())) {
    return false;
  }
  if (FuseSelect(instruction)) return true;
  std::optional<Plan> plan =
      instruction.operands.size() == 1 ? PlanConversion(instruction) : PlanCombination(instruction);
  if (!plan) return false;
  if (plans_.size() == kMostChainedOperations) Finish();
  for (ir::Value& operand : plan->operands) operand = schedule_.SourceOf(operand);
  ChooseFirst(*plan);
  const auto [first, second, third] = plan->operands;
  plan->form.second_is_scalar = IsScalar(second);
  plan->form.third_is_scalar = IsScalar(third);
  if (first == at_hand_) {
    plan->first = Packing::kNone;
    if (maker_) ++plans_[*maker_].uses_at_hand;
  } else {
    if (IsScalar(first)) plan->first = Packing::kScalar;
    at_hand_ = first;
    maker_.reset();
  }
  if (!IsComparison(plan->form.op)) {
    at_hand_ = plan->packing == Packing::kWords ? plan->result : ir::Value();
    maker_ = plans_.size();
  }
  plans_.push_back(*plan);
  return true;
}

void ChainLowering::Emit(const Plan& plan) {
  using Register = Assembler::Register;
  const WideSteps& wide = *emitter_.wide();
  const auto use = [&](ir::Value value) { return value ? emitter_.Use(value) : Register::kNone; };
  const auto add = [&](LinkHandler link, std::array<Register, 3> operands, bool has_result) {
    emitter_.assembler().Add({.result = has_result ? emitter_.Define(plan.result) : Register::kNone,
                              .operands = operands,
                              .is_scalar = true,
                              .link = link});
  };
  const auto [first, second, third] = plan.operands;
  const bool compares = IsComparison(plan.form.op);
  if (plan.first != Packing::kNone) add(wide.reading_link(plan.first), {use(first)}, false);
  if (plan.form.op != ir::Op::kBitcast) {
    add(wide.computing_link(plan.form), {use(second), use(third)}, compares);
  }
  if (!compares && plan.uses_at_hand < schedule_.UsesOf(plan.result)) {
    add(wide.writing_link(plan.packing), {}, true);
  }
}

void ChainLowering::Finish() {
  if (plans_.empty()) return;
  emitter_.assembler().Add({.run = emitter_.wide()->chain});
  for (const Plan& plan : plans_) Emit(plan);
  emitter_.assembler().Add({.link = emitter_.wide()->end_link()});
  plans_.clear();
  at_hand_ = {};
  maker_.reset();
}

}  // namespace davit::null
