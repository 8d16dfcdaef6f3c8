#include "compiler/spirv/data_type.h"

#include <algorithm>
#include <array>

#include "base/checked.h"
#include "compiler/program_limits.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

uint32_t PublicScalarType(ir::Type type, bool is_signed) {
  constexpr std::array<std::array<uint32_t, 2>, ir::kTypeCount> kTypes = {{
      {DAVIT_TYPE_BOOL, DAVIT_TYPE_BOOL},
      {DAVIT_TYPE_UINT8, DAVIT_TYPE_INT8},
      {DAVIT_TYPE_UINT16, DAVIT_TYPE_INT16},
      {DAVIT_TYPE_UINT32, DAVIT_TYPE_INT32},
      {DAVIT_TYPE_UINT64, DAVIT_TYPE_INT64},
      {DAVIT_TYPE_FLOAT16, DAVIT_TYPE_FLOAT16},
      {DAVIT_TYPE_FLOAT32, DAVIT_TYPE_FLOAT32},
      {DAVIT_TYPE_FLOAT64, DAVIT_TYPE_FLOAT64},
  }};
  return kTypes[static_cast<size_t>(type)][is_signed ? 1 : 0];
}

void CompleteSequence(DataType& type) {
  const DataType& element = *type.element;
  type.scalar = element.scalar;
  type.is_signed = element.is_signed;
  type.scalars = SaturatingMultiply(type.length, element.scalars);
  type.depth = element.depth + 1;
  type.holds_pointer = element.holds_pointer;
  type.holds_coherent = element.holds_coherent;
  type.common_scalar_type = element.common_scalar_type;
  type.packed_bytes = SaturatingMultiply(type.length, element.packed_bytes);
  type.packed_alignment = element.packed_alignment;
  type.narrowest_bytes = element.narrowest_bytes;
  if (type.is(DataType::Kind::kVector) && (type.length == 2 || type.length == 4)) {
    type.packed_alignment = std::min<uint64_t>(type.packed_bytes, 16);  // For vector accesses.
  }
}

void CompleteStruct(DataType& type) {
  type.length = type.members.size();
  for (DataType::Member& member : type.members) {
    const DataType& part = *member.type;
    member.first_scalar = type.scalars;
    member.packed_offset = RoundUp(type.packed_bytes, part.packed_alignment);
    type.scalars = SaturatingAdd(type.scalars, part.scalars);
    type.depth = std::max(type.depth, part.depth + 1);
    type.holds_pointer = type.holds_pointer || part.holds_pointer;
    type.holds_coherent = type.holds_coherent || member.coherent || part.holds_coherent;
    type.common_scalar_type = CommonScalarType(type.common_scalar_type, part.common_scalar_type);
    type.packed_bytes = SaturatingAdd(member.packed_offset, part.packed_bytes);
    type.packed_alignment = std::max(type.packed_alignment, part.packed_alignment);
    type.narrowest_bytes = std::min(type.narrowest_bytes, part.narrowest_bytes);
  }
  type.packed_bytes = RoundUp(type.packed_bytes, type.packed_alignment);
  const View view = {.type = &type, .decorated = true};
  for (uint64_t index = 0; index < type.length; ++index) {
    const uint64_t end = SaturatingAdd(view.MemberOffset(index), view.Member(index).Extent());
    type.decorated_bytes = std::max(type.decorated_bytes, end);
  }
}

void CompletePointer(DataType& type) {
  type.holds_pointer = true;
  type.scalar = ir::Type::kI64;
  type.common_scalar_type = DAVIT_TYPE_UINT64;
  type.scalars = type.is_address() ? 1 : 2;
  type.packed_alignment = sizeof(uint64_t);
  type.packed_bytes = type.scalars * sizeof(uint64_t);
}

// Its scalars have no types in the program.
void ForEachScalarOfPointer(const View& pointer, uint64_t offset,
                            absl::FunctionRef<void(const View&, uint64_t)> visit) {
  for (const ir::Type scalar : {ir::Type::kI32, ir::Type::kI64}) {
    if (scalar == ir::Type::kI32 && pointer.type->is_address()) continue;
    DataType part = {.kind = DataType::Kind::kScalar, .scalar = scalar};
    CompleteType(part);
    visit({.type = &part, .coherent = pointer.coherent}, offset);
    offset += sizeof(uint64_t);
  }
}

}  // namespace

void CompleteType(DataType& type) {
  if (type.is(DataType::Kind::kScalar)) {
    type.scalars = 1;
    type.common_scalar_type = PublicScalarType(type.scalar, type.is_signed);
    type.packed_bytes = type.packed_alignment = ir::BytesOf(type.scalar);
    type.narrowest_bytes = ir::BytesOf(type.scalar);
  } else if (type.is(DataType::Kind::kStruct)) {
    CompleteStruct(type);
  } else if (type.is(DataType::Kind::kPointer)) {
    CompletePointer(type);
  } else if (!type.is(DataType::Kind::kOpaque)) {
    CompleteSequence(type);
  }
  if (type.depth > compiler::kMaxNesting) {
    RefuseOverLimit("the nesting of types", compiler::kMaxNesting);
  }
}

std::optional<uint32_t> CommonScalarType(std::optional<uint32_t> left,
                                         std::optional<uint32_t> right) {
  if (left && right && left != right) return DAVIT_TYPE_MIXED;
  return left ? left : right;
}

View View::Element() const {
  if (type->element == nullptr) RefuseInvalid("a scalar is indexed");
  View element = *this;
  element.type = type->element;
  return element;
}

uint64_t View::ElementStride() const {
  const uint64_t packed = Element().type->packed_bytes;
  if (!decorated) return packed;
  if (type->is(DataType::Kind::kVector)) return row_major ? matrix_stride : packed;
  if (type->is(DataType::Kind::kMatrix))
    return row_major ? ir::BytesOf(type->scalar) : matrix_stride;
  return type->array_stride;
}

View View::Member(uint64_t index) const {
  if (index >= type->members.size()) RefuseInvalid("a struct's member number is out of range");
  const DataType::Member& member = type->members[index];
  return {.type = member.type,
          .decorated = decorated,
          .coherent = coherent || member.coherent,
          .row_major = member.row_major,
          .matrix_stride = member.matrix_stride};
}

uint64_t View::MemberOffset(uint64_t index) const {
  const DataType::Member& member = type->members.at(index);
  return decorated ? member.offset : member.packed_offset;
}

uint64_t View::WidestScalarBytes() const {
  uint64_t widest = 1;
  ForEachScalar(0, [&](const View& scalar, uint64_t /*offset*/) {
    widest = std::max(widest, scalar.type->packed_bytes);
  });
  return widest;
}

uint64_t View::Extent() const {
  if (!decorated || type->is(DataType::Kind::kScalar) || type->is(DataType::Kind::kPointer))
    return type->packed_bytes;
  if (type->is(DataType::Kind::kStruct)) return type->decorated_bytes;
  if (type->scalars == 0) return 0;
  return SaturatingAdd(SaturatingMultiply(type->length - 1, ElementStride()), Element().Extent());
}

void View::ForEachScalar(uint64_t offset,
                         absl::FunctionRef<void(const View&, uint64_t)> visit) const {
  if (type->scalars == 0) return;
  if (type->is(DataType::Kind::kScalar)) return visit(*this, offset);
  if (type->is(DataType::Kind::kPointer)) return ForEachScalarOfPointer(*this, offset, visit);
  for (uint64_t index = 0; index < type->length; ++index) {
    if (type->is(DataType::Kind::kStruct)) {
      Member(index).ForEachScalar(offset + MemberOffset(index), visit);
    } else {
      Element().ForEachScalar(offset + index * ElementStride(), visit);
    }
  }
}

}  // namespace davit::spirv
