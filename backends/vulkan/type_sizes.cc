#include "backends/vulkan/type_sizes.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/checked.h"

namespace davit::vulkan {

void TypeSizes::Declare(const Instruction& instruction) {
  const uint32_t type = instruction[1];
  const auto define = [&](std::optional<uint64_t> value) {
    const uint64_t bits = 8 * BytesOf(type);
    if (!value) return;
    values_[instruction[2]] = bits >= 64 ? *value : *value & ((uint64_t{1} << bits) - 1);
  };
  const auto shape = [&](Shape found) { shapes_[type] = found; };
  switch (instruction.op()) {
    case spv::Op::OpTypeBool:
      return shape({4, 4});
    case spv::Op::OpTypeInt:
    case spv::Op::OpTypeFloat:
      return shape({instruction[2] / 8, std::max(instruction[2] / 8, 1U)});
    case spv::Op::OpTypePointer:
      return shape({8, 8});
    case spv::Op::OpTypeVector: {
      const Shape scalar = ShapeOf(instruction[2]);
      return shape(
          {scalar.bytes * instruction[3], scalar.alignment * std::bit_ceil(instruction[3])});
    }
    case spv::Op::OpTypeMatrix:
      return shape(ArrayOf(instruction[2], instruction[3]));
    case spv::Op::OpTypeArray:
      return shape(ArrayOf(instruction[2], ValueOf(instruction[3]).value_or(1)));
    case spv::Op::OpTypeStruct:
      return shape(StructOf(instruction));
    case spv::Op::OpConstant:
    case spv::Op::OpSpecConstant:
      return define(instruction[3] | (uint64_t{instruction[4]} << 32));
    case spv::Op::OpConstantTrue:
    case spv::Op::OpSpecConstantTrue:
      return define(1);
    case spv::Op::OpConstantFalse:
    case spv::Op::OpSpecConstantFalse:
      return define(0);
    case spv::Op::OpSpecConstantOp:
      return define(Evaluate(instruction));
    case spv::Op::OpConstantComposite:
    case spv::Op::OpSpecConstantComposite:
      composites_[instruction[2]] = instruction;
      return;
    default:
      return;
  }
}

TypeSizes::Shape TypeSizes::ShapeOf(uint32_t type) const {
  const auto found = shapes_.find(type);
  return found == shapes_.end() ? Shape() : found->second;
}

TypeSizes::Shape TypeSizes::ArrayOf(uint32_t element, uint64_t length) const {
  const Shape shape = ShapeOf(element);
  return {SaturatingMultiply(RoundUp(shape.bytes, shape.alignment), length), shape.alignment};
}

TypeSizes::Shape TypeSizes::StructOf(const Instruction& type) const {
  Shape whole;
  for (const uint32_t id : type.From(2)) {
    const Shape member = ShapeOf(id);
    whole.bytes = SaturatingAdd(RoundUp(whole.bytes, member.alignment), member.bytes);
    whole.alignment = std::max(whole.alignment, member.alignment);
  }
  return whole;
}

std::optional<uint64_t> TypeSizes::ValueOf(uint32_t id) const {
  const auto found = values_.find(id);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint64_t> TypeSizes::Evaluate(const Instruction& operation) const {
  const auto op = static_cast<spv::Op>(operation[3]);
  if (op == spv::Op::OpCompositeExtract) {
    const auto composite = composites_.find(operation[4]);
    if (composite == composites_.end() || operation.From(5).size() != 1) return std::nullopt;
    return ValueOf(composite->second[size_t{3} + operation[5]]);
  }
  const std::optional<uint64_t> left = ValueOf(operation[4]);
  if (left && op == spv::Op::OpSelect) return ValueOf(operation[*left != 0 ? 5 : 6]);
  const std::optional<uint64_t> right = ValueOf(operation[5]);
  if (!left || !right) return std::nullopt;
  // Signed and unsigned division agree where neither sign bit is set.
  const auto used_bits = static_cast<uint64_t>(std::bit_width(*left | *right));
  const bool divisible = *right != 0 && used_bits < 8 * BytesOf(operation[1]);
  switch (op) {
    case spv::Op::OpIAdd:
      return *left + *right;
    case spv::Op::OpISub:
      return *left - *right;
    case spv::Op::OpIMul:
      return *left * *right;
    case spv::Op::OpUDiv:
    case spv::Op::OpSDiv:
      return divisible ? std::optional(*left / *right) : std::nullopt;
    case spv::Op::OpShiftLeftLogical:
      return *left << (*right % 64);
    case spv::Op::OpShiftRightLogical:
      return *left >> (*right % 64);
    case spv::Op::OpIEqual:
      return *left == *right ? 1 : 0;
    case spv::Op::OpUGreaterThan:
      return *left > *right ? 1 : 0;
    case spv::Op::OpULessThan:
      return *left < *right ? 1 : 0;
    default:
      return std::nullopt;
  }
}

}  // namespace davit::vulkan
