#include "backends/null/checker/ptx/pointer_rules.h"

#include <algorithm>
#include <cstddef>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/indexing.h"
#include "native/executor/linked_program.h"
#include "native/executor/role.h"
#include "native/ptx/subscripts.h"

namespace davit::null::check {
namespace {

using RuleKind = PointerRule::Kind;

PointerRule Keeping(uint8_t sources) { return {RuleKind::kCombine, sources}; }

PointerRule Making(uint32_t variable) {
  return {variable == native::kNoIndex ? RuleKind::kNone : RuleKind::kMake, 0, variable};
}

// For the steps of one routine.
class PointerRuleFinder {
 public:
  PointerRuleFinder(const PtxVariables& variables, uint32_t routine, const Indexing& indexing)
      : variables_(variables), routine_(routine), indexing_(indexing) {}

  // Only a function's own parameters and results are moved without an instruction.
  PointerRule Find(const native::Step& step, const native::Instruction* instruction) const {
    if (step.role == native::Role::kLoadArgument) {
      return step.access.bytes == 8 ? Making(variables_.PassedAt(step.immediate)) : PointerRule{};
    }
    if (instruction == nullptr) return {};
    switch (step.role) {
      case native::Role::kArithmetic:
        return ForArithmetic(*instruction);
      case native::Role::kPack:
      case native::Role::kUnpack:
        return Keeping(0);
      case native::Role::kOffset:
        return ForCopy(*instruction);
      default:
        if (step.access.bytes != 0 || step.role == native::Role::kCopyAsync) {
          return ForAccess(step, *instruction);
        }
        return instruction->opcode == "cvta" && step.results != 0 ? ForCopy(*instruction)
                                                                  : PointerRule{};
    }
  }

 private:
  PointerRule ForCopy(const native::Instruction& instruction) const {
    const bool is_move = instruction.opcode == "mov" || instruction.opcode == "cvta";
    const uint32_t variable =
        is_move ? variables_.Named(routine_, instruction.operands[1]) : native::kNoIndex;
    return variable == native::kNoIndex ? Keeping(0b1) : Making(variable);
  }

  PointerRule ForAccess(const native::Step& step, const native::Instruction& instruction) const {
    const native::Operand* address = AddressOperandOf(instruction);
    // A bulk copy names its barrier after its target, source and size.
    if (step.role == native::Role::kUpdateMemoryBarrier && instruction.Has("bulk")) {
      address = &instruction.operands[3];
    }
    // A return's steps follow the last instruction, and move results through the frame.
    if (address == nullptr || step.access.space == native::Space::kParam) return {};
    const uint32_t named = variables_.Named(routine_, address->parts[0]);
    return {.variable = named != native::kNoIndex ? named : indexing_.LocalOf(instruction),
            .row_bytes = indexing_.RowBytesOf(instruction)};
  }

  PointerRule ForArithmetic(const native::Instruction& instruction) const {
    const absl::string_view opcode = instruction.opcode;
    const auto has_type = [&](auto test) {
      return std::ranges::any_of(instruction.modifiers, test, native::TypeNamed);
    };
    if (opcode == "selp") return {RuleKind::kSelect};
    if (opcode == "setp" || opcode == "set" || has_type(native::IsFloat)) return {};
    if (TakesLocalAddress(*variables_.CallableOf(routine_).function, instruction)) {
      return Making(variables_.InDepot(routine_, instruction.operands[2].bits));
    }
    if (opcode == "add") {
      return {RuleKind::kCombine, 0b11, native::kNoIndex, indexing_.StrideOf(instruction),
              indexing_.RowBytesOf(instruction)};
    }
    if (opcode == "sub") return {RuleKind::kSubtract};
    if (opcode == "mad") return Keeping(0b100);
    // Compilers add a small constant to an aligned address in this way.
    if (opcode == "or" && instruction.operands.back().kind == native::Operand::Kind::kInteger) {
      return Keeping(0b1);
    }
    // An address in shared or local memory fits in 32 bits.
    const auto is_narrow = [](native::Type type) {
      return type != native::Type::kNone && native::BytesOf(type) < 4;
    };
    return Keeping(opcode == "cvt" && !has_type(is_narrow) ? 0b1 : 0);
  }

  const PtxVariables& variables_;
  const uint32_t routine_;
  const Indexing& indexing_;
};

}  // namespace

std::vector<PointerRule> FindPointerRules(const native::Code& code, const PtxVariables& variables) {
  std::vector<PointerRule> rules;
  absl::flat_hash_map<uint32_t, std::vector<native::BadSubscript>> bad;  // By part.
  for (uint32_t routine = 0; routine < code.routines.size(); ++routine) {
    const uint32_t part = variables.CallableOf(routine).part;
    const native::Module& module = *code.program->part(part).module;
    if (!bad.contains(part)) bad[part] = native::ReadBadSubscripts(*module.text);
    const Indexing indexing(variables, routine, module, bad[part]);
    const PointerRuleFinder finder(variables, routine, indexing);
    for (size_t step = rules.size(); step < EndOfRoutine(code, routine); ++step) {
      rules.push_back(finder.Find(code.steps[step], code.sources[step].instruction));
    }
  }
  return rules;
}

}  // namespace davit::null::check
