// The cuda backend.

#ifndef DAVIT_BACKENDS_CUDA_BACKEND_H_
#define DAVIT_BACKENDS_CUDA_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/backend.h"

namespace davit::cuda {

absl::StatusOr<std::unique_ptr<backend::Backend>> OpenBackend(absl::string_view address);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_BACKEND_H_
