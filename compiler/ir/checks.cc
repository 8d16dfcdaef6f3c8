#include "compiler/ir/checks.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/checked.h"

namespace davit::ir {
namespace {

Value AppendUnlessSettled(Builder& builder, Op op, const Values& operands,
                          std::optional<Type> type) {
  if (const auto settled = SettledResult(builder.module(), op, operands)) return *settled;
  Instruction instruction = builder.Make(op, operands);
  const Value result = type ? builder.module().NewValue(*type) : Value{};
  if (result) instruction.results = {result};
  builder.Append(std::move(instruction));
  return result;
}

Value AppendCheck(Builder& builder, uint32_t site, Value condition, Values operands,
                  std::optional<Type> type) {
  operands.insert(operands.begin(), {builder.Word(site), condition});
  return AppendUnlessSettled(builder, Op::kCheck, operands, type);
}

}  // namespace

void Check(Builder& builder, uint32_t site, Value condition, const Values& operands) {
  AppendCheck(builder, site, condition, operands, std::nullopt);
}

Value CheckForOrigin(Builder& builder, uint32_t site, Value condition, const Values& operands) {
  return AppendCheck(builder, site, condition, operands, Type::kI32);
}

Value Taint(Builder& builder, Value value, Value origin) {
  return AppendUnlessSettled(builder, Op::kTaint, {value, origin}, builder.TypeOf(value));
}

Value OriginOf(Builder& builder, Value value, Op op) {
  return AppendUnlessSettled(builder, op, {value}, Type::kI32);
}

std::optional<Value> SettledResult(Module& module, Op op, const Values& operands) {
  if (op != Op::kCheck && FormOf(op) != Form::kOrigin) return std::nullopt;
  const bool settled = op == Op::kCheck || op == Op::kTaint ? module.ConstantOf(operands[1]) == 0
                                                            : module.IsConstant(operands[0]);
  if (!settled) return std::nullopt;
  return op == Op::kTaint ? operands[0] : module.Constant(Type::kI32, 0);
}

void RemoveChecks(Module& module) {
  const Value defined = module.Constant(Type::kI32, 0);
  ForEachRegion(module.body, [&](Region& region) {
    EraseInOrder(region, [&](size_t, Instruction& instruction) {
      if (instruction.op == Op::kTaint) instruction.operands[1] = defined;
      if (instruction.op != Op::kCheck) return false;
      instruction.op = Op::kOr;
      instruction.operands = {defined, defined};
      return instruction.results.empty();
    });
  });
}

Access ScaledAccess(Access access, uint32_t object, uint32_t scale) {
  const auto scaled = [&](uint64_t bytes) {
    return std::min(SaturatingMultiply(bytes, scale), kBeyondAnyObject * kOriginBytes * 2);
  };
  access.object = object;
  access.stride = scaled(access.stride);
  access.offset = scaled(access.offset);
  access.extent = std::max(scaled(access.extent), access.offset + kOriginBytes);
  return access;
}

}  // namespace davit::ir
