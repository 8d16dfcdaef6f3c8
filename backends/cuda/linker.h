// Turns PTX into a cubin through the driver, which needs no toolkit.

#ifndef DAVIT_BACKENDS_CUDA_LINKER_H_
#define DAVIT_BACKENDS_CUDA_LINKER_H_

#include <string>

#include "absl/status/statusor.h"
#include "backends/cuda/context.h"

namespace davit::cuda {

// A driver without a linker gives the PTX back, and compiles it on loading. An error carries the
// compiler's log.
absl::StatusOr<std::string> Link(Context& context, const std::string& ptx);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LINKER_H_
