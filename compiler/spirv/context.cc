#include "compiler/spirv/context.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "base/status.h"
#include "compiler/program_limits.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/pointers.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {

const DataType& Context::Type(Id id) const {
  const auto found = types_.find(id);
  if (found == types_.end()) RefuseInvalid(absl::StrCat("%", id, " is not a type"));
  return found->second;
}

const DataType& Context::WordType() {
  if (word_type_.scalars == 0) {
    word_type_ = {.kind = DataType::Kind::kScalar, .scalar = ir::Type::kI32};
    CompleteType(word_type_);
  }
  return word_type_;
}

const Item& Context::Get(Id id) {
  const auto found = items_.find(id);
  if (found != items_.end()) return found->second;
  Item item = MakeConstant(binary_.Definition(id));
  return items_[id] = std::move(item);
}

// Composite constants wait for their first use: a null one may be as large as workgroup memory.
Item Context::MakeConstant(const Instruction& definition) {
  const bool is_composite = definition.op() == spv::Op::OpConstantComposite ||
                            definition.op() == spv::Op::OpSpecConstantComposite;
  if (IsReplicatedConstant(definition.op()) ||
      (is_composite && Type(definition.type()).is(DataType::Kind::kCooperativeMatrix))) {
    const DataType& type = Type(definition.type());
    if (Type(binary_.Definition(definition[3]).type()).depth >= type.depth) {
      RefuseInvalid("a constant's parts do not fit its specialised type");
    }
    return {.type = &type, .scalars = Replicate(definition[3], type)};
  }
  switch (definition.op()) {
    case spv::Op::OpUndef:
    case spv::Op::OpConstantNull:
      return {.type = &Type(definition.type()),
              .scalars = Zeros(Type(definition.type())),
              .is_undefined = definition.op() == spv::Op::OpUndef};
    case spv::Op::OpConstantComposite:
    case spv::Op::OpSpecConstantComposite: {
      Item item = {.type = &Type(definition.type())};
      SpendOn(*item.type);
      for (const Id part : definition.From(3)) {
        if (Type(binary_.Definition(part).type()).depth >= item.type->depth) break;
        const ir::Values& scalars = Get(part).is_undefined ? Get(part).scalars : Scalars(part);
        if (item.scalars.size() + scalars.size() > item.type->scalars) break;
        item.scalars.insert(item.scalars.end(), scalars.begin(), scalars.end());
      }
      if (item.scalars.size() == item.type->scalars) return item;
      RefuseInvalid("a constant's parts do not fit its specialised type");
    }
    default:
      RefuseInvalid(absl::StrCat("the result of ", NameOf(definition.op()), " has no value here"));
  }
}

const ir::Values& Context::Scalars(Id id) {
  const Item& item = Get(id);
  if (item.pointer) items_.at(id).scalars = EncodePointer(*this, *item.pointer);
  if (item.is_undefined && checks_ != nullptr && !item.type->holds_pointer) {
    return undefined_.emplace_back(checks_->Undefined(item.scalars));
  }
  return item.scalars;
}

ir::Value Context::Scalar(Id id) {
  const ir::Values& scalars = Scalars(id);
  if (scalars.size() != 1) RefuseInvalid(absl::StrCat("%", id, " is not a scalar"));
  return scalars[0];
}

const Pointer& Context::PointerAt(Id id) {
  const Item& item = Get(id);
  if (item.pointer) return *item.pointer;
  return items_.at(id).pointer.emplace(DecodePointer(*this, id, item));
}

uint64_t Context::ConstantAt(Id id) {
  const std::optional<uint64_t> bits = module().ConstantOf(Scalar(id));
  if (!bits) RefuseInvalid(absl::StrCat("%", id, " must be a constant"));
  return *bits;
}

void Context::Set(Id id, Item item) {
  Spend(item.scalars.size());
  items_[id] = std::move(item);
}

bool Context::HasType(Id id, const DataType& type) {
  const auto type_of = [&](ir::Value value) { return builder_.TypeOf(value); };
  return std::ranges::equal(Scalars(id), Zeros(type), {}, type_of, type_of);
}

void Context::Define(const Instruction& instruction, ir::Values scalars) {
  const DataType& type = Type(instruction.type());
  if (scalars.size() != type.scalars) {
    RefuseInvalid(absl::StrCat(NameOf(instruction.op()), "'s operands do not fit its type"));
  }
  Set(instruction.result(), {.type = &type, .scalars = std::move(scalars)});
}

void Context::Define(const Instruction& instruction, Pointer pointer) {
  if (checks_ != nullptr && instruction.op() == spv::Op::OpVariable) {
    checks_->Declare(instruction, pointer);
  }
  Set(instruction.result(), {.type = &Type(instruction.type()), .pointer = std::move(pointer)});
}

void Context::DefineEach(const Instruction& instruction, size_t first,
                         absl::FunctionRef<ir::Value(const Component&)> compute) {
  const DataType& type = Type(instruction.type());
  SpendOn(type);
  const bool is_matrix = type.is(DataType::Kind::kCooperativeMatrix);
  const size_t count = is_matrix ? type.tiling.elements() : type.scalars;
  absl::InlinedVector<ir::Values, 4> operands;
  for (const Id id : instruction.From(first)) operands.push_back(Components(id, type));
  const auto fits = [&](const ir::Values& operand) {
    return operand.size() == 1 || operand.size() == count;
  };
  if (operands.size() > Component().size() || !std::ranges::all_of(operands, fits)) {
    RefuseInvalid(absl::StrCat(NameOf(instruction.op()), "'s operands do not fit its type"));
  }
  ir::Values results;
  for (size_t index = 0; index < count; ++index) {
    Component component;
    for (size_t i = 0; i < operands.size(); ++i) {
      component[i] = operands[i][operands[i].size() == 1 ? 0 : index];
    }
    results.push_back(compute(component));
  }
  Define(instruction,
         is_matrix ? PackElements(builder_, type.tiling, results) : std::move(results));
}

ir::Values Context::Components(Id id, const DataType& result) {
  const DataType& type = *Get(id).type;
  if (!type.is(DataType::Kind::kCooperativeMatrix)) return Scalars(id);
  const Tiling& from = type.tiling;
  const Tiling& to = result.tiling;
  if (from.lines != to.lines || from.line_length != to.line_length ||
      from.lines_are_columns != to.lines_are_columns) {
    RefuseInvalid("an operand and its result are cooperative matrices of different shapes or uses");
  }
  return Retile(builder_, from, to, UnpackElements(builder_, from, Scalars(id)));
}

ir::Values Context::Zeros(const DataType& type) {
  SpendOn(type);
  ir::Values zeros;
  View{.type = &type}.ForEachScalar(0, [&](const View& scalar, uint64_t /*offset*/) {
    zeros.push_back(builder_.Constant(scalar.type->scalar, 0));
  });
  return zeros;
}

ir::Values Context::Replicate(Id part, const DataType& type) {
  SpendOn(type);
  const ir::Values each =
      type.is_packed_matrix()
          ? PackElements(builder_, type.tiling, ir::Values(type.tiling.run(), Scalar(part)))
          : Scalars(part);
  if (SaturatingMultiply(each.size(), type.length) != type.scalars) {
    RefuseInvalid("a replicated value does not fit its type");
  }
  ir::Values scalars;
  while (scalars.size() < type.scalars) scalars.insert(scalars.end(), each.begin(), each.end());
  return scalars;
}

Pointer Context::NewVariable(ir::Space space, std::string name, const DataType& type) {
  Spend(1);
  module().objects.push_back({.space = space, .name = std::move(name), .size = type.packed_bytes});
  return {.view = {.type = &type}, .objects = {static_cast<uint32_t>(module().objects.size() - 1)}};
}

uint32_t Context::AddressedObject() {
  if (!addressed_object_) {
    addressed_object_ = static_cast<uint32_t>(module().objects.size());
    module().objects.push_back({.space = ir::Space::kAddressed, .name = "memory"});
  }
  return *addressed_object_;
}

uint32_t Context::EmptyObject() {
  if (!empty_object_) {
    empty_object_ = static_cast<uint32_t>(module().objects.size());
    module().objects.push_back({.space = ir::Space::kWorkgroup, .name = "nowhere", .size = 0});
  }
  return *empty_object_;
}

const std::set<Id>& Context::VariablesOf(Id id) {
  if (!points_to_) points_to_ = FindPointsTo(*this);
  return (*points_to_)[id];
}

void Context::Begin(const Instruction& instruction) {
  Spend(1);
  if (checks_ != nullptr) checks_->Begin(instruction);
  result_ = instruction.size() > 2 ? instruction.result() : 0;
  if (instruction.op() == spv::Op::OpNoLine) builder_.set_location({});
  if (instruction.op() == spv::Op::OpLine) SetLocation(instruction[1], instruction[2]);
  if (instruction.op() == spv::Op::OpExtInst) TakeDebugLine(instruction);
}

void Context::SetLocation(Id file_string, uint32_t line) {
  uint32_t& file = files_[file_string];
  if (file == 0) {
    const std::string name = binary_.Definition(file_string).StringAt(2);
    file = static_cast<uint32_t>(module().files.size());
    module().files.push_back(name.empty() ? module().files.front() : name);
  }
  builder_.set_location({.file = file, .line = line});
}

// Slang and DXC give lines this way, in place of OpLine.
void Context::TakeDebugLine(const Instruction& instruction) {
  constexpr uint32_t kDebugLine = 103;
  constexpr uint32_t kDebugNoLine = 104;
  if (instruction[4] != kDebugLine && instruction[4] != kDebugNoLine) return;
  if (binary_.Definition(instruction[3]).StringAt(2) != "NonSemantic.Shader.DebugInfo.100") return;
  if (instruction[4] == kDebugNoLine) return builder_.set_location({});
  const Instruction& source = binary_.Definition(instruction[5]);
  SetLocation(source[5], static_cast<uint32_t>(ConstantAt(instruction[6])));
}

ir::Value Context::Fusible(ir::Op op, ir::Value left, ir::Value right) {
  const ir::Type type = builder_.TypeOf(left);
  return builder_.Emit({.op = float_controls_.Rounded(op, type),
                        .type = type,
                        .operands = {left, right},
                        .may_fuse = float_controls_.MayFuse(binary_, result_, type)});
}

void Context::RefuseToCompile(absl::string_view message) {
  compilable_.Update(At(module().Describe(builder_.location()), absl::UnimplementedError(message)));
}

void Context::Spend(uint64_t scalars) {
  // Passing scalars around makes no instruction, but still takes time.
  constexpr uint64_t kMovesPerInstruction = 8;
  // Checks may not make a kernel too large.
  constexpr uint64_t kGrowthByChecks = 8;
  spent_ = SaturatingAdd(spent_, scalars);
  const uint64_t instructions = builder_.appended() / (checks_ != nullptr ? kGrowthByChecks : 1);
  if (std::max(instructions, spent_ / kMovesPerInstruction) > compiler::kMaxInstructions) {
    RefuseOverLimit("the number of instructions after inlining", compiler::kMaxInstructions);
  }
}

void Context::SpendOn(const DataType& type) {
  if (type.scalars > compiler::kMaxValueScalars) {
    RefuseOverLimit("the number of scalars in one value", compiler::kMaxValueScalars);
  }
  Spend(type.scalars);
}

}  // namespace davit::spirv
