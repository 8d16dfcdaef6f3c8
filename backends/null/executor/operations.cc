#include "backends/null/executor/operations.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "backends/null/executor/address_steps.h"
#include "backends/null/executor/assembler.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/step.h"
#include "backends/null/executor/tile_step.h"
#include "base/status.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/tiles.h"

namespace davit::null {

using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;

void OperationLowering::Add(const Instruction& instruction) {
  const Op op = instruction.op;
  const ir::Access& access = instruction.access;
  if (ir::IsArithmetic(op)) {
    AddArithmetic(instruction);
  } else if (ir::IsTileOperation(op)) {
    AddTileOperation(instruction);
  } else if (ir::IsTileLoad(op)) {
    Refuse(instruction);
  } else if (ir::IsAccess(op)) {
    AddAccess(instruction);
  } else if (ir::FormOf(op) == ir::Form::kPosition) {
    AddPosition(instruction);
  } else if (op == Op::kSize) {
    AddFact(instruction.result(), kObjectSizeFacts + access.object);
  } else if (ir::FormOf(op) == ir::Form::kSubgroup) {
    if (op != Op::kSubgroupBarrier) AddSubgroupOperation(instruction);
  } else if (op == Op::kPrint) {
    AddPrint(instruction);
  } else if (op == Op::kCheck) {
    AddCheck(instruction);
  } else if (ir::FormOf(op) != ir::Form::kOrder) {
    Refuse(instruction);
  } else if (access.scope == ir::Scope::kDevice) {
    // Within a workgroup, running in step has ordered everything already.
    assembler_.Add({.run = FenceHandler(/*total=*/true)});
  }
}

void OperationLowering::Refuse(const Instruction& instruction) {
  status_.Update(At(
      module_.Describe(instruction.location),
      absl::UnimplementedError(absl::StrCat("the null backend has no ", ir::NameOf(instruction.op),
                                            " for these types; use 32-bit ones"))));
}

// `draft` gets the instruction's operands.
void OperationLowering::AddWithOperands(const Instruction& instruction, Assembler::Draft draft) {
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    draft.operands.at(i) = Use(instruction.operands[i]);
  }
  if (draft.run == nullptr) Refuse(instruction);
  assembler_.Add(draft);
}

void OperationLowering::AddArithmetic(const Instruction& instruction) {
  const Value result = instruction.result();
  const Type type = module_.TypeOf(result);
  const Type operand = module_.TypeOf(instruction.operands[0]);
  AddWithOperands(instruction,
                  {.run = ArithmeticHandler(set_, instruction.op, type, operand, ShapeOf(result)),
                   .result = Define(result),
                   .detail = ArithmeticDetail(instruction.op, type, operand),
                   .is_scalar = ShapeOf(result) == Shape::kUniform});
}

// The steps know which lanes are active, so they need not be told.
void OperationLowering::AddSubgroupOperation(const Instruction& instruction) {
  const Op op = instruction.op;
  const Type type = module_.TypeOf(instruction.operands[0]);
  const uint64_t cluster =
      op == Op::kReduce ? module_.ConstantOf(instruction.operands[1]).value_or(1) : kSubgroupSize;
  const SubgroupForm form = {op, instruction.combine, type, static_cast<uint8_t>(cluster)};
  AddWithOperands(instruction, {.run = SubgroupHandler(set_, form),
                                .result = Define(instruction.result()),
                                .detail = std::bit_cast<uint32_t>(form)});
}

void OperationLowering::AddTileOperation(const Instruction& instruction) {
  const size_t operands = ir::TileOperandCount(instruction);
  const TileForm form = {instruction.op, static_cast<uint8_t>(operands),
                         static_cast<uint16_t>(instruction.results.size())};
  assembler_.Add({.run = TileHandler(set_, form.op), .detail = std::bit_cast<uint32_t>(form)});
  for (size_t i = 0; i < operands; ++i) Name(instruction.operands[i]);
  for (const Value result : instruction.results) {
    assembler_.Add({.run = ControlHandler(set_, Control::kEnd), .result = Define(result)});
  }
}

void OperationLowering::AddPrint(const Instruction& print) {
  const std::vector<uint8_t>& format = module_.ObjectOf(print).data;
  assembler_.Add({.run = PrintHandler(), .detail = static_cast<uint32_t>(code_.messages.size())});
  Message& message = code_.messages.emplace_back();
  message.format.assign(format.begin(), format.end());
  for (const Value value : print.operands) {
    message.types.push_back(module_.TypeOf(value));
    Name(value);
  }
}

// The result is made before the operands' last use, so it shares no register with them.
void OperationLowering::AddCheck(const Instruction& check) {
  const ir::Values& operands = check.operands;
  const bool has_result = !check.results.empty();
  assembler_.Add({.run = CheckHandler(has_result),
                  .result = has_result ? Define(check.result()) : Register::kNone,
                  .detail = static_cast<uint32_t>(module_.ConstantOf(operands[0]).value_or(0))});
  for (size_t i = 1; i < operands.size(); ++i) {
    assembler_.Add({.run = ControlHandler(set_, Control::kEnd),
                    .operands = {Use(operands[i])},
                    .detail = i == 1 ? static_cast<uint32_t>(operands.size() - 2)
                                     : ir::BytesOf(module_.TypeOf(operands[i]))});
  }
}

void OperationLowering::AddFact(Value result, uint32_t fact) {
  assembler_.Add(
      {.run = FactHandler(module_.TypeOf(result)), .result = Define(result), .detail = fact});
}

void OperationLowering::AddPosition(const Instruction& instruction) {
  const auto axis = static_cast<uint32_t>(module_.ConstantOf(instruction.operands[0]).value_or(0));
  if (instruction.op == Op::kLocalId) {
    if (local_ids_[axis] == Register::kNone) local_ids_[axis] = MakeLocalIds(axis);
    emitter_.Assign(instruction.result(), local_ids_[axis]);
  } else if (instruction.op == Op::kUnitSeat) {
    std::vector<uint32_t> seats(code_.lanes);
    for (uint32_t lane = 0; lane < code_.lanes; ++lane) seats[lane] = lane / kSubgroupSize;
    emitter_.Assign(instruction.result(), assembler_.VaryingConstant(seats));
  } else if (ir::IsOfUnit(instruction.op)) {
    AddFact(instruction.result(), instruction.op == Op::kUnitId ? kUnitIdFact : kUnitCountFact);
  } else {
    AddFact(instruction.result(),
            (instruction.op == Op::kGroupId ? kGroupIdFacts : kGroupCountFacts) + axis);
  }
}

Assembler::Register OperationLowering::MakeLocalIds(uint32_t axis) {
  const auto& size = module_.workgroup_size;
  if (size[axis] == 1) return assembler_.Constant(Type::kI32, 0);
  const uint32_t period = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
  std::vector<uint32_t> ids(code_.lanes);
  for (uint32_t lane = 0; lane < code_.lanes; ++lane) ids[lane] = lane / period % size[axis];
  return assembler_.VaryingConstant(ids);
}

void OperationLowering::AddAccess(const Instruction& instruction) {
  const ir::Access& access = instruction.access;
  if (code_.uses_addresses && access.scope != ir::Scope::kNone)
    assembler_.Add({.run = EndIfFailed});
  const bool ordered = access.scope == ir::Scope::kDevice && access.order != ir::Order::kRelaxed;
  if (ordered && access.order != ir::Order::kAcquire) {
    assembler_.Add({.run = FenceHandler(/*total=*/false)});
  }
  if (MovesFourWords(instruction)) {
    assembler_.Add({.run = instruction.op == Op::kLoad ? wide_->load_four : wide_->store_four});
  }
  for (uint32_t part = 0; part < ir::Module::AccessCount(instruction); ++part) {
    if (module_.ObjectOf(instruction).space == ir::Space::kAddressed) {
      AddAccessByAddress(instruction, part);
    } else {
      AddScalarAccess(instruction, part);
    }
  }
  if (ordered && access.order != ir::Order::kRelease) {
    assembler_.Add({.run = FenceHandler(/*total=*/false)});
  }
}

void OperationLowering::AddAccessByAddress(const Instruction& instruction, uint32_t part) {
  AccessForm form = {module_.AccessType(instruction), Type::kI64, Shape::kVarying};
  const auto site = static_cast<uint32_t>(code_.address_sites.size());
  code_.address_sites.push_back(SiteOf(module_, instruction, part));
  if (instruction.op == Op::kStore) {
    assembler_.Add({.run = AddressHandler(Op::kStore, form),
                    .operands = {Use(instruction.operands[0]), Use(instruction.operands[1 + part])},
                    .detail = site});
    return;
  }
  const Value result = instruction.results[part];
  form.shape = ShapeOf(result);
  AddWithOperands(
      instruction,
      {.run = AddressHandler(instruction.op, form), .result = Define(result), .detail = site});
}

void OperationLowering::AddScalarAccess(const Instruction& instruction, uint32_t part) {
  const ir::Space space = module_.ObjectOf(instruction).space;
  const Value index = instruction.operands[0];
  AccessForm form = {module_.AccessType(instruction), module_.TypeOf(index), Shape::kVarying};
  const uint32_t bytes = ir::BytesOf(form.scalar);
  const uint32_t place = code_.memory.AddPlace(instruction.access, bytes, uint64_t{part} * bytes);
  if (instruction.op == Op::kStore) {
    const Value value = instruction.operands[1 + part];
    if (space != ir::Space::kPrivate && ShapeOf(index) == Shape::kUniform)
      form.shape = ShapeOf(value);
    Assembler::Draft store = DraftAccess(Op::kStore, form, place);
    store.operands = {Use(index), Use(value)};
    assembler_.Add(store);
    return;
  }
  const Value result = instruction.results[part];
  form.shape = ShapeOf(result);
  Assembler::Draft draft = instruction.op == Op::kLoad
                               ? DraftAccess(Op::kLoad, form, place)
                               : Assembler::Draft{.run = AtomicHandler(instruction.op, form,
                                                                       space == ir::Space::kBuffer),
                                                  .detail = place};
  draft.result = Define(result);
  AddWithOperands(instruction, draft);
  if (form.scalar == Type::kBool) {
    emitter_.Assign(result, emitter_.AddComparison(Op::kNe, Type::kI8, form.shape, Use(result), 0));
  }
}

// A load or a store, without its registers.
Assembler::Draft OperationLowering::DraftAccess(Op op, AccessForm form, uint32_t place) const {
  Assembler::Draft draft = {.run = op == Op::kLoad ? LoadHandler(form) : StoreHandler(form),
                            .detail = place,
                            .is_scalar = form.shape == Shape::kUniform};
  if (wide_ != nullptr && !draft.is_scalar && form.index == Type::kI32) {
    draft.inner = std::exchange(draft.run, wide_->access(op, form.scalar));
  }
  return draft;
}

// The words of a private object are not side by side.
bool OperationLowering::MovesFourWords(const Instruction& access) const {
  const ir::Space space = module_.ObjectOf(access).space;
  const Value index = access.operands[0];
  return wide_ != nullptr && ir::Module::AccessCount(access) == 4 &&
         ir::BytesOf(module_.AccessType(access)) == 4 && module_.TypeOf(index) == Type::kI32 &&
         ShapeOf(index) == Shape::kVarying && space != ir::Space::kPrivate &&
         space != ir::Space::kAddressed;
}

// Adds a step that never runs, and gives the one before it another operand.
void OperationLowering::Name(Value value) {
  assembler_.Add({.run = ControlHandler(set_, Control::kEnd), .operands = {Use(value)}});
}

}  // namespace davit::null
