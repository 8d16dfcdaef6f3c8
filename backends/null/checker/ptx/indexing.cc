#include "backends/null/checker/ptx/indexing.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/strings/string_view.h"

namespace davit::null::check {
namespace {

using native::Instruction;
using native::kNoIndex;
using OperandKind = native::Operand::Kind;

// Of `[%SP + offset]`.
std::optional<int64_t> OffsetInDepot(const native::Function& function, const Instruction& access) {
  const native::Operand* address = AddressOperandOf(access);
  if (address == nullptr || !IsDepotRegister(function, address->parts[0])) return std::nullopt;
  return static_cast<int64_t>(address->bits);
}

// How badly an offset in `variable` fits the subscript; or nothing, if it cannot be that.
std::optional<uint64_t> MisfitOf(const native::BadSubscript& bad, const PtxVariable& variable,
                                 uint64_t offset) {
  if (offset < variable.bytes) return std::nullopt;
  if (!bad.index) return offset > INT64_MAX ? -offset : offset - variable.bytes;
  const uint64_t within = offset - *bad.index * variable.element_bytes;
  return within < variable.element_bytes ? std::optional<uint64_t>(0) : std::nullopt;
}

}  // namespace

const native::Operand* AddressOperandOf(const Instruction& instruction) {
  const auto found =
      std::ranges::find(instruction.operands, OperandKind::kAddress, &native::Operand::kind);
  return found == instruction.operands.end() || found->parts.empty() ? nullptr : &*found;
}

Indexing::Indexing(const PtxVariables& variables, uint32_t routine, const native::Module& module,
                   std::span<const native::BadSubscript> bad)
    : variables_(variables), routine_(routine), function_(*variables.CallableOf(routine).function) {
  if (!IsCompiledForDebugging(module)) return;
  registers_.resize(function_.registers.size());
  absl::flat_hash_map<std::pair<absl::string_view, uint32_t>, std::vector<const Instruction*>>
      lines;
  for (const Instruction& instruction : function_.instructions) {
    Survey(instruction);
    if (bad.empty() || AddressOperandOf(instruction) == nullptr) continue;
    const auto file = module.files.find(instruction.location.file);
    if (file == module.files.end()) continue;
    lines[{file->second, instruction.location.line}].push_back(&instruction);
  }
  for (const native::BadSubscript& each : bad) {
    const auto line = lines.find(std::pair<absl::string_view, uint32_t>(each.file, each.line));
    if (line != lines.end()) Blame(each, line->second);
  }
}

void Indexing::Survey(const Instruction& instruction) {
  for (const native::Operand& operand : instruction.operands) {
    if (&operand == &instruction.operands.front() && operand.kind == OperandKind::kRegister) {
      registers_[operand.index].writer = &instruction;
      ++registers_[operand.index].writes;
    } else {
      NoteReads(operand);
    }
  }
  const native::Operand* address = AddressOperandOf(instruction);
  if (address != nullptr && address->bits == 0 &&
      address->parts[0].kind == OperandKind::kRegister) {
    ++registers_[address->parts[0].index].accesses;
  }
}

void Indexing::NoteReads(const native::Operand& operand) {
  for (const native::Operand& part : operand.parts) NoteReads(part);
  if (operand.kind == OperandKind::kRegister) ++registers_[operand.index].reads;
}

const Instruction* Indexing::OnlyWriter(const native::Operand& operand) const {
  if (registers_.empty() || operand.kind != OperandKind::kRegister) return nullptr;
  const Register& found = registers_[operand.index];
  return found.writes == 1 ? found.writer : nullptr;
}

uint32_t Indexing::StrideOf(const Instruction& sum) const {
  if (sum.name != "add.s64" || sum.operands.size() != 3) return 0;
  const Instruction* offset = OnlyWriter(sum.operands[2]);
  if (offset == nullptr) return 0;
  if (offset->opcode == "cvt") return 1;
  if (offset->operands.size() != 3 || offset->operands[2].kind != OperandKind::kInteger) return 0;
  const uint64_t factor = offset->operands[2].bits;
  if (offset->name == "shl.b64") return factor < 32 ? 1U << factor : 0;
  return offset->name == "mul.lo.s64" && factor <= UINT32_MAX ? factor : 0;
}

// A pointer to a row that comes from another statement may well be meant to run on into the next.
uint32_t Indexing::RowAt(const native::Operand& pointer, const Instruction& user) const {
  constexpr ptrdiff_t kLongestSubscript = 256;
  const Instruction* sum = OnlyWriter(pointer);
  if (sum == nullptr || sum > &user || &user - sum > kLongestSubscript) return 0;
  const bool is_one_statement = sum->location.line != 0 &&
                                sum->location.line == user.location.line &&
                                sum->location.file == user.location.file &&
                                std::ranges::count(sum, &user, "bra", &Instruction::opcode) == 0;
  return is_one_statement ? StrideOf(*sum) : 0;
}

uint32_t Indexing::RowBytesOf(const Instruction& instruction) const {
  // A constant offset past a row is also what `(structs + i + 1)->member` gives.
  if (suspects_.contains(&instruction)) {
    return RowAt(AddressOperandOf(instruction)->parts[0], instruction);
  }
  const uint32_t stride = StrideOf(instruction);
  if (stride == 0 || OnlyWriter(instruction.operands[0]) == nullptr) return 0;
  const Register& element = registers_[instruction.operands[0].index];
  const uint32_t row = RowAt(instruction.operands[1], instruction);
  return element.reads == element.accesses && row > stride && row % stride == 0 ? row : 0;
}

void Indexing::Blame(const native::BadSubscript& bad, std::span<const Instruction* const> line) {
  if (!bad.index) suspects_.insert(line.begin(), line.end());
  const PtxVariables::Depot& depot = variables_.DepotOf(routine_);
  uint64_t least = UINT64_MAX;
  std::vector<std::pair<const Instruction*, uint32_t>> best;
  for (uint32_t index = depot.first; index < depot.end; ++index) {
    const PtxVariable& variable = variables_.all()[index];
    if (variable.name != bad.array) continue;
    for (const Instruction* access : line) {
      const std::optional<int64_t> offset = OffsetInDepot(function_, *access);
      const std::optional<uint64_t> misfit =
          offset ? MisfitOf(bad, variable, depot.offset + *offset - variable.offset) : std::nullopt;
      if (!misfit || *misfit > least) continue;
      if (std::exchange(least, *misfit) != *misfit) best.clear();
      best.emplace_back(access, index);
    }
  }
  blamed_.insert(best.begin(), best.end());
}

uint32_t Indexing::LocalOf(const Instruction& access) const {
  if (const auto found = blamed_.find(&access); found != blamed_.end()) return found->second;
  const std::optional<int64_t> offset = OffsetInDepot(function_, access);
  const PtxVariables::Depot& depot = variables_.DepotOf(routine_);
  if (!offset || depot.first == depot.end) return kNoIndex;
  if (*offset < 0) return depot.first;
  if (std::cmp_greater_equal(*offset, depot.bytes)) return depot.end - 1;
  return variables_.InDepot(routine_, *offset);
}

}  // namespace davit::null::check
