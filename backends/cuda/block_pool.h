// Keeps freed memory for reuse, so that a steady workload never calls the driver for any.

#ifndef DAVIT_BACKENDS_CUDA_BLOCK_POOL_H_
#define DAVIT_BACKENDS_CUDA_BLOCK_POOL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/counter.h"

namespace davit::cuda {

// Where a pool's memory comes from. Any thread may call it.
class MemorySource {
 public:
  virtual ~MemorySource() = default;

  // Aligned to 256 bytes, and ready for use on any stream.
  virtual absl::StatusOr<uint64_t> Allocate(uint64_t bytes) = 0;
  virtual void Free(uint64_t address) = 0;
  // These two are about freed memory that the source itself has kept.
  virtual void Trim() {}
  virtual absl::StatusOr<uint64_t> KeptBytes() { return 0; }
  // Lets another GPU reach its memory, if it can.
  virtual void ShareWith(int /*device*/) {}
};

// Has blocks that it could let go of, once the work that uses them has ended.
class Borrower {
 public:
  virtual ~Borrower() = default;

  // Waits for nothing.
  virtual void ReturnBlocks() = 0;
  // Memory has run out: waits for work, and has every pool on the GPU trimmed.
  virtual void MakeRoom() = 0;
};

class BlockPool;

// Goes back to its pool when it ends, by which time no work on the device may still use it.
class Block {
 public:
  Block() = default;
  Block(BlockPool& pool, uint64_t address, uint64_t size)
      : pool_(&pool), address_(address), size_(size) {}
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(address_, other.address_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Block();

  uint64_t address() const { return address_; }
  uint64_t size() const { return size_; }  // At least what was asked for.

 private:
  BlockPool* pool_ = nullptr;
  uint64_t address_ = 0;
  uint64_t size_ = 0;
};

// Pinned memory has one address, on the host and on the device.
inline std::byte* HostPointer(uint64_t pinned_address) {
  return reinterpret_cast<std::byte*>(pinned_address);  // NOLINT(performance-no-int-to-ptr)
}

class BlockPool {
 public:
  // Keeps up to `max_idle_bytes` of freed blocks, and past that frees those idle the longest.
  BlockPool(std::unique_ptr<MemorySource> source, uint64_t max_idle_bytes, Borrower& borrower)
      : source_(std::move(source)), max_idle_bytes_(max_idle_bytes), borrower_(borrower) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { FreeIdle(); }

  // Zero bytes give an empty block. Out of memory, it has the borrower make room, and tries once
  // more; so the caller may hold no lock that the borrower takes.
  absl::StatusOr<Block> Take(uint64_t bytes);
  // Frees all that is idle.
  void Trim();

  struct Usage {
    uint64_t used_bytes = 0;
    uint64_t idle_bytes = 0;
  };
  Usage usage();
  MemorySource& source() const { return *source_; }

  uint64_t allocations() const { return allocations_.value(); }  // From the source.
  uint64_t reserved_bytes() const { return reserved_bytes_.value(); }

 private:
  friend class Block;

  struct Idle {
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t since = 0;
  };

  std::optional<Block> TakeIdle(uint64_t size);
  std::optional<Idle> TakeExcess();
  void Give(uint64_t address, uint64_t size) noexcept;
  void Free(uint64_t address, uint64_t size);
  void FreeIdle();

  const std::unique_ptr<MemorySource> source_;
  const uint64_t max_idle_bytes_;
  Borrower& borrower_;
  backend::Counter allocations_;
  backend::Counter reserved_bytes_;

  absl::Mutex mutex_;
  // By size; the oldest first.
  absl::flat_hash_map<uint64_t, std::vector<Idle>> idle_ ABSL_GUARDED_BY(mutex_);
  uint64_t idle_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t clock_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_BLOCK_POOL_H_
