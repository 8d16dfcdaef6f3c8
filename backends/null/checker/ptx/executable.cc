#include "backends/null/checker/ptx/executable.h"

#include "absl/status/status.h"
#include "base/status.h"

namespace davit::null::check {

absl::StatusOr<std::shared_ptr<Executable>> CompileCheckedPtx(
    const backend::Program& program, std::shared_ptr<Session> /*session*/) {
  return At(program.name(), absl::UnimplementedError("PTX cannot be checked"));
}

}  // namespace davit::null::check
