// Building and taking apart vectors, matrices, arrays and structs, which are lists of scalars.

#include <algorithm>
#include <utility>

#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

// Where the part that literal `indices` name lies among a composite's scalars.
struct Constituent {
  size_t first = 0;
  size_t count = 0;
  // For an element of a cooperative matrix, those are the matrix's scalars.
  const Tiling* matrix = nullptr;
  uint32_t element = 0;
};

Constituent FindPart(const DataType* type, absl::Span<const uint32_t> indices) {
  size_t first = 0;
  for (const uint32_t index : indices) {
    if (type->is(DataType::Kind::kCooperativeMatrix)) {
      return {.first = first, .count = type->scalars, .matrix = &type->tiling, .element = index};
    }
    if (type->depth == 0 || index >= type->length) {
      RefuseInvalid("an index into a composite is outside its specialised type");
    }
    const bool is_struct = type->is(DataType::Kind::kStruct);
    first += is_struct ? type->members[index].first_scalar : index * type->element->scalars;
    type = is_struct ? type->members[index].type : type->element;
  }
  return {.first = first, .count = type->scalars};
}

ir::Values Concatenate(Context& context, absl::Span<const Id> parts) {
  ir::Values scalars;
  for (const Id id : parts) {
    const ir::Values& part = context.Scalars(id);
    context.Spend(part.size());
    scalars.insert(scalars.end(), part.begin(), part.end());
  }
  return scalars;
}

// A kernel cannot know a matrix's length, so an index past it is no error: it is as one past an
// array. Returns the scalar that holds the element, or null.
ir::Value* HolderOf(const Constituent& part, ir::Values& scalars) {
  const Tiling& tiling = *part.matrix;
  if (part.element >= tiling.elements()) return nullptr;
  return &scalars[part.first + part.element / (tiling.is_packed() ? tiling.run() : 1)];
}

ir::Value ShiftOf(ir::Builder& builder, const Constituent& part) {
  return builder.Word(part.element % part.matrix->run() * ir::BitsOf(part.matrix->element));
}

ir::Value ExtractElement(ir::Builder& builder, const Constituent& part, ir::Values scalars) {
  const ir::Value* holder = HolderOf(part, scalars);
  if (holder == nullptr) return builder.Constant(part.matrix->element, 0);
  if (!part.matrix->is_packed()) return *holder;
  return ElementInWord(builder, part.matrix->element, *holder, ShiftOf(builder, part));
}

ir::Values InsertElement(ir::Builder& builder, const Constituent& part, ir::Values scalars,
                         ir::Value element) {
  if (ir::Value* holder = HolderOf(part, scalars)) {
    *holder = part.matrix->is_packed()
                  ? WordWithElement(builder, *holder, ShiftOf(builder, part), element)
                  : element;
  }
  return scalars;
}

ir::Values Extract(Context& context, const Instruction& instruction) {
  const ir::Values& scalars = context.Scalars(instruction[3]);
  const Constituent part = FindPart(context.Get(instruction[3]).type, instruction.From(4));
  if (part.matrix != nullptr) return {ExtractElement(context.builder(), part, scalars)};
  return {scalars.begin() + part.first, scalars.begin() + part.first + part.count};
}

ir::Values Insert(Context& context, const Instruction& instruction) {
  const ir::Values& object = context.Scalars(instruction[3]);
  ir::Values scalars = context.Scalars(instruction[4]);
  const Constituent part = FindPart(context.Get(instruction[4]).type, instruction.From(5));
  if (part.matrix != nullptr) return InsertElement(context.builder(), part, scalars, object.at(0));
  if (part.count != object.size()) RefuseInvalid("OpCompositeInsert's object does not fit");
  std::ranges::copy(object, scalars.begin() + part.first);
  return scalars;
}

ir::Values Shuffle(Context& context, const Instruction& instruction) {
  const ir::Values both = Concatenate(context, instruction.From(3).subspan(0, 2));
  const ir::Value zero = context.builder().Constant(context.Type(instruction.type()).scalar, 0);
  ir::Values scalars;
  for (const uint32_t index : instruction.From(5)) {
    scalars.push_back(index < both.size() ? both[index] : zero);  // All ones means undefined.
  }
  return scalars;
}

ir::Value IsAt(ir::Builder& builder, ir::Value index, size_t position) {
  return builder.Emit(ir::Op::kEq, index, builder.Constant(builder.TypeOf(index), position));
}

ir::Values ExtractDynamic(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  const ir::Values& vector = context.Scalars(instruction[3]);
  const ir::Value index = context.Scalar(instruction[4]);
  ir::Value result = vector.at(0);
  for (size_t i = 1; i < vector.size(); ++i) {
    result = builder.Emit(ir::Op::kSelect, IsAt(builder, index, i), vector[i], result);
  }
  return {result};
}

ir::Values InsertDynamic(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  ir::Values vector = context.Scalars(instruction[3]);
  const ir::Value component = context.Scalar(instruction[4]);
  const ir::Value index = context.Scalar(instruction[5]);
  for (size_t i = 0; i < vector.size(); ++i) {
    vector[i] = builder.Emit(ir::Op::kSelect, IsAt(builder, index, i), component, vector[i]);
  }
  return vector;
}

}  // namespace

bool TranslateComposite(Context& context, const Instruction& instruction) {
  const auto define = [&](ir::Values scalars) {
    context.Define(instruction, std::move(scalars));
    return true;
  };
  if (instruction.op() == kOpCompositeConstructReplicate ||
      (instruction.op() == spv::Op::OpCompositeConstruct &&
       context.Type(instruction.type()).is(DataType::Kind::kCooperativeMatrix))) {
    return define(context.Replicate(instruction[3], context.Type(instruction.type())));
  }
  switch (instruction.op()) {
    case spv::Op::OpCopyObject:
    case spv::Op::OpExpectKHR:
      context.Set(instruction.result(), context.Get(instruction[3]));
      return true;
    case spv::Op::OpCopyLogical:
    case spv::Op::OpCompositeConstruct:
      context.SpendOn(context.Type(instruction.type()));
      return define(Concatenate(context, instruction.From(3)));
    case spv::Op::OpCompositeExtract:
      return define(Extract(context, instruction));
    case spv::Op::OpCompositeInsert:
      return define(Insert(context, instruction));
    case spv::Op::OpVectorShuffle:
      return define(Shuffle(context, instruction));
    case spv::Op::OpVectorExtractDynamic:
      return define(ExtractDynamic(context, instruction));
    case spv::Op::OpVectorInsertDynamic:
      return define(InsertDynamic(context, instruction));
    default:
      return false;
  }
}

}  // namespace davit::spirv
