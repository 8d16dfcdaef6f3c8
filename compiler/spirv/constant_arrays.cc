#include "compiler/spirv/constant_arrays.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/types/span.h"

namespace davit::spirv {
namespace {

bool IsConstantArray(Context& context, Id id) {
  const Instruction& definition = context.binary().Definition(id);
  if (definition.op() != spv::Op::OpConstantComposite &&
      definition.op() != spv::Op::OpSpecConstantComposite &&
      !IsReplicatedConstant(definition.op())) {
    return false;
  }
  const DataType& type = context.Type(definition.type());
  return type.is(DataType::Kind::kArray) && !type.holds_pointer;
}

// Besides OpStore's: the operands that may be pointers through which something is written.
absl::Span<const Id> WritableOperands(const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::Op::OpCopyMemory:
      return instruction.From(1).subspan(0, 1);
    case spv::Op::OpCopyObject:
      return instruction.From(3);
    case spv::Op::OpFunctionCall:
      return instruction.From(4);
    case spv::Op::OpExtInst:
      if (instruction[4] != GLSLstd450Modf && instruction[4] != GLSLstd450Frexp) return {};
      return instruction.From(5);
    default:
      return {};
  }
}

}  // namespace

void ConstantArrays::Survey(Id function) {
  if (!surveyed_.insert(function).second) return;
  const Binary& binary = context_.binary();
  absl::flat_hash_map<Id, Id> variables;  // By pointer. A definition stands before its uses.
  absl::flat_hash_set<Id> changing;
  const auto note_change = [&](Id pointer) {
    if (variables.contains(pointer)) changing.insert(variables.at(pointer));
  };
  const auto note_store = [&](Id pointer, Id value) {
    if (!variables.contains(pointer)) return;
    if (variables.at(pointer) != pointer || !IsConstantArray(context_, value) ||
        constants_.emplace(pointer, value).first->second != value) {
      note_change(pointer);
    }
  };
  for (const Id label : binary.FunctionAt(function).blocks) {
    for (const Instruction& instruction : binary.BlockAt(label).body) {
      const spv::Op op = instruction.op();
      if (op == spv::Op::OpVariable) {
        variables[instruction.result()] = instruction.result();
        if (instruction.size() > 4) note_store(instruction.result(), instruction[4]);
      } else if (op == spv::Op::OpStore) {
        note_store(instruction[1], instruction[2]);
      } else if ((op == spv::Op::OpAccessChain || op == spv::Op::OpInBoundsAccessChain) &&
                 variables.contains(instruction[3])) {
        const Id variable = variables.at(instruction[3]);
        variables[instruction.result()] = variable;
      }
      for (const Id operand : WritableOperands(instruction)) note_change(operand);
    }
  }
  for (const Id variable : changing) constants_.erase(variable);
}

// A load that comes before the store sees the constant; it had no defined value.
bool ConstantArrays::Translate(const Instruction& instruction) {
  if (instruction.op() == spv::Op::OpStore) return constants_.contains(instruction[1]);
  if (instruction.op() != spv::Op::OpVariable || !constants_.contains(instruction.result())) {
    return false;
  }
  const Id constant = constants_.at(instruction.result());
  if (!tables_.contains(constant)) {
    tables_.emplace(constant, MakeTable(constant, instruction.result()));
  }
  context_.Define(instruction, tables_.at(constant));
  return true;
}

Pointer ConstantArrays::MakeTable(Id constant, Id variable) {
  const Item& array = context_.Get(constant);
  Pointer table =
      context_.NewVariable(ir::Space::kTable, context_.binary().Name(variable), *array.type);
  ir::Module& module = context_.module();
  ir::Object& object = module.objects[table.objects[0]];
  object.data.resize(array.type->packed_bytes);
  size_t position = 0;
  table.view.ForEachScalar(0, [&](const View& scalar, uint64_t offset) {
    const uint64_t bits = module.ConstantOf(array.scalars.at(position++)).value_or(0);
    std::memcpy(&object.data[offset], &bits, scalar.type->packed_bytes);
  });
  return table;
}

}  // namespace davit::spirv
