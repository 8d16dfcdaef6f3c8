#include "compiler/spirv/memory.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/checked.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/pointers.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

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

// A buffer that is outside its array is as an empty one, and so is what a null pointer points to.
ir::Values InSelectedObject(Context& context, const Pointer& pointer,
                            absl::FunctionRef<ir::Values(uint32_t object)> emit) {
  if (!pointer.is_buffer_array && !pointer.is_tagged) return emit(pointer.objects[0]);
  if (!pointer.selector) RefuseUnsupported("an access to a whole array of buffers");
  ir::Builder& builder = context.builder();
  const auto case_of = [&](size_t i) -> uint64_t {
    return pointer.is_tagged ? TagOf(pointer.objects[i]) : i;
  };
  const auto constant = context.module().ConstantOf(pointer.selector);
  for (size_t i = 0; constant && i < pointer.objects.size(); ++i) {
    if (*constant == case_of(i)) return emit(pointer.objects[i]);
  }

  ir::Instruction choice = builder.Make(ir::Op::kSwitch, {pointer.selector});
  choice.label = context.module().NewLabel();
  choice.regions.resize(pointer.objects.size() + 1);
  for (size_t i = 0; i < pointer.objects.size(); ++i) {
    choice.regions[i].cases = {case_of(i)};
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

// Of the scalar that lies `skip` bytes into an access, with `left` bytes of that from there on.
// GLSL promises 16 unless told otherwise, and kernels that never meant to still run on other
// drivers. So the promise is taken only as far as it lets one access move as vectors.
uint8_t PromisedAlignment(const Pointer& pointer, uint64_t skip, uint64_t left,
                          uint64_t scalar_bytes) {
  constexpr uint64_t kWidestVectorBytes = 16;
  if (pointer.alignment == 0 || pointer.view.coherent) return 0;
  // For a column of a row-major matrix, glslang promises what holds of the matrix alone.
  if (pointer.view.row_major && pointer.view.type->is(DataType::Kind::kVector)) return 0;
  const uint64_t bytes = std::min({uint64_t{1} << std::countr_zero(pointer.alignment | skip),
                                   std::bit_floor(left), 4 * scalar_bytes, kWidestVectorBytes});
  return bytes > scalar_bytes ? static_cast<uint8_t>(bytes) : 0;
}

// Calls `emit(position, type, index, access)` for each scalar, and gathers the values that it
// returns.
template <typename Emit>
ir::Values ForEachAccess(Context& context, const Pointer& pointer, Emit emit) {
  const DataType& type = *pointer.view.type;
  context.SpendOn(type);
  if (type.scalars == 0) return {};
  return AtAddress(context, pointer, [&](ir::Value index, const ir::Access& whole) {
    const ir::Space space = context.module().objects[whole.object].space;
    ir::Values results;
    size_t position = 0;
    pointer.view.ForEachScalar(whole.offset, [&](const View& scalar, uint64_t offset) {
      ir::Access access = whole;
      access.offset = offset;
      if (pointer.is_address) {
        access.alignment = PromisedAlignment(pointer, offset - whole.offset, whole.extent - offset,
                                             scalar.type->packed_bytes);
      }
      if (scalar.coherent) access.scope = CoherentScope(space);
      if (Checks* checks = context.checks()) checks->ReachScalar(position);
      if (const ir::Value result = emit(position++, scalar.type->scalar, index, access)) {
        results.push_back(result);
      }
    });
    return results;
  });
}

Pointer WithMemoryOperands(Context& context, const Instruction& instruction, size_t word,
                           size_t operands) {
  Pointer pointer = context.PointerAt(instruction[word]);
  ApplyMemoryOperands(context, instruction, operands, pointer);
  return pointer;
}

// With two sets of memory operands, the first is the target's. One set is for both sides.
void TranslateCopy(Context& context, const Instruction& copy) {
  Pointer target = context.PointerAt(copy[1]);
  const size_t second = ApplyMemoryOperands(context, copy, 3, target);
  const Pointer source = WithMemoryOperands(context, copy, 2, second < copy.size() ? second : 3);
  Store(context, target, Load(context, source));
}

ir::Values ArrayLength(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  const Pointer& block = context.PointerAt(instruction[3]);
  if (block.objects.empty()) RefuseUnsupported(block.unsupported);
  if (block.is_address) RefuseInvalid("an array behind a device address has no length");
  const uint64_t stride = block.view.Member(instruction[4]).ElementStride();
  const ir::Type type = context.Type(instruction.type()).scalar;
  const auto wide = [&](uint64_t number) { return builder.Constant(ir::Type::kI64, number); };
  const ir::Value start = wide(block.offset + block.view.MemberOffset(instruction[4]));
  return InSelectedObject(context, block, [&](uint32_t object) -> ir::Values {
    ir::Value length = builder.Size(object);
    length = builder.Emit(ir::Op::kSub, builder.Emit(ir::Op::kUMax, length, start), start);
    length = builder.Emit(ir::Op::kUDiv, length, wide(stride));
    length = builder.Emit(ir::Op::kUMin, length, wide(ir::AllOnes(type)));
    return {builder.Resize(type, length, /*is_signed=*/false)};
  });
}

// From a pointer to a packed element.
Pointer WordAround(Context& context, Pointer pointer) {
  pointer.view.type = &context.WordType();
  pointer.shift = {};
  return pointer;
}

void TranslateLocalVariable(Context& context, const Instruction& instruction) {
  const DataType& type = *View{.type = &context.Type(instruction.type())}.Element().type;
  const Pointer pointer =
      context.NewVariable(ir::Space::kPrivate, context.binary().Name(instruction.result()), type);
  if (instruction.size() > 4) Store(context, pointer, context.Scalars(instruction[4]));
  context.Define(instruction, pointer);
}

}  // namespace

// Availability and visibility within a workgroup need nothing, and nor does NonPrivatePointer:
// barriers and fences order plain accesses too.
size_t ApplyMemoryOperands(Context& context, const Instruction& instruction, size_t word,
                           Pointer& pointer) {
  if (word >= instruction.size()) return word;
  const auto has = [mask = instruction[word++]](spv::MemoryAccessMask bit) {
    return (mask & static_cast<uint32_t>(bit)) != 0;
  };
  if (has(spv::MemoryAccessMask::Volatile)) pointer.is_volatile = pointer.view.coherent = true;
  if (has(spv::MemoryAccessMask::Aligned)) pointer.alignment = instruction[word++];
  for (const spv::MemoryAccessMask bit :
       {spv::MemoryAccessMask::MakePointerAvailable, spv::MemoryAccessMask::MakePointerVisible}) {
    if (has(bit) && ScopeAt(context, instruction[word++]) == ir::Scope::kDevice) {
      pointer.view.coherent = true;
    }
  }
  return word;
}

ir::Scope CoherentScope(ir::Space space) {
  if (ir::IsDeviceMemory(space)) return ir::Scope::kDevice;
  return space == ir::Space::kWorkgroup ? ir::Scope::kWorkgroup : ir::Scope::kNone;
}

ir::Values AtAddress(Context& context, const Pointer& pointer,
                     absl::FunctionRef<ir::Values(ir::Value index, ir::Access access)> emit) {
  if (pointer.objects.empty()) RefuseUnsupported(pointer.unsupported);
  ir::Builder& builder = context.builder();
  uint64_t offset = std::min(pointer.offset, ir::kBeyondAnyObject);
  Pointer::Term term = {.index = pointer.base, .stride = 1};
  if (!pointer.base) {
    const ir::Space space = context.module().objects[pointer.objects[0]].space;
    term = SumOfTerms(builder, pointer, /*in_buffer=*/space == ir::Space::kBuffer);
  } else if (!pointer.is_address) {
    // All of the offset is in the index, so that a negative sum is far outside the object.
    term.stride = pointer.view.WidestScalarBytes();
    term.index = builder.Emit(ir::Op::kUShr, ByteOffset(builder, pointer),
                              builder.Word(std::countr_zero(term.stride)));
    offset = 0;
  }
  return InSelectedObject(context, pointer, [&](uint32_t object) {
    return emit(term.index, {.object = object,
                             .stride = term.stride,
                             .offset = offset,
                             .extent = offset + pointer.view.Extent(),
                             .checked = !pointer.is_address});
  });
}

ir::Value LoadScalar(Context& context, ir::Type type, ir::Value index, const ir::Access& access) {
  Checks* checks = context.checks();
  return checks != nullptr ? checks->Load(type, index, access)
                           : context.builder().Load(type, index, access);
}

void StoreScalar(Context& context, ir::Value index, const ir::Access& access, ir::Value value) {
  if (context.checks() != nullptr) return context.checks()->Store(index, access, value);
  context.builder().Store(index, access, value);
}

ir::Values Load(Context& context, const Pointer& pointer) {
  if (pointer.shift) {
    const ir::Value word = Load(context, WordAround(context, pointer))[0];
    return {ElementInWord(context.builder(), pointer.view.type->scalar, word, pointer.shift)};
  }
  Checks* checks = context.checks();
  if (checks != nullptr) checks->Reach(pointer, {.action = Checks::Site::Action::kRead});
  return ForEachAccess(context, pointer,
                       [&](size_t, ir::Type type, ir::Value index, const ir::Access& access) {
                         return LoadScalar(context, type, index, access);
                       });
}

void Store(Context& context, const Pointer& pointer, const ir::Values& scalars) {
  if (pointer.shift) {
    const Pointer whole = WordAround(context, pointer);
    const ir::Value word = Load(context, whole)[0];
    return Store(context, whole,
                 {WordWithElement(context.builder(), word, pointer.shift, scalars.at(0))});
  }
  Checks* checks = context.checks();
  if (checks != nullptr) checks->Reach(pointer, {.action = Checks::Site::Action::kWrite});
  ForEachAccess(context, pointer,
                [&](size_t position, ir::Type, ir::Value index, const ir::Access& access) {
                  StoreScalar(context, index, access, scalars.at(position));
                  return ir::Value{};
                });
  if (checks != nullptr) checks->NoteFilled(pointer);
}

bool TranslateMemory(Context& context, const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::Op::OpVariable:
      TranslateLocalVariable(context, instruction);
      return true;
    case spv::Op::OpLoad:
      context.Define(instruction, Load(context, WithMemoryOperands(context, instruction, 3, 4)));
      return true;
    case spv::Op::OpStore:
      Store(context, WithMemoryOperands(context, instruction, 1, 3),
            context.Scalars(instruction[2]));
      return true;
    case spv::Op::OpCopyMemory:
      TranslateCopy(context, instruction);
      return true;
    case spv::Op::OpArrayLength:
      context.Define(instruction, ArrayLength(context, instruction));
      return true;
    default:
      return TranslatePointers(context, instruction);
  }
}

}  // namespace davit::spirv
