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
#include "backends/null/executor/assembler.h"
#include "backends/null/executor/chains.h"
#include "backends/null/executor/emitter.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/memory_map.h"
#include "backends/null/executor/operations.h"
#include "backends/null/executor/schedule.h"
#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "base/status.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/ir/ir.h"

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
        schedule_(module, uniformity_),
        code_(code),
        emitter_(module, uniformity_, schedule_, set, code.lanes),
        assembler_(emitter_.assembler()),
        operations_(emitter_, code),
        chains_(emitter_, schedule_),
        frames_(module.label_count()) {}

  absl::Status Run() && {
    for (const Instruction* instruction : schedule_.prologue()) operations_.Add(*instruction);
    assembler_.StartBody();
    const Target end = assembler_.NewTarget();
    AddRegion(module_.body, /*resume=*/end, /*falls_to=*/ir::kKernelLabel);
    assembler_.Bind(end);
    AddControl(Control::kEnd);
    code_.assembly = std::move(assembler_).Finish();
    return operations_.status();
  }

 private:
  struct Frame {
    const Instruction* construct = nullptr;
    Target start = Target::kNone;
    Target end = Target::kNone;
    Target after = Target::kNone;        // Where its lanes have met again.
    Register arrived = Register::kNone;  // If it splits.
  };

  static constexpr ir::Label kNoLabel = UINT32_MAX;

  Shape ShapeOf(Value value) const { return emitter_.ShapeOf(value); }
  Register Use(Value value) { return emitter_.Use(value); }

  Register NewMask() { return assembler_.NewRegister(Type::kI32, Shape::kUniform); }

  void AddControl(Control control, std::array<Register, 3> operands = {},
                  Target target = Target::kNone, uint32_t detail = 0) {
    // Masks are written whole by the steps that take them as operands, and never as a result.
    assembler_.Add({.run = ControlHandler(emitter_.set(), control),
                    .operands = operands,
                    .target = target,
                    .detail = detail,
                    .is_scalar = control == Control::kJumpUnless || control == Control::kSkip});
  }

  // `to` has the type and the shape of `like`.
  void AddMove(Register to, Register from, Value like, bool masked = false) {
    assembler_.Add({.run = MoveHandler(emitter_.set(), module_.TypeOf(like), ShapeOf(like), masked),
                    .result = to,
                    .operands = {from},
                    .is_scalar = ShapeOf(like) == Shape::kUniform});
  }

  // `resume` is where to go when the active lanes have all arrived somewhere. The region is
  // followed directly by the end of the construct `falls_to`.
  void AddRegion(const ir::Region& region, Target resume, ir::Label falls_to) {
    for (const Instruction* next : schedule_.OrderOf(region)) {
      const Instruction& instruction = *next;
      if (chains_.Offer(instruction)) continue;
      chains_.Finish();
      if (ir::IsConstruct(instruction.op)) {
        AddConstruct(instruction, resume);
      } else if (instruction.op == Op::kExit) {
        AddExit(instruction, resume, falls_to);
      } else if (instruction.op == Op::kRepeat) {
        AddRepeat(instruction);
      } else {
        operations_.Add(instruction);
      }
    }
  }

  void AddConstruct(const Instruction& construct, Target outer_resume) {
    const bool splits = uniformity_.Splits(construct.label);
    const bool branches = construct.op == Op::kIf || construct.op == Op::kSwitch;
    const Register choice = branches ? AddChoice(construct) : Register::kNone;
    const std::vector<Register> parameters = AddParameters(construct);
    for (const Value result : construct.results) emitter_.Define(result);
    const Frame frame = {.construct = &construct,
                         .start = assembler_.NewTarget(),
                         .end = assembler_.NewTarget(),
                         .after = assembler_.NewTarget(),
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
    assembler_.Bind(frame.after);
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
                    .detail = static_cast<uint32_t>(code_.case_tables.size() - 1),
                    .is_scalar = ShapeOf(selector) == Shape::kUniform});
    return choice;
  }

  std::vector<Register> AddParameters(const Instruction& construct) {
    std::vector<Register> parameters;
    for (const Value parameter : construct.regions[0].parameters) {
      const Register first = Use(construct.operands[parameters.size()]);
      parameters.push_back(emitter_.Define(parameter));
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

  // An if whose region `idle` only leaves it. Those lanes have arrived at once.
  void AddOneSidedBranch(const Frame& frame, Register condition, size_t idle) {
    const Instruction& branch = *frame.construct;
    const ir::Values& defaults = branch.regions[idle].body.front().operands;
    for (size_t i = 0; i < defaults.size(); ++i) {
      AddMove(Use(branch.results[i]), Use(defaults[i]), branch.results[i]);
    }
    AddControl(Control::kBranch, {frame.arrived, condition}, frame.after,
               idle == 0 ? kAllLanes : 0);
    AddRegion(branch.regions[1 - idle], frame.end, branch.label);
  }

  void AddDivergentBranch(const Frame& frame, Register choice) {
    const Instruction& branch = *frame.construct;
    for (size_t region = 0; branch.op == Op::kIf && region < 2; ++region) {
      const Instruction& first = branch.regions[region].body.front();
      if (first.op == Op::kExit && first.label == branch.label) {
        return AddOneSidedBranch(frame, choice, region);
      }
    }
    const Register waiting = NewMask();
    AddControl(Control::kFork, {frame.arrived, waiting});
    for (size_t region = 0; region + 1 < branch.regions.size(); ++region) {
      const Target next = assembler_.NewTarget();
      const Register takes =
          branch.op == Op::kIf
              ? choice
              : emitter_.AddComparison(Op::kEq, Type::kI32, Shape::kVarying, choice, region);
      AddControl(Control::kTake, {waiting, takes}, next);
      AddRegion(branch.regions[region], next, kNoLabel);
      assembler_.Bind(next);
      AddControl(Control::kResume, {waiting}, frame.end);
    }
    AddRegion(branch.regions.back(), frame.end, branch.label);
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
    if (splits && exit.label == falls_to) {
      AddControl(Control::kJoin, {frame.arrived}, frame.after);
    } else if (splits) {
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

  const ir::Module& module_;
  const ir::Uniformity uniformity_;
  const Schedule schedule_;
  Code& code_;
  Emitter emitter_;
  Assembler& assembler_;
  OperationLowering operations_;
  ChainLowering chains_;
  std::vector<Frame> frames_;  // By label.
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
