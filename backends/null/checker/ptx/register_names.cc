#include "backends/null/checker/ptx/register_names.h"

#include <cstddef>
#include <span>

#include "native/ptx/debug_info.h"

namespace davit::null::check {
namespace {

void AppendRegisters(std::span<const native::Operand> operands, std::vector<uint32_t>& registers) {
  for (const native::Operand& operand : operands) {
    AppendRegisters(operand.parts, registers);
    if (operand.kind == native::Operand::Kind::kRegister) registers.push_back(operand.index);
  }
}

// By register. A copy with no name of its own takes its source's.
std::vector<absl::string_view> NameRegisters(const native::Function& function,
                                             const native::DebugRegisters& described) {
  std::vector<absl::string_view> names(function.registers.size());
  const auto own = described.lower_bound(function.line);
  if (own == described.end() || function.instructions.empty() ||
      own->first > function.instructions.back().line) {
    return names;
  }
  for (size_t index = 0; index < names.size(); ++index) {
    const auto found = own->second.find(std::string(function.registers[index].name));
    if (found != own->second.end()) names[index] = found->second;
  }
  for (const native::Instruction& instruction : function.instructions) {
    std::vector<uint32_t> copy;
    if (instruction.opcode == "mov") AppendRegisters(instruction.operands, copy);
    if (copy.size() == 2 && names[copy[0]].empty()) names[copy[0]] = names[copy[1]];
  }
  return names;
}

std::vector<absl::string_view> NamesInPtx(const native::Function& function) {
  std::vector<absl::string_view> names;
  names.reserve(function.registers.size());
  for (const auto& each : function.registers) names.push_back(each.name);
  return names;
}

}  // namespace

RegisterNames::RegisterNames(const native::Code& code, const PtxVariables& variables) {
  absl::flat_hash_map<uint32_t, native::DebugRegisters> by_part;
  for (uint32_t routine = 0; routine < code.routines.size(); ++routine) {
    const auto& callable = variables.CallableOf(routine);
    const auto [described, is_new] = by_part.try_emplace(callable.part);
    if (is_new) {
      described->second =
          native::ReadDebugRegisters(*code.program->part(callable.part).module->text);
    }
    // Where there are source lines, a name from the PTX would mean nothing.
    const bool has_source = !code.program->part(callable.part).module->files.empty();
    const std::vector<absl::string_view> names =
        has_source ? NameRegisters(*callable.function, described->second)
                   : NamesInPtx(*callable.function);
    for (uint32_t step = code.routines[routine].entry; step < EndOfRoutine(code, routine); ++step) {
      const native::Instruction* instruction = code.sources[step].instruction;
      if (instruction != nullptr) AddStep(step, code.steps[step], *instruction, names);
    }
  }
}

// A step that does all of its instruction has the same registers in the same order.
void RegisterNames::AddStep(uint32_t index, const native::Step& step,
                            const native::Instruction& instruction,
                            const std::vector<absl::string_view>& names) {
  std::vector<uint32_t> registers;
  AppendRegisters(instruction.operands, registers);
  std::vector<native::Slot> slots;
  for (const native::Slot slot : std::span(step.slots).first(step.results + step.sources)) {
    if (slot >= native::kFirstRegisterSlot && slot < native::kFirstConstantSlot)
      slots.push_back(slot);
  }
  for (size_t i = 0; slots.size() == registers.size() && i < slots.size(); ++i) {
    if (!names[registers[i]].empty()) names_[{index, slots[i]}] = std::string(names[registers[i]]);
  }
}

absl::string_view RegisterNames::Of(uint32_t step, native::Slot source) const {
  const auto found = names_.find({step, source});
  return found == names_.end() ? absl::string_view() : found->second;
}

}  // namespace davit::null::check
