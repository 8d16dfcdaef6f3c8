// Writes the GPU's clock, in nanoseconds, from within a stream.

#ifndef DAVIT_BACKENDS_CUDA_CLOCK_H_
#define DAVIT_BACKENDS_CUDA_CLOCK_H_

#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/cuda/context.h"
#include "backends/cuda/function.h"

namespace davit::cuda {

class Clock {
 public:
  explicit Clock(Context& context) : context_(context) {}

  // A kernel whose one parameter is the address to write. The first call loads it.
  absl::StatusOr<const Function*> Kernel();

 private:
  Context& context_;
  absl::Mutex mutex_;
  std::optional<Function> function_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_CLOCK_H_
