// Moves pageable host memory to and from the device through pinned memory. The driver would do the
// same, but on one thread, and blocking as it pleases.

#ifndef DAVIT_BACKENDS_CUDA_STAGING_H_
#define DAVIT_BACKENDS_CUDA_STAGING_H_

#include <cstdint>

#include "absl/status/status.h"
#include "backends/cuda/arena.h"
#include "backends/cuda/stream.h"
#include "base/thread_pool.h"

namespace davit::cuda {

// Transfers follow the stream's earlier work. `pinned` must be kept until the stream has been
// synchronised, even after a failure. The context is current, and `bytes` is not zero.
struct Staging {
  // The copy may still be under way on return, and if the source is pinned, so may reading it.
  absl::Status Upload(CUdeviceptr target, const void* source, uint64_t bytes) const;
  // On return the copy is complete.
  absl::Status Download(void* target, CUdeviceptr source, uint64_t bytes) const;

  Stream& stream;
  Arena& pinned;
  ThreadPool& threads;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_STAGING_H_
