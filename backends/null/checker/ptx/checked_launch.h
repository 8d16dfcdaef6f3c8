// Runs one grid under the checker.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_CHECKED_LAUNCH_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_CHECKED_LAUNCH_H_

#include <cstddef>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/checked_kernel.h"
#include "native/executor/executor.h"

namespace davit::null::check {

// On the caller's thread. It fails if there are findings. Otherwise it gives any fault that is no
// thread's doing, such as a block for which the host has no room. `buffers` are the bindings.
absl::StatusOr<std::optional<native::Fault>> RunCheckedGrid(
    const CheckedPtxKernel& kernel, absl::string_view name, native::GridLaunch launch,
    std::span<const std::span<std::byte>> buffers);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_CHECKED_LAUNCH_H_
