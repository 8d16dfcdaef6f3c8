// Several threads that drive the GPU together.

#ifndef DAVIT_BACKENDS_CUDA_CREW_H_
#define DAVIT_BACKENDS_CUDA_CREW_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "backends/cuda/context.h"
#include "base/thread_pool.h"

namespace davit::cuda {

// Calls `work(0)` on this thread, and meanwhile `work(1)` to `work(size - 1)` on those of the pool
// that are free, each with the context current. The first must be able to do everything. Gives the
// first failure, an exception included, once all have ended.
absl::Status RunCrew(Context& context, ThreadPool& threads, size_t size,
                     absl::FunctionRef<absl::Status(size_t member)> work);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_CREW_H_
