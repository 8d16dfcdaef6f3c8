// Temporary memory from a pool.

#ifndef DAVIT_BACKENDS_CUDA_ARENA_H_
#define DAVIT_BACKENDS_CUDA_ARENA_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "backends/cuda/block_pool.h"

namespace davit::cuda {

// Small pieces share a block, and all go back together.
class Arena {
 public:
  static constexpr uint64_t kAlignment = 256;

  explicit Arena(BlockPool& pool) : pool_(pool) {}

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

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_ARENA_H_
