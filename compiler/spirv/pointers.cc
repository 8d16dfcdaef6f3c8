#include "compiler/spirv/pointers.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"
#include "compiler/spirv/trail.h"

namespace davit::spirv {
namespace {

ir::Value Wide(ir::Builder& builder, uint64_t bits) {
  return builder.Constant(ir::Type::kI64, bits);
}

// Moves the base by `count` times `stride` bytes.
void Advance(ir::Builder& builder, Pointer& pointer, ir::Value count, uint64_t stride,
             bool is_signed) {
  const ir::Value bytes =
      pointer.is_address
          ? builder.Emit(ir::Op::kMul, builder.Resize(ir::Type::kI64, count, is_signed),
                         Wide(builder, stride))
          : BoundedProduct(builder, count, stride, is_signed);
  pointer.base = pointer.base ? builder.Emit(ir::Op::kAdd, pointer.base, bytes) : bytes;
}

// Points to a matrix's packed element within its word, and returns the index of that word.
ir::Value EnterWord(ir::Builder& builder, const DataType& matrix, ir::Value index,
                    Pointer& pointer) {
  const ir::Value run = builder.Constant(builder.TypeOf(index), matrix.tiling.run());
  const ir::Value place =
      builder.Resize(ir::Type::kI32, builder.Emit(ir::Op::kURem, index, run), /*is_signed=*/false);
  pointer.shift = builder.Emit(ir::Op::kMul, place, builder.Word(ir::BitsOf(matrix.scalar)));
  pointer.view.type = matrix.component;
  return builder.Emit(ir::Op::kUDiv, index, run);
}

Pointer Descend(Context& context, Pointer pointer, absl::Span<const Id> indices) {
  if (pointer.trail != nullptr) pointer.trail = TrailOfChain(context, pointer, indices);
  for (const Id id : indices) {
    const View view = pointer.view;
    if (view.type->is(DataType::Kind::kStruct)) {
      const uint64_t member = context.ConstantAt(id);
      pointer.view = view.Member(member);
      pointer.offset = SaturatingAdd(pointer.offset, view.MemberOffset(member));
      continue;
    }
    pointer.view = view.Element();
    ir::Value index = IndexAt(context, id);
    if (view.type->is_packed_matrix())
      index = EnterWord(context.builder(), *view.type, index, pointer);
    const uint64_t stride = view.ElementStride();
    if (pointer.is_address) {
      Advance(context.builder(), pointer, index, stride, context.Get(id).type->is_signed);
    } else if (pointer.is_buffer_array && !pointer.selector) {
      pointer.selector = index;
    } else if (const auto constant = context.module().ConstantOf(index)) {
      pointer.offset = SaturatingAdd(pointer.offset, SaturatingMultiply(*constant, stride));
    } else if (stride != 0) {
      pointer.terms.push_back({.index = index, .stride = stride});
    }
  }
  return pointer;
}

// The bytes from what pointer `id` points to, to its neighbour in an array.
uint64_t PointerStride(Context& context, Id id) {
  const View view = context.PointerAt(id).view;
  if (!view.decorated) return view.type->packed_bytes;
  const uint32_t stride = context.Get(id).type->array_stride;
  return stride != 0 ? stride : view.Extent();
}

Pointer ElementChain(Context& context, const Instruction& chain) {
  ir::Builder& builder = context.builder();
  Pointer pointer = context.PointerAt(chain[3]);
  const ir::Value element = context.Scalar(chain[4]);
  const Id pointee = pointer.view.type->id;
  if (pointer.is_buffer_array && pointer.selector &&
      context.binary().Decoration(pointee, spv::Decoration::Block)) {
    // A block's neighbours are the other buffers of its array.
    pointer.selector = builder.Emit(
        ir::Op::kAdd, builder.Resize(ir::Type::kI64, pointer.selector, /*is_signed=*/false),
        builder.Resize(ir::Type::kI64, element, /*is_signed=*/true));
  } else if (context.module().ConstantOf(element) != 0) {
    Advance(builder, pointer, element, PointerStride(context, chain[3]), /*is_signed=*/true);
  }
  return Descend(context, std::move(pointer), chain.From(5));
}

ir::Value Tag(Context& context, const Pointer& pointer) {
  ir::Builder& builder = context.builder();
  if (pointer.is_tagged) return pointer.selector;
  if (!pointer.is_buffer_array) return builder.Word(TagOf(pointer.objects[0]));
  if (!pointer.selector) RefuseUnsupported("a run-time choice of a whole array of buffers");
  ir::Value tag = builder.Word(0);
  for (size_t i = 0; i < pointer.objects.size(); ++i) {
    const ir::Value position = builder.Constant(builder.TypeOf(pointer.selector), i);
    tag = builder.Emit(ir::Op::kSelect, builder.Emit(ir::Op::kEq, pointer.selector, position),
                       builder.Word(TagOf(pointer.objects[i])), tag);
  }
  return tag;
}

ir::Value AreEqual(Context& context, const Instruction& comparison) {
  ir::Builder& builder = context.builder();
  const ir::Values left = context.Scalars(comparison[3]);
  const ir::Values right = context.Scalars(comparison[4]);
  ir::Value equal = builder.Bool(true);
  for (size_t i = 0; i < left.size(); ++i) {
    equal = builder.Emit(ir::Op::kAnd, equal, builder.Emit(ir::Op::kEq, left[i], right.at(i)));
  }
  return equal;
}

ir::Value Difference(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  const ir::Value left = ByteOffset(builder, context.PointerAt(instruction[3]));
  const ir::Value right = ByteOffset(builder, context.PointerAt(instruction[4]));
  const ir::Value bytes = builder.Emit(ir::Op::kSub, left, right);
  const ir::Value elements =
      builder.Emit(ir::Op::kSDiv, bytes, Wide(builder, PointerStride(context, instruction[3])));
  return builder.Resize(context.Type(instruction.type()).scalar, elements, /*is_signed=*/true);
}

// Between device addresses and numbers. Returns false if neither side is a pointer.
bool TranslatePointerCast(Context& context, const Instruction& cast) {
  const DataType& to = context.Type(cast.type());
  const DataType& from = *context.Get(cast[3]).type;
  if (!to.holds_pointer && !from.holds_pointer) return false;
  if ((to.holds_pointer && !to.is_address()) || (from.holds_pointer && !from.is_address())) {
    RefuseUnsupported(absl::StrCat(NameOf(cast.op()), " of a pointer that is no device address"));
  }
  ir::Builder& builder = context.builder();
  context.Define(cast, cast.op() == spv::Op::OpBitcast
                           ? Reinterpret(builder, context.Scalars(cast[3]), to.scalar)
                           : ir::Values{builder.Resize(to.scalar, context.Scalar(cast[3]),
                                                       /*is_signed=*/false)});
  return true;
}

}  // namespace

ir::Value IndexAt(Context& context, Id id) {
  const ir::Value index = context.Scalar(id);
  if (context.builder().TypeOf(index) >= ir::Type::kI32) return index;
  return context.builder().Resize(ir::Type::kI32, index, context.Get(id).type->is_signed);
}

ir::Value BoundedProduct(ir::Builder& builder, ir::Value index, uint64_t stride, bool is_signed) {
  const uint64_t far = ir::kBeyondAnyObject / std::max<uint64_t>(stride, 1);
  ir::Value wide = builder.Resize(ir::Type::kI64, index, is_signed);
  if (ir::AllOnes(builder.TypeOf(index)) > far) {
    wide = builder.Emit(is_signed ? ir::Op::kSMin : ir::Op::kUMin, wide, Wide(builder, far));
    if (is_signed) wide = builder.Emit(ir::Op::kSMax, wide, Wide(builder, 0 - far));
  }
  return builder.Emit(ir::Op::kMul, wide, Wide(builder, stride));
}

ir::Value ByteOffset(ir::Builder& builder, const Pointer& pointer) {
  ir::Value sum = pointer.base ? pointer.base : Wide(builder, 0);
  for (const Pointer::Term& term : pointer.terms) {
    sum = builder.Emit(ir::Op::kAdd, sum,
                       BoundedProduct(builder, term.index, term.stride, /*is_signed=*/false));
  }
  return builder.Emit(ir::Op::kAdd, sum,
                      Wide(builder, std::min(pointer.offset, ir::kBeyondAnyObject)));
}

ir::Values EncodePointer(Context& context, const Pointer& pointer) {
  if (pointer.objects.empty()) RefuseUnsupported(pointer.unsupported);
  const ir::Value bytes = ByteOffset(context.builder(), pointer);
  if (pointer.is_address) return {bytes};
  return {Tag(context, pointer), bytes};
}

Pointer DecodePointer(Context& context, Id id, const Item& item) {
  const DataType& type = *item.type;
  if (!type.is(DataType::Kind::kPointer) || type.element == nullptr) {
    RefuseInvalid(absl::StrCat("%", id, " is not a pointer"));
  }
  Pointer pointer = {.view = {.type = type.element, .decorated = true},
                     .base = item.scalars.at(type.scalars - 1)};
  if (context.checks() != nullptr) pointer.trail = TrailOfValue(context, id);
  if (type.is_address()) {
    pointer.is_address = true;
    pointer.objects = {context.AddressedObject()};
    return pointer;
  }
  if (type.storage == spv::StorageClass::Function) {
    RefuseUnsupported("a pointer to a function's variable that is chosen at run time");
  }
  pointer.is_tagged = true;
  pointer.selector = item.scalars[0];
  std::set<uint32_t> objects;
  for (const Id variable : context.VariablesOf(id)) {
    if (context.Type(context.binary().Definition(variable).type()).storage != type.storage)
      continue;
    const Pointer& whole = context.PointerAt(variable);
    objects.insert(whole.objects.begin(), whole.objects.end());
    pointer.view.decorated = whole.view.decorated;
    // The member that it points into is no longer known.
    if (whole.view.coherent || whole.view.type->holds_coherent) pointer.view.coherent = true;
  }
  if (objects.empty()) objects.insert(context.EmptyObject());
  pointer.objects.assign(objects.begin(), objects.end());
  return pointer;
}

bool TranslatePointers(Context& context, const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::Op::OpAccessChain:
    case spv::Op::OpInBoundsAccessChain:
      context.Define(instruction,
                     Descend(context, context.PointerAt(instruction[3]), instruction.From(4)));
      return true;
    case spv::Op::OpPtrAccessChain:
    case spv::Op::OpInBoundsPtrAccessChain:
      context.Define(instruction, ElementChain(context, instruction));
      return true;
    case spv::Op::OpPtrEqual:
      context.Define(instruction, ir::Values{AreEqual(context, instruction)});
      return true;
    case spv::Op::OpPtrNotEqual:
      context.Define(instruction,
                     ir::Values{context.builder().Not(AreEqual(context, instruction))});
      return true;
    case spv::Op::OpPtrDiff:
      context.Define(instruction, ir::Values{Difference(context, instruction)});
      return true;
    case spv::Op::OpBitcast:
    case spv::Op::OpConvertPtrToU:
    case spv::Op::OpConvertUToPtr:
      return TranslatePointerCast(context, instruction);
    default:
      return false;
  }
}

}  // namespace davit::spirv
