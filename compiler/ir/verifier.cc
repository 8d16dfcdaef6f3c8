#include "compiler/ir/verifier.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "compiler/ir/rounding.h"
#include "compiler/ir/tiles.h"

namespace davit::ir {
namespace {

bool IsValidConversion(Op op, Type from, Type to) {
  switch (NearestForm(op)) {
    case Op::kZeroExtend:
    case Op::kSignExtend:
      return IsInteger(from) && IsInteger(to) && from < to;
    case Op::kNarrow:
      return IsInteger(from) && IsInteger(to) && from > to;
    case Op::kUToF:
    case Op::kSToF:
      return IsInteger(from) && IsFloat(to);
    case Op::kFToU:
    case Op::kFToS:
      return IsFloat(from) && IsInteger(to);
    case Op::kFToF:
      return IsFloat(from) && IsFloat(to) && from != to;
    default:
      return BitsOf(from) == BitsOf(to) && from != to;
  }
}

bool CanCombine(Op op, Type type) {
  const bool of_two = FormOf(op) == Form::kFloatBinary
                          ? IsFloat(type)
                          : IsInteger(type) && FormOf(op) <= Form::kBitwise;
  return of_two && InfoOf(op).commutes;
}

class Verifier {
 public:
  explicit Verifier(const Module& module)
      : module_(module),
        states_(module.value_count(), State::kUndefined),
        open_(module.label_count()) {}

  absl::Status Run() {
    const Instruction kernel = {.op = Op::kBlock};
    open_[kKernelLabel] = &kernel;
    return CheckRegion(module_.body, kernel);
  }

 private:
  enum class State : uint8_t { kUndefined, kVisible, kExpired };

  absl::Status Fault(const Instruction& instruction, absl::string_view what) const {
    return At(module_.Describe(instruction.location),
              absl::InternalError(absl::StrCat("invalid IR: ", NameOf(instruction.op), " ", what)));
  }

  bool Are(const Values& values, std::initializer_list<Type> types) const {
    return std::ranges::equal(values, types, {},
                              [&](Value value) { return module_.TypeOf(value); });
  }

  bool AreAlike(const Values& left, const Values& right) const {
    return std::ranges::equal(left, right, [&](Value first, Value second) {
      return module_.TypeOf(first) == module_.TypeOf(second);
    });
  }

  bool ArithmeticFits(const Instruction& instruction) const {
    const Values& operands = instruction.operands;
    if (operands.empty() || instruction.results.size() != 1) return false;
    const Type result = module_.TypeOf(instruction.result());
    const Type first = module_.TypeOf(operands[0]);
    switch (FormOf(instruction.op)) {
      case Form::kInteger:
        return IsInteger(result) && Are(operands, {result, result});
      case Form::kBitwise:
        return !IsFloat(result) && Are(operands, {result, result});
      case Form::kShift:
        return IsInteger(result) && Are(operands, {result, Type::kI32});
      case Form::kWord:
        return result == Type::kI32 && Are(operands, {result});
      case Form::kDot:
        return result == Type::kI32 && Are(operands, {result, result, result});
      case Form::kIntegerCompare:
        return result == Type::kBool && IsInteger(first) && Are(operands, {first, first});
      case Form::kFloatUnary:
        return IsFloat(result) && Are(operands, {result});
      case Form::kFloatBinary:
        return IsFloat(result) && Are(operands, {result, result});
      case Form::kFloatTernary:
        return IsFloat(result) && Are(operands, {result, result, result});
      case Form::kFloatCompare:
        return result == Type::kBool && IsFloat(first) && Are(operands, {first, first});
      case Form::kApproximate:
        return result == Type::kF32 && Are(operands, {result});
      case Form::kSelect:
        return Are(operands, {Type::kBool, result, result});
      default:
        return operands.size() == 1 && IsValidConversion(instruction.op, first, result);
    }
  }

  bool AccessFits(const Instruction& instruction) const {
    const Op op = instruction.op;
    const Values& operands = instruction.operands;
    const bool is_atomic = FormOf(op) == Form::kAtomic;
    const bool is_load = FormOf(op) == Form::kLoad;
    if (operands.size() < (is_load ? 1 : 2)) return false;
    if (instruction.results.empty() != (op == Op::kStore)) return false;
    if (is_load && operands.size() != 1) return false;
    if (IsTileLoad(op) && !TileLoadFits(module_, instruction)) return false;
    if (is_atomic && operands.size() != (op == Op::kAtomicCompareExchange ? 3 : 2)) return false;

    const Type index = module_.TypeOf(operands[0]);
    const Type type = module_.AccessType(instruction);
    const auto has_type = [&](Value value) { return module_.TypeOf(value) == type; };
    const Access& access = instruction.access;
    const uint64_t bytes = BytesOf(type);
    const bool is_placed = module_.ObjectOf(instruction).space == Space::kAddressed
                               ? index == Type::kI64 && access.stride == 1 && !access.checked
                               : (access.stride % bytes == 0 || access.alignment >= bytes) &&
                                     access.offset % bytes == 0;
    return (index == Type::kI32 || index == Type::kI64) &&
           (!is_atomic || IsFloatAtomic(op) == IsFloat(type)) &&
           (access.stride != 0 || module_.ConstantOf(operands[0]) == 0) &&
           std::all_of(operands.begin() + 1, operands.end(), has_type) &&
           std::ranges::all_of(instruction.results, has_type) &&
           (!is_atomic || (instruction.results.size() == 1 && access.scope != Scope::kNone)) &&
           is_placed && access.offset + bytes * Module::AccessCount(instruction) <= access.extent;
  }

  bool SubgroupFits(const Instruction& instruction) const {
    const Op op = instruction.op;
    Values own = instruction.operands;
    if (own.size() > OwnOperandCount(op) && module_.TypeOf(own.back()) == Type::kI32) {
      own.pop_back();
    }
    if (op == Op::kSubgroupBarrier) {
      return own.empty() && instruction.results.empty() && instruction.access.scope != Scope::kNone;
    }
    if (instruction.results.size() != 1) return false;
    const Type type = module_.TypeOf(instruction.result());
    if (op == Op::kBallot) return type == Type::kI32 && Are(own, {Type::kBool});
    if (op == Op::kScan) return Are(own, {type}) && CanCombine(instruction.combine, type);
    if (type == Type::kBool || !Are(own, {type, Type::kI32})) return false;
    if (op != Op::kReduce) return true;
    const uint64_t cluster = module_.ConstantOf(own[1]).value_or(0);
    return std::has_single_bit(cluster) && cluster <= kSubgroupLanes &&
           CanCombine(instruction.combine, type);
  }

  bool PrintFits(const Instruction& print) const {
    const auto is_printable = [&](Value value) {
      const Type type = module_.TypeOf(value);
      return type == Type::kI32 || type == Type::kI64 || type == Type::kF64;
    };
    return module_.ObjectOf(print).space == Space::kTable && print.results.empty() &&
           print.operands.size() <= kMostPrintedValues &&
           std::ranges::all_of(print.operands, is_printable);
  }

  bool OriginFits(const Instruction& instruction) const {
    const Values& operands = instruction.operands;
    if (instruction.results.size() != 1) return false;
    const Type result = module_.TypeOf(instruction.result());
    return instruction.op == Op::kTaint ? Are(operands, {result, Type::kI32})
                                        : result == Type::kI32 && operands.size() == 1;
  }

  bool CheckFits(const Instruction& check) const {
    const Values& operands = check.operands;
    return operands.size() >= 2 && module_.IsConstant(operands[0]) &&
           Are({operands[0], operands[1]}, {Type::kI32, Type::kBool}) &&
           (check.results.empty() || Are(check.results, {Type::kI32}));
  }

  bool ConstructFits(const Instruction& construct) const {
    const Values& operands = construct.operands;
    const std::vector<Region>& regions = construct.regions;
    switch (construct.op) {
      case Op::kBlock:
        return regions.size() == 1 && operands.empty();
      case Op::kIf:
        return regions.size() == 2 && Are(operands, {Type::kBool});
      case Op::kLoop:
        return regions.size() == 1 && AreAlike(operands, regions[0].parameters);
      default:
        return !regions.empty() && regions.back().cases.empty() && operands.size() == 1 &&
               IsInteger(module_.TypeOf(operands[0]));
    }
  }

  bool TypesFit(const Instruction& instruction) const {
    if (IsArithmetic(instruction.op)) return ArithmeticFits(instruction);
    if (IsAccess(instruction.op)) return AccessFits(instruction);
    if (IsConstruct(instruction.op)) return ConstructFits(instruction);
    const Values& operands = instruction.operands;
    switch (FormOf(instruction.op)) {
      case Form::kPosition:
        return Are(instruction.results, {Type::kI32}) && Are(operands, {Type::kI32}) &&
               module_.ConstantOf(operands[0]).value_or(3) < 3;
      case Form::kSize:
        return Are(instruction.results, {Type::kI64}) && operands.empty();
      case Form::kSubgroup:
        return IsTileOperation(instruction.op) ? TileOperationFits(module_, instruction)
                                               : SubgroupFits(instruction);
      case Form::kPrint:
        return PrintFits(instruction);
      case Form::kOrigin:
        return OriginFits(instruction);
      case Form::kCheck:
        return CheckFits(instruction);
      case Form::kJump: {
        const Instruction& target = *open_[instruction.label];
        return AreAlike(operands, instruction.op == Op::kExit ? target.results : target.operands);
      }
      default:
        return operands.empty() && instruction.results.empty();
    }
  }

  absl::Status CheckInstruction(const Instruction& instruction, const Instruction& parent) {
    const Op op = instruction.op;
    for (const Value operand : instruction.operands) {
      if (!module_.IsConstant(operand) && states_[operand.id] != State::kVisible) {
        return Fault(instruction, "uses a value that is not visible");
      }
    }
    if (IsJump(op) && open_[instruction.label] == nullptr) {
      return Fault(instruction, "is outside its target");
    }
    if (op == Op::kRepeat && (parent.op != Op::kLoop || parent.label != instruction.label)) {
      return Fault(instruction, "does not end its own loop's region");
    }
    if (!TypesFit(instruction))
      return Fault(instruction, "has operands or results that do not fit");
    if (IsWrite(op)) {
      const Space space = module_.ObjectOf(instruction).space;
      if (space == Space::kParameters || space == Space::kTable) {
        return Fault(instruction, "writes a read-only object");
      }
    }
    if (!IsConstruct(op)) return absl::OkStatus();
    if (open_[instruction.label] != nullptr) return Fault(instruction, "reuses an open label");
    open_[instruction.label] = &instruction;
    for (const Region& region : instruction.regions) {
      DAVIT_RETURN_IF_ERROR(CheckRegion(region, instruction));
    }
    open_[instruction.label] = nullptr;
    return absl::OkStatus();
  }

  absl::Status Define(const Values& values, const Instruction& owner) {
    for (const Value value : values) {
      if (module_.IsConstant(value) || states_[value.id] != State::kUndefined) {
        return Fault(owner, "defines a value again");
      }
      states_[value.id] = State::kVisible;
      visible_.push_back(value);
    }
    return absl::OkStatus();
  }

  absl::Status CheckRegion(const Region& region, const Instruction& parent) {
    if (region.body.empty()) return Fault(parent, "has an empty region");
    const size_t outer_count = visible_.size();
    DAVIT_RETURN_IF_ERROR(Define(region.parameters, parent));
    for (const Instruction& instruction : region.body) {
      if (IsJump(instruction.op) != (&instruction == &region.body.back())) {
        return Fault(instruction, "is misplaced: a region ends in its only jump");
      }
      DAVIT_RETURN_IF_ERROR(CheckInstruction(instruction, parent));
      DAVIT_RETURN_IF_ERROR(Define(instruction.results, instruction));
    }
    for (; visible_.size() > outer_count; visible_.pop_back()) {
      states_[visible_.back().id] = State::kExpired;
    }
    return absl::OkStatus();
  }

  const Module& module_;
  std::vector<State> states_;  // By value.
  std::vector<Value> visible_;
  std::vector<const Instruction*> open_;  // By label.
};

}  // namespace

absl::Status Verify(const Module& module) { return Verifier(module).Run(); }

}  // namespace davit::ir
