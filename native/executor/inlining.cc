#include "native/executor/inlining.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "native/arithmetic/arithmetic.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

bool IsBareRegister(const Operand& operand) {
  return operand.kind == Operand::Kind::kRegister && !operand.negated && operand.bits == 0 &&
         operand.name.empty();
}

// The register that `move` loads from all of `variable`, or stores in all of it; or else kNoIndex.
uint32_t RegisterPassed(const Function& function, const Instruction& move, absl::string_view opcode,
                        uint32_t variable) {
  if (move.opcode != opcode || move.guard != kNoIndex || move.operands.size() != 2 ||
      move.modifiers.size() != 2 || move.modifiers[0] != "param") {
    return kNoIndex;
  }
  const Operand& address = move.operands[opcode == "ld" ? 1 : 0];
  const Operand& value = move.operands[opcode == "ld" ? 0 : 1];
  if (!IsBareRegister(value) || address.kind != Operand::Kind::kAddress || address.bits != 0 ||
      address.parts.size() != 1) {
    return kNoIndex;
  }
  const Operand& base = address.parts[0];
  const Variable& passed = function.variables[variable];
  const bool is_whole = passed.space == Space::kParam && (passed.bytes == 4 || passed.bytes == 8) &&
                        BytesOf(TypeNamed(move.modifiers[1])) == passed.bytes &&
                        BytesOf(function.registers[value.index].type) == passed.bytes;
  const bool names_it =
      base.kind == Operand::Kind::kLocal && base.index == variable && base.bits == 0;
  return is_whole && names_it ? value.index : kNoIndex;
}

// As in __ldg.
bool IsReadOnlyLoad(const Instruction& instruction) {
  if (instruction.opcode != "ld" || instruction.modifiers.size() != 3 ||
      !instruction.Has("global") || !instruction.Has("nc") || instruction.operands.size() != 2) {
    return false;
  }
  const Operand& address = instruction.operands[1];
  return address.kind == Operand::Kind::kAddress && address.bits == 0 && address.parts.size() == 1;
}

Operand& WithoutBrackets(Operand& source) {
  const bool is_address = source.kind == Operand::Kind::kAddress && source.parts.size() == 1;
  return is_address ? source.parts[0] : source;
}

// For a function that loads each parameter, has one instruction, stores its result and returns:
// that, with the position of a parameter in place of each source's register.
std::optional<Instruction> SoleInstruction(const Function& callee, const Module& module) {
  const size_t count = callee.parameters.size();
  const std::vector<Instruction>& body = callee.instructions;
  if (body.size() != count + 3 || callee.results.size() != 1 || body.back().name != "ret" ||
      body.back().guard != kNoIndex) {
    return std::nullopt;
  }
  Instruction sole = body[count];
  const uint32_t result = RegisterPassed(callee, body[count + 1], "st", callee.results[0]);
  if (module.files.empty() || module.files.contains(sole.location.file) || sole.guard != kNoIndex ||
      (!IsReadOnlyLoad(sole) && !DecodeArithmetic(sole).value_or(std::nullopt)) ||
      !IsBareRegister(sole.operands[0]) || sole.operands[0].index != result) {
    return std::nullopt;
  }
  std::vector<uint32_t> loaded;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t each = RegisterPassed(callee, body[i], "ld", callee.parameters[i]);
    if (each == kNoIndex || std::ranges::count(loaded, each) != 0) return std::nullopt;
    loaded.push_back(each);
  }
  for (Operand& operand : std::span(sole.operands).subspan(1)) {
    Operand& source = WithoutBrackets(operand);
    const auto found = std::ranges::find(loaded, source.index);
    if (!IsBareRegister(source) || found == loaded.end()) return std::nullopt;
    source.index = static_cast<uint32_t>(found - loaded.begin());
  }
  return sole;
}

class InliningFinder {
 public:
  InliningFinder(const LinkedProgram& program, const LinkedProgram::Callable& caller)
      : program_(program),
        part_(caller.part),
        function_(*caller.function),
        mentions_(function_.variables.size()) {
    for (const Instruction& instruction : function_.instructions) Count(instruction.operands);
    for (const auto* formals : {&function_.parameters, &function_.results}) {
      for (const uint32_t formal : *formals) mentions_[formal] = 0;
    }
  }

  void TryCall(uint32_t index, absl::flat_hash_map<uint32_t, Inlining>& found) const {
    const Instruction& site = function_.instructions[index];
    const CallOperands call = SplitCall(site);
    if (site.guard != kNoIndex || call.callee == nullptr ||
        call.callee->kind != Operand::Kind::kFunction || call.results.size() != 1 ||
        call.arguments.size() > index || index + 1 == function_.instructions.size()) {
      return;
    }
    const auto& target = program_.callables()[program_.CallableOf(part_, *call.callee)];
    const Function& callee = *target.function;
    std::optional<Instruction> sole = SoleInstruction(callee, *program_.part(target.part).module);
    if (!sole || callee.parameters.size() != call.arguments.size()) return;
    const auto first = static_cast<uint32_t>(index - call.arguments.size());
    std::vector<uint32_t> registers;  // The arguments', and then the result's.
    registers.reserve(call.arguments.size() + 1);
    for (uint32_t i = 0; i < call.arguments.size(); ++i) {
      registers.push_back(
          Passed(first + i, "st", call.arguments[i], callee.variables[callee.parameters[i]]));
    }
    registers.push_back(
        Passed(index + 1, "ld", call.results[0], callee.variables[callee.results[0]]));
    if (std::ranges::count(registers, kNoIndex) != 0) return;
    sole->operands[0].index = registers.back();
    for (Operand& operand : std::span(sole->operands).subspan(1)) {
      Operand& source = WithoutBrackets(operand);
      source.index = registers[source.index];
    }
    sole->location = site.location;
    sole->call_site = site.call_site;
    sole->inlined_at = site.inlined_at;
    sole->line = site.line;
    found[first] = {index + 2, *std::move(sole)};
  }

 private:
  void Count(const std::vector<Operand>& operands) {
    for (const Operand& operand : operands) {
      Count(operand.parts);
      if (operand.kind == Operand::Kind::kLocal) ++mentions_[operand.index];
    }
  }

  // As RegisterPassed, if only that move and the call name the variable.
  uint32_t Passed(uint32_t move, absl::string_view opcode, const Operand& actual,
                  const Variable& formal) const {
    if (actual.kind != Operand::Kind::kLocal || mentions_[actual.index] != 2 ||
        function_.variables[actual.index].bytes != formal.bytes) {
      return kNoIndex;
    }
    return RegisterPassed(function_, function_.instructions[move], opcode, actual.index);
  }

  const LinkedProgram& program_;
  const uint32_t part_;
  const Function& function_;
  std::vector<uint32_t> mentions_;  // By variable. None for the function's own formals.
};

}  // namespace

absl::flat_hash_map<uint32_t, Inlining> FindInlinings(const LinkedProgram& program,
                                                      const LinkedProgram::Callable& caller) {
  absl::flat_hash_map<uint32_t, Inlining> found;
  const InliningFinder finder(program, caller);
  for (uint32_t index = 0; index < caller.function->instructions.size(); ++index) {
    if (caller.function->instructions[index].opcode == "call") finder.TryCall(index, found);
  }
  return found;
}

}  // namespace davit::native
