// Moves pageable host memory to and from the device through pinned memory. The driver would do the
// same, but more slowly, and blocking as it pleases.

#ifndef DAVIT_BACKENDS_CUDA_STAGING_H_
#define DAVIT_BACKENDS_CUDA_STAGING_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/stream.h"

namespace davit::cuda {

// Temporary memory from a pool. Small pieces share a block, and all go back together.
class Arena {
 public:
  explicit Arena(BlockPool& pool) : pool_(pool) {}

  // Aligned to 256 bytes.
  absl::StatusOr<uint64_t> Allocate(uint64_t bytes);
  void Clear();

  uint64_t held_bytes() const { return held_bytes_; }

 private:
  BlockPool& pool_;
  absl::InlinedVector<Block, 8> blocks_;
  uint64_t held_bytes_ = 0;
  uint64_t next_ = 0;
  uint64_t end_ = 0;
};

// Both follow the stream's earlier work and take their staging from `pinned`, which must be kept
// until the stream has been synchronised, even after a failure. `bytes` is not zero.

// On return the source has been read, but the copy may still be under way.
absl::Status Upload(Stream& stream, Arena& pinned, CUdeviceptr target, const void* source,
                    uint64_t bytes);
// On return the copy is complete.
absl::Status Download(Stream& stream, Arena& pinned, void* target, CUdeviceptr source,
                      uint64_t bytes);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_STAGING_H_
