#include "backends/null/stored.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/common/lowering.h"
#include "backends/common/source_names.h"
#include "backends/null/executable.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/kernel.h"
#include "backends/null/ptx_executable.h"
#include "base/encoding.h"
#include "base/status.h"
#include "compiler/ir/binary.h"
#include "compiler/ir/ir.h"

namespace davit::null {
namespace {

constexpr absl::string_view kIrForm = "ir";
constexpr absl::string_view kPtxForm = "ptx";

absl::StatusOr<std::shared_ptr<backend::Executable>> ExecutableFrom(const backend::Program& program,
                                                                    const ir::Module& module) {
  DAVIT_ASSIGN_OR_RETURN(const InstructionSet set, ConfiguredInstructionSet());
  absl::StatusOr<std::unique_ptr<Kernel>> kernel = Kernel::Create(module, set);
  if (!kernel.ok()) return At(program.name(), kernel.status());
  return std::make_shared<SpirvExecutable>(*std::move(kernel));
}

absl::Status SaveModule(const backend::Program& program, const ir::Module& module) {
  return program.stored.Save(
      kIrForm, Encode(backend::SeparateSourceNames(program.kernel).paths, ir::ToBinary(module)));
}

// Its source files take the paths that they have in `program`.
absl::StatusOr<ir::Module> ReadModule(const backend::Program& program, absl::string_view bytes) {
  const std::vector<std::string> paths = backend::SeparateSourceNames(program.kernel).paths;
  std::vector<std::string> stored_paths;
  std::string binary;
  if (!Decode(bytes, stored_paths, binary) || stored_paths.size() != paths.size()) {
    return absl::DataLossError("the stored kernel is damaged");
  }
  DAVIT_ASSIGN_OR_RETURN(ir::Module module, ir::FromBinary(binary));
  for (std::string& file : module.files) {
    const auto found = std::ranges::find(stored_paths, file);
    if (!file.empty() && found != stored_paths.end()) file = paths[found - stored_paths.begin()];
  }
  return module;
}

}  // namespace

absl::StatusOr<std::shared_ptr<backend::Executable>> CompileAndStore(
    const backend::Program& program) {
  if (program.is_native()) {
    DAVIT_ASSIGN_OR_RETURN(auto executable, PtxExecutable::Compile(program));
    program.stored.Save(kPtxForm, "").IgnoreError();
    return executable;
  }
  DAVIT_ASSIGN_OR_RETURN(const ir::Module module, backend::Lower(program));
  DAVIT_ASSIGN_OR_RETURN(auto executable, ExecutableFrom(program, module));
  if (program.stored.enabled()) SaveModule(program, module).IgnoreError();
  return executable;
}

std::shared_ptr<backend::Executable> RestoreExecutable(const backend::Program& program) {
  std::shared_ptr<backend::Executable> executable;
  program.stored.Load({program.is_native() ? kPtxForm : kIrForm}, [&](absl::string_view bytes) {
    if (program.is_native()) {
      executable = PtxExecutable::Compile(program).value_or(nullptr);
    } else if (const absl::StatusOr<ir::Module> module = ReadModule(program, bytes); module.ok()) {
      executable = ExecutableFrom(program, *module).value_or(nullptr);
    }
    return executable != nullptr;
  });
  return executable;
}

absl::Status WarmCache(const backend::Program& program) {
  if (RestoreExecutable(program) != nullptr) return absl::OkStatus();
  if (program.is_native()) {
    DAVIT_RETURN_IF_ERROR(PtxExecutable::Compile(program).status());
    return At(program.name(), program.stored.Save(kPtxForm, ""));
  }
  DAVIT_ASSIGN_OR_RETURN(const ir::Module module, backend::Lower(program));
  DAVIT_RETURN_IF_ERROR(ExecutableFrom(program, module).status());
  return At(program.name(), SaveModule(program, module));
}

}  // namespace davit::null
