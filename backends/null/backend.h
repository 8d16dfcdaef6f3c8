// The null backend: one device, which runs kernels on the processor.

#ifndef DAVIT_BACKENDS_NULL_BACKEND_H_
#define DAVIT_BACKENDS_NULL_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/backend.h"

namespace davit::null {

absl::StatusOr<std::unique_ptr<backend::Backend>> OpenBackend(absl::string_view address);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_BACKEND_H_
