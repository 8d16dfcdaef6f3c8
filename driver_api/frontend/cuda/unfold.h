// Keeps the compiler from folding away the faults that it warns of.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_UNFOLD_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_UNFOLD_H_

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {

// Even with -G, `never_set * x` and `x / 0` become constants. NVRTC warns of each in `log`, and
// this passes the operand through a function, so that it is read when the kernel runs. Lines keep
// their numbers. Gives nothing if there is nothing to change.
std::optional<std::vector<SourceFile>> WithFaultsUnfolded(std::vector<SourceFile> files,
                                                          absl::string_view log);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_UNFOLD_H_
