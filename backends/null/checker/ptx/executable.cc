#include "backends/null/checker/ptx/executable.h"

#include <utility>

#include "backends/null/ptx_executable.h"

namespace davit::null::check {

absl::StatusOr<std::shared_ptr<Executable>> CompileCheckedPtx(const backend::Program& program,
                                                              std::shared_ptr<Session> session) {
  return PtxExecutable::Compile(program, std::move(session));
}

}  // namespace davit::null::check
