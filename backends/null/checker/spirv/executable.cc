#include "backends/null/checker/spirv/executable.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/sources.h"
#include "backends/null/checker/spirv/scene.h"
#include "backends/null/checker/spirv/watcher.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/executor/observer.h"
#include "base/status.h"
#include "compiler/compile.h"

namespace davit::null::check {
namespace {

class CheckedSpirvExecutable final : public Executable {
 public:
  CheckedSpirvExecutable(Code code, CheckedKernel kernel, Sources sources,
                         std::shared_ptr<Session> session)
      : code_(std::move(code)),
        kernel_(std::move(kernel)),
        sources_(std::move(sources)),
        session_(std::move(session)) {}

  bool deterministic() const override { return code_.deterministic; }
  uint64_t static_shared_bytes() const override { return code_.shared_bytes; }

  absl::Status Run(absl::string_view name, const Launch& launch,
                   Helpers /*helpers*/) const override {
    Scene scene(kernel_, launch);
    const LaunchFacts facts = {.kernel = name,
                               .grid = launch.grid,
                               .workgroup_size = kernel_.declarations.workgroup_size,
                               .sources = &sources_};
    Checker checker(*session_, facts, scene);
    const absl::Status ran = RunObserved(code_, launch, [&](uint64_t workgroup) {
      return std::make_unique<Watcher>(checker, scene, workgroup, code_.lanes);
    });
    // A bad device address ends the launch, and its finding says more than the executor can.
    DAVIT_RETURN_IF_ERROR(std::move(checker).Finish());
    return At(name, ran);
  }

 private:
  const Code code_;
  const CheckedKernel kernel_;
  const Sources sources_;
  const std::shared_ptr<Session> session_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Executable>> CompileCheckedSpirv(const backend::Program& program,
                                                                std::shared_ptr<Session> session) {
  std::vector<compiler::CheckSite> sites;
  DAVIT_ASSIGN_OR_RETURN(
      const ir::Module module,
      compiler::CompileForChecking(program.kernel, program.plan, program.flags, sites));
  DAVIT_ASSIGN_OR_RETURN(const InstructionSet set, ConfiguredInstructionSet());
  absl::StatusOr<Code> code = LowerToSteps(module, set);
  if (!code.ok()) return At(program.name(), code.status());
  return std::make_shared<CheckedSpirvExecutable>(*std::move(code),
                                                  CheckedKernel(module, std::move(sites)),
                                                  Sources(program.kernel), std::move(session));
}

}  // namespace davit::null::check
