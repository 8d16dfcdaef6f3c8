#include "backends/null/checker/spirv/executable.h"

#include "absl/status/status.h"
#include "base/status.h"

namespace davit::null::check {

absl::StatusOr<std::shared_ptr<Executable>> CompileCheckedSpirv(
    const backend::Program& program, std::shared_ptr<Session> /*session*/) {
  return At(program.name(), absl::UnimplementedError("SPIR-V cannot be checked"));
}

}  // namespace davit::null::check
