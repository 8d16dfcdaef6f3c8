// One opening of a GPU, with pools and queues of its own.

#ifndef DAVIT_BACKENDS_CUDA_DEVICE_H_
#define DAVIT_BACKENDS_CUDA_DEVICE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "backends/common/backend.h"
#include "backends/cuda/context.h"

namespace davit::cuda {

absl::StatusOr<std::unique_ptr<backend::Device>> CreateDevice(Context& context);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_DEVICE_H_
