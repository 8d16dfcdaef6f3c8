// The backend's own kernels.

#ifndef DAVIT_BACKENDS_CUDA_BUILT_INS_H_
#define DAVIT_BACKENDS_CUDA_BUILT_INS_H_

#include <cstdint>
#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/cuda/context.h"
#include "backends/cuda/function.h"
#include "backends/cuda/sink.h"

namespace davit::cuda {

// A copy or a fill. In a graph, the driver's own node for one takes up to five times as long as a
// kernel, and adds to the host's time for each replay.
struct WordMove {
  // These give nothing unless it is a small one of aligned words.
  static std::optional<WordMove> OfCopy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes);
  static std::optional<WordMove> OfFill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                                        uint32_t pattern_bytes);

  uint64_t target = 0;
  uint64_t source = 0;  // Zero for a fill.
  uint32_t pattern = 0;
  uint32_t words = 0;
};

// Each is loaded by the first call that needs it.
class BuiltIns {
 public:
  explicit BuiltIns(Context& context) : context_(context) {}

  // Writes the GPU's clock, in nanoseconds. Its one parameter is the address.
  absl::StatusOr<const Function*> Timestamp();
  absl::Status Encode(WordMove move, Sink& sink);

 private:
  absl::StatusOr<const Function*> Mover();

  Context& context_;
  absl::Mutex mutex_;
  std::optional<Function> timestamp_ ABSL_GUARDED_BY(mutex_);
  std::optional<Function> mover_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_BUILT_INS_H_
