// A construct that does not split becomes plain jumps. One that splits keeps a mask of the lanes
// that have arrived at its end. An exit adds the active lanes to that mask, and goes to the nearest
// place where others may be waiting: the next region, or the end, of the innermost construct that
// splits. So an exit costs the same from any depth, and lanes meet again as ir.h promises.

#include "backends/null/executor/lowering.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "backends/null/executor/address_steps.h"
#include "backends/null/executor/assembler.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/memory_map.h"
#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "base/status.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/tiles.h"

namespace davit::null {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;
using Register = Assembler::Register;
using Target = Assembler::Target;

class Lowering {
 public:
  Lowering(const ir::Module& module, InstructionSet set, Code& code)
      : module_(module),
        uniformity_(module),
        set_(set),
        code_(code),
        assembler_(static_cast<uint32_t>(DivideRoundingUp(code.lanes, kSubgroupSize))),
        registers_(module.value_count()),
        frames_(module.label_count()) {}

  absl::Status Run() && {
    const Target end = assembler_.NewTarget();
    AddRegion(module_.body, /*resume=*/end, /*falls_to=*/ir::kKernelLabel);
    assembler_.Bind(end);
    AddControl(Control::kEnd);
    code_.assembly = std::move(assembler_).Finish();
    return status_;
  }

 private:
  struct Frame {
    const Instruction* construct = nullptr;
    Target start = Target::kNone;
    Target end = Target::kNone;
    Register arrived = Register::kNone;  // If it splits.
  };

  static constexpr ir::Label kNoLabel = UINT32_MAX;

  Shape ShapeOf(Value value) const {
    return uniformity_.IsUniform(value) ? Shape::kUniform : Shape::kVarying;
  }

  Register Define(Value value) {
    return registers_[value.id] = assembler_.NewRegister(module_.TypeOf(value), ShapeOf(value));
  }

  Register Use(Value value) {
    if (const auto bits = module_.ConstantOf(value)) {
      return assembler_.Constant(module_.TypeOf(value), *bits);
    }
    return registers_[value.id];
  }

  Register NewMask() { return assembler_.NewRegister(Type::kI32, Shape::kUniform); }

  void AddControl(Control control, std::array<Register, 3> operands = {},
                  Target target = Target::kNone) {
    assembler_.Add({.run = ControlHandler(set_, control), .operands = operands, .target = target});
  }

  // `to` has the type and the shape of `like`.
  void AddMove(Register to, Register from, Value like, bool masked = false) {
    assembler_.Add({.run = MoveHandler(set_, module_.TypeOf(like), ShapeOf(like), masked),
                    .result = to,
                    .operands = {from}});
  }

  Register AddComparison(Op op, Type type, Shape shape, Register left, uint64_t right) {
    const Register result = assembler_.NewRegister(Type::kBool, shape);
    assembler_.Add({.run = ArithmeticHandler(set_, op, Type::kBool, type, shape),
                    .result = result,
                    .operands = {left, assembler_.Constant(type, right)}});
    return result;
  }

  // `resume` is where to go when the active lanes have all arrived somewhere. The region is
  // followed directly by the end of the construct `falls_to`.
  void AddRegion(const ir::Region& region, Target resume, ir::Label falls_to) {
    for (const Instruction& instruction : region.body) {
      if (ir::IsConstruct(instruction.op)) {
        AddConstruct(instruction, resume);
      } else if (instruction.op == Op::kExit) {
        AddExit(instruction, resume, falls_to);
      } else if (instruction.op == Op::kRepeat) {
        AddRepeat(instruction);
      } else {
        AddOperation(instruction);
      }
    }
  }

  void AddConstruct(const Instruction& construct, Target outer_resume) {
    const bool splits = uniformity_.Splits(construct.label);
    const bool branches = construct.op == Op::kIf || construct.op == Op::kSwitch;
    const Register choice = branches ? AddChoice(construct) : Register::kNone;
    const std::vector<Register> parameters = AddParameters(construct);
    for (const Value result : construct.results) Define(result);
    const Frame frame = {.construct = &construct,
                         .start = assembler_.NewTarget(),
                         .end = assembler_.NewTarget(),
                         .arrived = splits ? NewMask() : Register::kNone};
    frames_[construct.label] = frame;

    const Target resume = splits ? frame.end : outer_resume;
    if (branches && ShapeOf(construct.operands[0]) == Shape::kVarying) {
      AddDivergentBranch(frame, choice);
    } else {
      if (splits) AddControl(Control::kClear, {frame.arrived});
      if (construct.op == Op::kLoop) {
        assembler_.Bind(frame.start);
        assembler_.OpenLoop(parameters);
        AddRegion(construct.regions[0], resume, construct.label);
        assembler_.CloseLoop();
      } else {
        AddUniformBranch(construct, choice, resume);
      }
    }
    assembler_.Bind(frame.end);
    if (splits) AddControl(Control::kResume, {frame.arrived}, outer_resume);
  }

  // The condition of an if, or the number of a switch's region.
  Register AddChoice(const Instruction& branch) {
    const Value selector = branch.operands[0];
    if (branch.op == Op::kIf) return Use(selector);
    CaseTable& table = code_.case_tables.emplace_back();
    table.default_region = static_cast<uint32_t>(branch.regions.size() - 1);
    for (uint32_t region = 0; region < table.default_region; ++region) {
      for (const uint64_t bits : branch.regions[region].cases) {
        table.regions.emplace_back(bits, region);
      }
    }
    std::sort(table.regions.begin(), table.regions.end());
    const Register choice = assembler_.NewRegister(Type::kI32, ShapeOf(selector));
    assembler_.Add({.run = CaseHandler(module_.TypeOf(selector), ShapeOf(selector)),
                    .result = choice,
                    .operands = {Use(selector)},
                    .detail = static_cast<uint32_t>(code_.case_tables.size() - 1)});
    return choice;
  }

  std::vector<Register> AddParameters(const Instruction& construct) {
    std::vector<Register> parameters;
    for (const Value parameter : construct.regions[0].parameters) {
      const Register first = Use(construct.operands[parameters.size()]);
      parameters.push_back(Define(parameter));
      AddMove(parameters.back(), first, parameter);
    }
    return parameters;
  }

  // A block is a branch with one region.
  void AddUniformBranch(const Instruction& branch, Register choice, Target resume) {
    std::vector<Target> starts(branch.regions.size());
    for (Target& start : starts) start = assembler_.NewTarget();
    if (branch.op == Op::kIf) AddControl(Control::kJumpUnless, {choice}, starts[1]);
    if (branch.op == Op::kSwitch) {
      AddControl(Control::kSkip, {choice});
      for (const Target start : starts) AddControl(Control::kJump, {}, start);
    }
    for (size_t region = 0; region < starts.size(); ++region) {
      assembler_.Bind(starts[region]);
      AddRegion(branch.regions[region], resume,
                region + 1 == starts.size() ? branch.label : kNoLabel);
    }
  }

  void AddDivergentBranch(const Frame& frame, Register choice) {
    const Instruction& branch = *frame.construct;
    const Register waiting = NewMask();
    AddControl(Control::kFork, {frame.arrived, waiting});
    for (size_t region = 0; region + 1 < branch.regions.size(); ++region) {
      const Target next = assembler_.NewTarget();
      const Register takes = branch.op == Op::kIf ? choice
                                                  : AddComparison(Op::kEq, Type::kI32,
                                                                  Shape::kVarying, choice, region);
      AddControl(Control::kTake, {waiting, takes}, next);
      AddRegion(branch.regions[region], next, kNoLabel);
      assembler_.Bind(next);
      AddControl(Control::kResume, {waiting}, frame.end);
    }
    AddRegion(branch.regions.back(), frame.end, kNoLabel);
  }

  void AddExit(const Instruction& exit, Target resume, ir::Label falls_to) {
    const bool splits = uniformity_.Splits(exit.label);
    if (exit.label == ir::kKernelLabel) {
      AddControl(splits ? Control::kJump : Control::kEnd, {}, resume);
      return;
    }
    const Frame& frame = frames_[exit.label];
    for (size_t i = 0; i < exit.operands.size(); ++i) {
      const Value result = frame.construct->results[i];
      AddMove(Use(result), Use(exit.operands[i]), result, /*masked=*/splits);
    }
    if (splits) {
      AddControl(Control::kArrive, {frame.arrived}, resume);
    } else if (exit.label != falls_to) {
      AddControl(Control::kJump, {}, frame.end);
    }
  }

  // No mask is needed: a lane that has left the loop never reads a parameter again.
  void AddRepeat(const Instruction& repeat) {
    const Frame& frame = frames_[repeat.label];
    const ir::Values& parameters = frame.construct->regions[0].parameters;
    absl::flat_hash_set<Register> overwritten;
    for (const Value parameter : parameters) overwritten.insert(Use(parameter));
    for (const Value operand : repeat.operands) assembler_.Mention(Use(operand));

    std::vector<std::pair<Value, Register>> moves;
    for (size_t i = 0; i < parameters.size(); ++i) {
      Register next = Use(repeat.operands[i]);
      if (next == Use(parameters[i])) continue;
      if (overwritten.contains(next)) {
        const Value like = parameters[i];
        const Register saved = assembler_.NewRegister(module_.TypeOf(like), ShapeOf(like));
        AddMove(saved, std::exchange(next, saved), like);
      } else if (assembler_.Coalesce(next, Use(parameters[i]))) {
        continue;
      }
      moves.emplace_back(parameters[i], next);
    }
    for (const auto& [parameter, next] : moves) AddMove(Use(parameter), next, parameter);
    for (const Value parameter : parameters) assembler_.Mention(Use(parameter));
    AddControl(Control::kJump, {}, frame.start);
  }

  void AddOperation(const Instruction& instruction) {
    const Op op = instruction.op;
    const ir::Access& access = instruction.access;
    if (op == Op::kBitcast) {
      registers_[instruction.result().id] = Use(instruction.operands[0]);
    } else if (ir::IsArithmetic(op)) {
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

  void Refuse(const Instruction& instruction) {
    status_.Update(At(module_.Describe(instruction.location),
                      absl::UnimplementedError(absl::StrCat("the null backend has no ",
                                                            ir::NameOf(instruction.op),
                                                            " for these types; use 32-bit ones"))));
  }

  // `draft` gets the instruction's operands.
  void AddWithOperands(const Instruction& instruction, Assembler::Draft draft) {
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      draft.operands.at(i) = Use(instruction.operands[i]);
    }
    if (draft.run == nullptr) Refuse(instruction);
    assembler_.Add(draft);
  }

  void AddArithmetic(const Instruction& instruction) {
    const Value result = instruction.result();
    const Type type = module_.TypeOf(result);
    const Type operand = module_.TypeOf(instruction.operands[0]);
    AddWithOperands(instruction,
                    {.run = ArithmeticHandler(set_, instruction.op, type, operand, ShapeOf(result)),
                     .result = Define(result),
                     .detail = ArithmeticDetail(instruction.op, type, operand)});
  }

  // The steps know which lanes are active, so they need not be told.
  void AddSubgroupOperation(const Instruction& instruction) {
    const Op op = instruction.op;
    const Type type = module_.TypeOf(instruction.operands[0]);
    const uint64_t cluster =
        op == Op::kReduce ? module_.ConstantOf(instruction.operands[1]).value_or(1) : kSubgroupSize;
    AddWithOperands(instruction, {.run = SubgroupHandler(op, type),
                                  .result = Define(instruction.result()),
                                  .detail = CombinationDetail(instruction.combine, type,
                                                              static_cast<uint32_t>(cluster))});
  }

  void AddTileOperation(const Instruction& instruction) {
    const size_t operands = ir::TileOperandCount(instruction);
    assembler_.Add({.run = TileHandler(),
                    .detail = TileDetail(instruction.op, operands, instruction.results.size())});
    for (size_t i = 0; i < operands; ++i) AddControl(Control::kEnd, {Use(instruction.operands[i])});
    for (const Value result : instruction.results) {
      assembler_.Add({.run = ControlHandler(set_, Control::kEnd), .result = Define(result)});
    }
  }

  void AddPrint(const Instruction& print) {
    const std::vector<uint8_t>& format = module_.ObjectOf(print).data;
    assembler_.Add({.run = PrintHandler(), .detail = static_cast<uint32_t>(code_.messages.size())});
    Message& message = code_.messages.emplace_back();
    message.format.assign(format.begin(), format.end());
    for (const Value value : print.operands) {
      message.types.push_back(module_.TypeOf(value));
      AddControl(Control::kEnd, {Use(value)});
    }
  }

  // The result is made before the operands' last use, so it shares no register with them.
  void AddCheck(const Instruction& check) {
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

  void AddFact(Value result, uint32_t fact) {
    assembler_.Add({.run = FactHandler(set_, module_.TypeOf(result)),
                    .result = Define(result),
                    .detail = fact});
  }

  void AddPosition(const Instruction& instruction) {
    const auto axis =
        static_cast<uint32_t>(module_.ConstantOf(instruction.operands[0]).value_or(0));
    if (instruction.op == Op::kLocalId) {
      if (local_ids_[axis] == Register::kNone) local_ids_[axis] = MakeLocalIds(axis);
      registers_[instruction.result().id] = local_ids_[axis];
    } else {
      AddFact(instruction.result(),
              (instruction.op == Op::kGroupId ? kGroupIdFacts : kGroupCountFacts) + axis);
    }
  }

  Register MakeLocalIds(uint32_t axis) {
    const auto& size = module_.workgroup_size;
    if (size[axis] == 1) return assembler_.Constant(Type::kI32, 0);
    const uint32_t period = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    std::vector<uint32_t> ids(code_.lanes);
    for (uint32_t lane = 0; lane < code_.lanes; ++lane) ids[lane] = lane / period % size[axis];
    return assembler_.VaryingConstant(ids);
  }

  void AddAccess(const Instruction& instruction) {
    const ir::Access& access = instruction.access;
    if (code_.uses_addresses && access.scope != ir::Scope::kNone)
      assembler_.Add({.run = EndIfFailed});
    const bool ordered = access.scope == ir::Scope::kDevice && access.order != ir::Order::kRelaxed;
    if (ordered && access.order != ir::Order::kAcquire) {
      assembler_.Add({.run = FenceHandler(/*total=*/false)});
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

  void AddAccessByAddress(const Instruction& instruction, uint32_t part) {
    AccessForm form = {module_.AccessType(instruction), Type::kI64, Shape::kVarying};
    const auto site = static_cast<uint32_t>(code_.address_sites.size());
    code_.address_sites.push_back(SiteOf(module_, instruction, part));
    if (instruction.op == Op::kStore) {
      assembler_.Add(
          {.run = AddressHandler(Op::kStore, form),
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

  void AddScalarAccess(const Instruction& instruction, uint32_t part) {
    const ir::Space space = module_.ObjectOf(instruction).space;
    const Value index = instruction.operands[0];
    AccessForm form = {module_.AccessType(instruction), module_.TypeOf(index), Shape::kVarying};
    const uint32_t bytes = ir::BytesOf(form.scalar);
    const uint32_t place = code_.memory.AddPlace(instruction.access, bytes, uint64_t{part} * bytes);
    if (instruction.op == Op::kStore) {
      const Value value = instruction.operands[1 + part];
      if (space != ir::Space::kPrivate && uniformity_.IsUniform(index)) form.shape = ShapeOf(value);
      assembler_.Add(
          {.run = StoreHandler(set_, form), .operands = {Use(index), Use(value)}, .detail = place});
      return;
    }
    const Value result = instruction.results[part];
    form.shape = ShapeOf(result);
    const Handler handler = instruction.op == Op::kLoad
                                ? LoadHandler(set_, form)
                                : AtomicHandler(instruction.op, form, space == ir::Space::kBuffer);
    AddWithOperands(instruction, {.run = handler, .result = Define(result), .detail = place});
    if (form.scalar == Type::kBool) {
      registers_[result.id] = AddComparison(Op::kNe, Type::kI8, form.shape, Use(result), 0);
    }
  }

  const ir::Module& module_;
  const ir::Uniformity uniformity_;
  InstructionSet set_;
  Code& code_;
  Assembler assembler_;
  std::vector<Register> registers_;  // By value.
  std::vector<Frame> frames_;        // By label.
  std::array<Register, 3> local_ids_ = {};
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Code> LowerToSteps(const ir::Module& module, InstructionSet set) {
  const auto [x, y, z] = module.workgroup_size;
  const uint64_t lanes = SaturatingMultiply(uint64_t{x} * y, z);
  if (lanes == 0 || lanes > kMaxLanes) {
    return absl::InvalidArgumentError(absl::StrCat("the workgroup size is ", x, "x", y, "x", z,
                                                   "; use 1 to ", kMaxLanes, " invocations"));
  }
  const ir::Effects effects = ir::FindEffects(module);
  Code code = {.lanes = static_cast<uint32_t>(lanes),
               .shared_bytes = ir::LayOut(module, effects, ir::Space::kWorkgroup).static_bytes,
               .deterministic = effects.deterministic,
               .memory = MemoryMap(module, effects, static_cast<uint32_t>(lanes))};
  code.uses_addresses = effects.uses_addresses;
  DAVIT_RETURN_IF_ERROR(Lowering(module, set, code).Run());
  return code;
}

}  // namespace davit::null
