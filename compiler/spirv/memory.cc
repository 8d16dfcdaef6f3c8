#include "compiler/spirv/memory.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/checked.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

// An index is unsigned once it has 32 bits: a negative one is then simply out of range.
ir::Value IndexAt(Context& context, Id id) {
  const ir::Value index = context.Scalar(id);
  if (context.builder().TypeOf(index) >= ir::Type::kI32) return index;
  return context.builder().Resize(ir::Type::kI32, index, context.Get(id).type->is_signed);
}

Pointer Descend(Context& context, Pointer pointer, absl::Span<const Id> indices) {
  for (const Id id : indices) {
    const View view = pointer.view;
    if (view.type->is(DataType::Kind::kStruct)) {
      const uint64_t member = context.ConstantAt(id);
      pointer.view = view.Member(member);
      pointer.offset = SaturatingAdd(pointer.offset, view.MemberOffset(member));
      continue;
    }
    pointer.view = view.Element();
    const ir::Value index = IndexAt(context, id);
    const uint64_t stride = view.ElementStride();
    if (pointer.is_buffer_array && !pointer.selector) {
      pointer.selector = index;
    } else if (const auto constant = context.module().ConstantOf(index)) {
      pointer.offset = SaturatingAdd(pointer.offset, SaturatingMultiply(*constant, stride));
    } else if (stride != 0) {
      pointer.terms.push_back({.index = index, .stride = stride});
    }
  }
  return pointer;
}

// Sums the terms into one. In a buffer the sum must not wrap, or an index far out of range could
// land inside; so it has 64 bits, and no term can reach their top. Elsewhere 32 bits do.
Pointer::Term SumOfTerms(ir::Builder& builder, const Pointer& pointer, bool in_buffer) {
  if (pointer.terms.empty()) return {.index = builder.Word(0), .stride = 0};
  if (pointer.terms.size() == 1 && in_buffer) return pointer.terms[0];
  const ir::Type type = in_buffer ? ir::Type::kI64 : ir::Type::kI32;
  Pointer::Term sum = {.index = builder.Constant(type, 0)};
  for (const Pointer::Term& term : pointer.terms) sum.stride = std::gcd(sum.stride, term.stride);
  for (const Pointer::Term& term : pointer.terms) {
    ir::Value index = builder.Resize(type, term.index, /*is_signed=*/false);
    const uint64_t far = ir::kBeyondAnyObject / term.stride;
    if (in_buffer && ir::AllOnes(builder.TypeOf(term.index)) > far) {
      index = builder.Emit(ir::Op::kUMin, index, builder.Constant(type, far));
    }
    index = builder.Emit(ir::Op::kMul, index, builder.Constant(type, term.stride / sum.stride));
    sum.index = builder.Emit(ir::Op::kAdd, sum.index, index);
  }
  return sum;
}

// A buffer that is outside its array is as an empty one.
ir::Values InSelectedObject(Context& context, const Pointer& pointer,
                            absl::FunctionRef<ir::Values(uint32_t object)> emit) {
  if (!pointer.is_buffer_array) return emit(pointer.objects[0]);
  if (!pointer.selector) RefuseUnsupported("an access to a whole array of buffers");
  ir::Builder& builder = context.builder();
  const auto constant = context.module().ConstantOf(pointer.selector);
  if (constant && *constant < pointer.objects.size()) return emit(pointer.objects[*constant]);

  ir::Instruction choice = builder.Make(ir::Op::kSwitch, {pointer.selector});
  choice.label = context.module().NewLabel();
  choice.regions.resize(pointer.objects.size() + 1);
  for (size_t i = 0; i < pointer.objects.size(); ++i) {
    choice.regions[i].cases = {i};
    builder.Fill(choice.regions[i], [&] { builder.Exit(choice.label, emit(pointer.objects[i])); });
    context.Spend(1);
  }
  ir::Values zeros;
  for (const ir::Value value : choice.regions[0].body.back().operands) {
    zeros.push_back(builder.Constant(builder.TypeOf(value), 0));
    choice.results.push_back(context.module().NewValue(builder.TypeOf(value)));
  }
  builder.Fill(choice.regions.back(), [&] { builder.Exit(choice.label, zeros); });
  ir::Values results = choice.results;
  builder.Append(std::move(choice));
  return results;
}

// Calls `emit(position, type, index, access)` for each scalar, and gathers the values that it
// returns.
template <typename Emit>
ir::Values ForEachAccess(Context& context, const Pointer& pointer, Emit emit) {
  const DataType& type = *pointer.view.type;
  context.SpendOn(type);
  if (type.holds_pointer) RefuseUnsupported("a pointer in memory", "device_addresses");
  if (type.scalars == 0) return {};
  return AtAddress(context, pointer, [&](ir::Value index, const ir::Access& whole) {
    const ir::Space space = context.module().objects[whole.object].space;
    ir::Values results;
    size_t position = 0;
    pointer.view.ForEachScalar(whole.offset, [&](const View& scalar, uint64_t offset) {
      ir::Access access = whole;
      access.offset = offset;
      if (scalar.coherent && space == ir::Space::kBuffer) access.scope = ir::Scope::kDevice;
      if (scalar.coherent && space == ir::Space::kWorkgroup) access.scope = ir::Scope::kWorkgroup;
      if (const ir::Value result = emit(position++, scalar.type->scalar, index, access)) {
        results.push_back(result);
      }
    });
    return results;
  });
}

// The pointer in word `word`, with the memory operands that start at word `operands`. Availability
// and visibility within a workgroup need nothing: barriers and fences order plain accesses too.
Pointer WithMemoryOperands(Context& context, const Instruction& instruction, size_t word,
                           size_t operands) {
  Pointer pointer = context.PointerAt(instruction[word]);
  if (operands >= instruction.size()) return pointer;
  const auto has = [&](spv::MemoryAccessMask bit) {
    return (instruction[operands] & static_cast<uint32_t>(bit)) != 0;
  };
  if (has(spv::MemoryAccessMask::Volatile)) pointer.view.coherent = true;
  if (has(spv::MemoryAccessMask::MakePointerAvailable) ||
      has(spv::MemoryAccessMask::MakePointerVisible)) {
    const Id scope = instruction[operands + (has(spv::MemoryAccessMask::Aligned) ? 2 : 1)];
    if (ScopeAt(context, scope) == ir::Scope::kDevice) pointer.view.coherent = true;
  }
  return pointer;
}

ir::Values ArrayLength(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  const Pointer& block = context.PointerAt(instruction[3]);
  if (block.objects.empty()) RefuseUnsupported(block.unsupported, block.capability);
  const uint64_t stride = block.view.Member(instruction[4]).ElementStride();
  const ir::Type type = context.Type(instruction.type()).scalar;
  const auto wide = [&](uint64_t number) { return builder.Constant(ir::Type::kI64, number); };
  const ir::Value start = wide(block.offset + block.view.MemberOffset(instruction[4]));
  return InSelectedObject(context, block, [&](uint32_t object) -> ir::Values {
    ir::Instruction size = builder.Make(ir::Op::kSize);
    size.access.object = object;
    ir::Value length = context.module().NewValue(ir::Type::kI64);
    size.results = {length};
    builder.Append(std::move(size));
    length = builder.Emit(ir::Op::kSub, builder.Emit(ir::Op::kUMax, length, start), start);
    length = builder.Emit(ir::Op::kUDiv, length, wide(stride));
    length = builder.Emit(ir::Op::kUMin, length, wide(ir::AllOnes(type)));
    return {builder.Resize(type, length, /*is_signed=*/false)};
  });
}

void TranslateLocalVariable(Context& context, const Instruction& instruction) {
  const DataType& type = *View{.type = &context.Type(instruction.type())}.Element().type;
  const Pointer pointer =
      context.NewVariable(ir::Space::kPrivate, context.binary().Name(instruction.result()), type);
  if (instruction.size() > 4) Store(context, pointer, context.Scalars(instruction[4]));
  context.Define(instruction, pointer);
}

}  // namespace

ir::Values AtAddress(Context& context, const Pointer& pointer,
                     absl::FunctionRef<ir::Values(ir::Value index, ir::Access access)> emit) {
  if (pointer.objects.empty()) RefuseUnsupported(pointer.unsupported, pointer.capability);
  const bool in_buffer = context.module().objects[pointer.objects[0]].space == ir::Space::kBuffer;
  const Pointer::Term term = SumOfTerms(context.builder(), pointer, in_buffer);
  const uint64_t offset = std::min(pointer.offset, ir::kBeyondAnyObject);
  return InSelectedObject(context, pointer, [&](uint32_t object) {
    return emit(term.index, {.object = object,
                             .stride = term.stride,
                             .offset = offset,
                             .extent = offset + pointer.view.Extent()});
  });
}

ir::Values Load(Context& context, const Pointer& pointer) {
  return ForEachAccess(context, pointer,
                       [&](size_t, ir::Type type, ir::Value index, const ir::Access& access) {
                         return context.builder().Load(type, index, access);
                       });
}

void Store(Context& context, const Pointer& pointer, const ir::Values& scalars) {
  ForEachAccess(context, pointer,
                [&](size_t position, ir::Type, ir::Value index, const ir::Access& access) {
                  context.builder().Store(index, access, scalars.at(position));
                  return ir::Value{};
                });
}

bool TranslateMemory(Context& context, const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::Op::OpVariable:
      TranslateLocalVariable(context, instruction);
      return true;
    case spv::Op::OpAccessChain:
    case spv::Op::OpInBoundsAccessChain:
      context.Define(instruction,
                     Descend(context, context.PointerAt(instruction[3]), instruction.From(4)));
      return true;
    case spv::Op::OpLoad:
      context.Define(instruction, Load(context, WithMemoryOperands(context, instruction, 3, 4)));
      return true;
    case spv::Op::OpStore:
      Store(context, WithMemoryOperands(context, instruction, 1, 3),
            context.Get(instruction[2]).scalars);
      return true;
    case spv::Op::OpCopyMemory: {
      // Any memory operand here makes both sides coherent, which is never too weak.
      Pointer target = context.PointerAt(instruction[1]);
      Pointer source = context.PointerAt(instruction[2]);
      if (instruction.size() > 3) target.view.coherent = source.view.coherent = true;
      Store(context, target, Load(context, source));
      return true;
    }
    case spv::Op::OpArrayLength:
      context.Define(instruction, ArrayLength(context, instruction));
      return true;
    default:
      return false;
  }
}

}  // namespace davit::spirv
