// Compiles SPIR-V for a device that checks.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SPIRV_EXECUTABLE_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SPIRV_EXECUTABLE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "backends/common/program.h"
#include "backends/null/checker/session.h"
#include "backends/null/executable.h"

namespace davit::null::check {

// Each launch of the result is checked, and gives its findings to `session`. Errors start with the
// program's name.
absl::StatusOr<std::shared_ptr<Executable>> CompileCheckedSpirv(const backend::Program& program,
                                                                std::shared_ptr<Session> session);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SPIRV_EXECUTABLE_H_
