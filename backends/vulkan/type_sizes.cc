#include "backends/vulkan/type_sizes.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/checked.h"

namespace davit::vulkan {
namespace {

using spv::Op;

// Booleans are zero and one.
std::optional<uint64_t> EvaluateUnsigned(Op op, uint64_t left, uint64_t right) {
  // clang-format off
  switch (op) {
    case Op::OpUConvert: return left;
    case Op::OpSNegate: return 0 - left;
    case Op::OpNot: return ~left;
    case Op::OpLogicalNot: return left ^ 1;
    case Op::OpIAdd: return left + right;
    case Op::OpISub: return left - right;
    case Op::OpIMul: return left * right;
    case Op::OpUDiv: return right == 0 ? std::nullopt : std::optional(left / right);
    case Op::OpUMod: return right == 0 ? std::nullopt : std::optional(left % right);
    case Op::OpShiftLeftLogical: return left << (right % 64);
    case Op::OpShiftRightLogical: return left >> (right % 64);
    case Op::OpBitwiseAnd: case Op::OpLogicalAnd: return left & right;
    case Op::OpBitwiseOr: case Op::OpLogicalOr: return left | right;
    case Op::OpBitwiseXor: return left ^ right;
    case Op::OpIEqual: case Op::OpLogicalEqual: return left == right;
    case Op::OpINotEqual: case Op::OpLogicalNotEqual: return left != right;
    case Op::OpULessThan: return left < right;
    case Op::OpULessThanEqual: return left <= right;
    case Op::OpUGreaterThan: return left > right;
    case Op::OpUGreaterThanEqual: return left >= right;
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<uint64_t> EvaluateSigned(Op op, int64_t left, int64_t right) {
  // clang-format off
  switch (op) {
    case Op::OpSConvert: return left;
    case Op::OpShiftRightArithmetic: return left >> (right & 63);
    case Op::OpSLessThan: return left < right;
    case Op::OpSLessThanEqual: return left <= right;
    case Op::OpSGreaterThan: return left > right;
    case Op::OpSGreaterThanEqual: return left >= right;
    default: break;
  }
  if (right == 0 || (left == INT64_MIN && right == -1)) return std::nullopt;
  const int64_t rest = left % right;
  switch (op) {
    case Op::OpSDiv: return left / right;
    case Op::OpSRem: return rest;
    case Op::OpSMod: return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

void TypeSizes::Declare(const Instruction& instruction) {
  NoteExtent(instruction);
  const uint32_t type = instruction[1];
  const auto define = [&](std::optional<uint64_t> value) {
    const uint64_t bits = 8 * BytesOf(type);
    if (!value) return;
    widths_[instruction[2]] = bits;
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
    case spv::Op::OpConstantNull:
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

uint64_t TypeSizes::ExtentOf(uint32_t type) const {
  const auto found = extents_.find(type);
  return found == extents_.end() ? BytesOf(type) : found->second;
}

void TypeSizes::NoteExtent(const Instruction& instruction) {
  const Op op = instruction.op();
  const uint32_t type = instruction[1];
  const auto says = [&](size_t index, spv::Decoration decoration) {
    return instruction[index] == static_cast<uint32_t>(decoration);
  };
  if (op == Op::OpDecorate && says(2, spv::Decoration::ArrayStride)) {
    strides_[type] = instruction[3];
  } else if (op == Op::OpMemberDecorate && says(3, spv::Decoration::Offset)) {
    offsets_[{type, instruction[2]}] = instruction[4];
  } else if (op == Op::OpTypeArray) {
    const uint64_t last =
        SaturatingMultiply(strides_[type], ValueOf(instruction[3]).value_or(1) - 1);
    extents_.emplace(type, SaturatingAdd(last, ExtentOf(instruction[2])));
  } else if (op == Op::OpTypeStruct) {
    uint64_t end = 0;
    uint32_t member = 0;
    for (const uint32_t id : instruction.From(2)) {
      end = std::max(end, SaturatingAdd(offsets_[{type, member++}], ExtentOf(id)));
    }
    extents_.emplace(type, end);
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
  if (!left) return std::nullopt;
  if (op == spv::Op::OpSelect) return ValueOf(operation[*left != 0 ? 5 : 6]);
  // Of a unary operation, `left` again.
  const uint32_t last = operation.words.back();
  const std::optional<uint64_t> right = ValueOf(last);
  if (!right) return std::nullopt;
  if (const std::optional<uint64_t> value = EvaluateUnsigned(op, *left, *right)) return value;
  return EvaluateSigned(op, SignedValueOf(operation[4]), SignedValueOf(last));
}

int64_t TypeSizes::SignedValueOf(uint32_t id) const {
  const uint64_t spare_bits = (64 - widths_.at(id)) % 64;
  return static_cast<int64_t>(values_.at(id) << spare_bits) >> spare_bits;
}

}  // namespace davit::vulkan
