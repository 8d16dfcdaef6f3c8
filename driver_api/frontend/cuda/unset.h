// Keeps the compiler from folding away the use of a variable that is never set.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_UNSET_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_UNSET_H_

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {

// Even with -G, `never_set * x` becomes a constant. NVRTC warns of each such variable in `log`, and
// this passes it there to a function by reference, so that it lies in memory and is read from it.
// Lines keep their numbers. Gives nothing if there is nothing to change.
std::optional<std::vector<SourceFile>> WithUnsetVariablesInMemory(std::vector<SourceFile> files,
                                                                  absl::string_view log);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_UNSET_H_
