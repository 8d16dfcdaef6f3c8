#include "compiler/spirv/reader.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/abi_bridge.h"
#include "base/status.h"
#include "compiler/ir/verifier.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/control_flow.h"
#include "compiler/spirv/declarations.h"
#include "compiler/spirv/execution.h"
#include "compiler/spirv/float_controls.h"
#include "compiler/spirv/refusal.h"
#include "compiler/spirv/scopes.h"
#include "compiler/spirv/support.h"
#include "compiler/spirv/variables.h"
#include "davit/abi_device.h"

namespace davit::spirv {
namespace {

template <typename Body>
absl::Status CatchRefusal(Body body) {
  try {
    body();
    return absl::OkStatus();
  } catch (const Refusal& refusal) {
    return refusal.status();
  } catch (const std::out_of_range&) {
    return absl::InvalidArgumentError("an instruction's operands do not fit their types");
  }
}

void AddNeeds(const Binary& binary, Program& program) {
  std::vector<std::string>& needs = program.interface.capabilities;
  const auto add = [&](const std::string& need) {
    if (std::ranges::count(needs, need) == 0) needs.push_back(need);
  };
  std::ranges::for_each(DeclaredNeeds(binary), add);
  ir::ForEachInstruction(program.module.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::kPrint) add(DAVIT_CAP_DEBUG_PRINTF);
  });
}

}  // namespace

absl::StatusOr<Program> Read(const DavitKernel& kernel, bool fast_math,
                             const compiler::ArrayLengths& array_lengths,
                             compiler::CheckSites* sites) {
  Program program;
  program.array_lengths = array_lengths;
  ir::Module& module = program.module;
  module.files[0] = OrEmpty(kernel.name).empty() ? "kernel" : kernel.name;
  module.fast_math = fast_math;
  ir::Builder builder(module);
  const absl::Status status = CatchRefusal([&] {
    const Binary binary(kernel.code);
    const EntryPoint& entry = ChooseEntryPoint(binary, OrEmpty(kernel.entry_point));
    CheckDeclaredFeatures(binary);
    module.name = program.interface.entry_point = entry.name;
    CheckInlinedSize(binary, entry.function);
    Context context(binary, builder);
    context.float_controls() = FloatControls(binary, entry.function);
    program.interface.capabilities =
        DeclareTypesAndConstants(context, {kernel.specializations, kernel.specialization_count});
    ApplyExecutionModes(context, entry.function, program.interface);
    std::optional<Checks> checks;
    if (sites != nullptr) context.set_checks(&checks.emplace(context, *sites));
    DeclareVariables(context, entry.function, program);
    TranslateEntryPoint(context, entry.function);
    AddNeeds(binary, program);
    program.compilable = context.compilable();
  });
  DAVIT_RETURN_IF_ERROR(At(module.Describe(builder.location()), status));
  RepairScopes(module);
  DAVIT_RETURN_IF_ERROR(ir::Verify(module));
  return program;
}

absl::StatusOr<compiler::Summary> ReadSummary(DavitBytes code) {
  compiler::Summary summary;
  DAVIT_RETURN_IF_ERROR(CatchRefusal([&] {
    const Binary binary(code);
    for (const EntryPoint& entry : binary.compute_entry_points()) {
      summary.entry_points.push_back(entry.name);
    }
    summary.constants = ListSpecializationConstants(binary);
  }));
  return summary;
}

}  // namespace davit::spirv
