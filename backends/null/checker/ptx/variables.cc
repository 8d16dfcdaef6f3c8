#include "backends/null/checker/ptx/variables.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/abi_bridge.h"
#include "base/checked.h"
#include "native/demangle.h"
#include "native/executor/frame_layout.h"
#include "native/executor/reach.h"

namespace davit::null::check {
namespace {

using native::kNoIndex;

// "tile" for one that is declared in a function, but "tables::weights" in a namespace.
std::string SourceNameOfVariable(absl::string_view symbol) {
  if (absl::StartsWith(symbol, "$str")) return "(string literal)";
  std::string name = native::DemangledText(symbol);
  const size_t scope = name.rfind("::");
  const bool is_in_function = absl::StrContains(symbol, "_ZZ") && scope != std::string::npos;
  return is_in_function ? name.substr(scope + 2) : name;
}

// A routine's name is its function's own, and not a copy.
uint32_t KernelCallable(const native::Code& code) {
  const auto& callables = code.program->callables();
  return std::ranges::find(callables, code.routines.front().name.data(),
                           [](const auto& each) { return each.function->name.data(); })
      ->definition;
}

bool IsDepot(const native::Variable& variable) {
  return variable.space == native::Space::kLocal &&
         absl::StartsWith(variable.name, "__local_depot");
}

}  // namespace

bool IsCompiledForDebugging(const native::Module& module) {
  const absl::string_view text = *module.text;
  const size_t end = module.target_name.data() + module.target_name.size() - text.data();
  return absl::StartsWith(text.substr(end), ", debug");
}

bool IsDepotRegister(const native::Function& function, const native::Operand& operand) {
  if (operand.kind != native::Operand::Kind::kRegister) return false;
  const absl::string_view name = function.registers[operand.index].name;
  return name == "%SP" || name == "%SPL";
}

bool TakesLocalAddress(const native::Function& function, const native::Instruction& instruction) {
  return instruction.name == "add.u64" && instruction.operands.size() == 3 &&
         IsDepotRegister(function, instruction.operands[1]) &&
         instruction.operands[2].kind == native::Operand::Kind::kInteger;
}

PtxVariables::PtxVariables(const native::Code& code, std::span<const DavitArgument> arguments,
                           const DavitBindingPlan& plan)
    : program_(*code.program) {
  native::Reach reach = native::FindReach(program_, KernelCallable(code));
  callables_ = std::move(reach.callables);
  for (uint32_t position = 0; position < arguments.size(); ++position) {
    const DavitArgument& argument = arguments[position];
    if (argument.kind == DAVIT_ARGUMENT_BINDING) AddBinding(position, argument, plan);
  }
  for (uint32_t index = 0; index < program_.statics().size(); ++index) {
    const native::LinkedProgram::Static& each = program_.statics()[index];
    const native::Space space = each.variable->space;
    if (each.definition != index) continue;
    if (space == native::Space::kGlobal) AddStatic(index, PtxVariable::Home::kGlobal, each.offset);
    if (space == native::Space::kConst) AddStatic(index, PtxVariable::Home::kConstant, each.offset);
    if (const auto found = reach.shared_addresses.find(index);
        found != reach.shared_addresses.end()) {
      const bool is_dynamic = each.variable->bytes == 0;
      AddStatic(index, is_dynamic ? PtxVariable::Home::kDynamicShared : PtxVariable::Home::kShared,
                found->second);
    }
  }
  for (uint32_t routine = 0; routine < callables_.size(); ++routine) AddFrame(routine);
  described_.clear();
}

std::span<const native::DebugVariable> PtxVariables::Describe(uint32_t part,
                                                              absl::string_view symbol) {
  const auto [described, is_new] = described_.try_emplace(part);
  if (is_new) {
    for (native::DebugVariable& each :
         native::ReadDebugVariables(*program_.part(part).module->text)) {
      described->second[each.symbol].push_back(std::move(each));
    }
  }
  return described->second[symbol];
}

void PtxVariables::AddBinding(uint32_t position, const DavitArgument& argument,
                              const DavitBindingPlan& plan) {
  const DavitBinding binding =
      argument.source < plan.binding_count ? plan.bindings[argument.source] : DavitBinding{};
  by_argument_[argument.offset] = all_.size();
  all_.push_back({.name = std::string(OrEmpty(binding.name)),
                  .offset = argument.source,
                  .element_bytes = binding.element_size});
  if (all_.back().name.empty()) all_.back().name = absl::StrCat("parameter ", position);
  const native::LinkedProgram::Callable& kernel = CallableOf(0);
  const std::string symbol = absl::StrCat(kernel.function->name, "_param_", position);
  for (const native::DebugVariable& each : Describe(kernel.part, symbol)) {
    all_.back().padding = each.padding;
  }
}

void PtxVariables::AddStatic(uint32_t index, PtxVariable::Home home, uint64_t offset,
                             uint32_t routine) {
  const native::LinkedProgram::Static& found = program_.statics()[index];
  const native::Variable& variable = *found.variable;
  // Compilers declare every array and struct as bytes.
  uint64_t element_bytes = variable.type == native::Type::kB8 ? 0 : native::BytesOf(variable.type);
  std::vector<bool> padding;
  for (const native::DebugVariable& each : Describe(found.part, variable.name)) {
    padding = each.padding;
    element_bytes = each.element_bytes != 0 ? each.element_bytes : each.bytes;
  }
  by_static_[index] = all_.size();
  all_.push_back({home, SourceNameOfVariable(variable.name), offset, variable.bytes, element_bytes,
                  routine, std::move(padding)});
}

void PtxVariables::AddFrame(uint32_t routine) {
  const native::LinkedProgram::Callable& callable = CallableOf(routine);
  const std::vector<native::Variable>& variables = callable.function->variables;
  const native::FrameLayout frame = native::LayOutFrame(*callable.function);
  depots_.emplace_back();
  const bool has_depot = std::ranges::count_if(variables, IsDepot) == 1;
  for (uint32_t index = 0; index < variables.size(); ++index) {
    if (has_depot && IsDepot(variables[index])) {
      AddDepot(routine, variables[index], frame.offsets[index]);
    } else if (variables[index].space == native::Space::kLocal) {
      AddStatic(callable.first_static + index, PtxVariable::Home::kFrame, frame.offsets[index],
                routine);
    }
  }
}

// A variable whose size is not described reaches to the next that the code shows.
void PtxVariables::AddDepot(uint32_t routine, const native::Variable& depot, uint64_t offset) {
  const native::LinkedProgram::Callable& callable = CallableOf(routine);
  std::map<uint64_t, native::DebugVariable> starts;
  for (const native::Instruction& instruction : callable.function->instructions) {
    if (TakesLocalAddress(*callable.function, instruction)) starts[instruction.operands[2].bits];
  }
  for (const native::DebugVariable& each : Describe(callable.part, depot.name)) {
    // Variables that are never alive at once may share a place.
    if (each.bytes >= starts[each.offset].bytes) starts[each.offset] = each;
  }
  // What is not described there is the compiler's own, and may hold a copy of any struct.
  const bool has_temporaries = IsCompiledForDebugging(*program_.part(callable.part).module);
  if (has_temporaries) {
    starts[0];
    for (const auto& [start, described] : starts) starts[SaturatingAdd(start, described.bytes)];
  }
  starts.erase(starts.lower_bound(depot.bytes), starts.end());
  const auto first = static_cast<uint32_t>(all_.size());
  uint64_t taken = 0;
  for (auto each = starts.begin(); each != starts.end(); ++each) {
    const auto& [start, described] = *each;
    if (start < taken) continue;
    const uint64_t next = std::next(each) == starts.end() ? depot.bytes : std::next(each)->first;
    const uint64_t bytes =
        described.bytes == 0 ? next - start : std::min(described.bytes, depot.bytes - start);
    all_.push_back({PtxVariable::Home::kFrame, described.name, offset + start, bytes,
                    described.element_bytes != 0 ? described.element_bytes : described.bytes,
                    routine, described.padding});
    all_.back().is_temporary = has_temporaries && described.name.empty();
    taken = start + bytes;
  }
  depots_.back() = {offset, depot.bytes, first, static_cast<uint32_t>(all_.size())};
}

uint32_t PtxVariables::Named(uint32_t routine, const native::Operand& operand) const {
  using Kind = native::Operand::Kind;
  if (operand.kind != Kind::kGlobal && operand.kind != Kind::kLocal) return kNoIndex;
  const auto found = by_static_.find(program_.StaticOf(CallableOf(routine), operand));
  return found == by_static_.end() ? kNoIndex : found->second;
}

uint32_t PtxVariables::PassedAt(uint64_t offset) const {
  const auto found = by_argument_.find(offset);
  return found == by_argument_.end() ? kNoIndex : found->second;
}

uint32_t PtxVariables::InDepot(uint32_t routine, uint64_t offset) const {
  const Depot& depot = depots_[routine];
  if (offset >= depot.bytes) return kNoIndex;
  const auto first = all_.begin() + depot.first;
  const auto next = std::ranges::upper_bound(first, all_.begin() + depot.end, depot.offset + offset,
                                             {}, &PtxVariable::offset);
  if (next == first) return kNoIndex;
  const auto found = std::prev(next);
  return depot.offset + offset - found->offset < found->bytes ? found - all_.begin() : kNoIndex;
}

}  // namespace davit::null::check
