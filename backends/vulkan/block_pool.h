// Memory of one type, taken from the driver in blocks: its allocations are slow, and few.

#ifndef DAVIT_BACKENDS_VULKAN_BLOCK_POOL_H_
#define DAVIT_BACKENDS_VULKAN_BLOCK_POOL_H_

#include <cstddef>
#include <cstdint>
#include <list>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/free_ranges.h"

namespace davit::vulkan {

struct Block {
  Owned<VkDeviceMemory> memory;
  std::byte* mapped = nullptr;  // Null in a pool of device memory.
  uint64_t size = 0;
  uint64_t used = 0;
  bool is_shared = false;
  FreeRanges free;
};

class BlockPool {
 public:
  // Goes back to its pool when it ends, by which time no work on the device may still use it.
  class Lease {
   public:
    Lease(BlockPool& pool, Block& block, uint64_t offset, uint64_t size)
        : pool_(&pool), block_(block), offset_(offset), size_(size) {}
    Lease(Lease&& other) noexcept;
    ~Lease();

    VkDeviceMemory memory() const { return block_.memory.get(); }
    uint64_t offset() const { return offset_; }
    std::byte* mapped() const {
      return block_.mapped == nullptr ? nullptr : block_.mapped + offset_;
    }

   private:
    BlockPool* pool_;
    Block& block_;
    uint64_t offset_;
    uint64_t size_;
  };

  struct Usage {
    uint64_t used_bytes = 0;
    uint64_t idle_bytes = 0;
    uint64_t allocations = 0;  // From the driver, ever.
  };

  // Every lease starts at a multiple of `alignment`.
  BlockPool(Context& context, uint32_t type, bool mapped, uint64_t alignment);

  // `bytes` is not zero.
  absl::StatusOr<Lease> Take(uint64_t bytes);
  // Frees the blocks that hold nothing.
  void Trim();
  Usage usage() const;
  uint32_t heap() const { return context_.properties().memory.memoryTypes[type_].heapIndex; }

 private:
  absl::StatusOr<Block*> AddBlock(uint64_t size, bool is_shared)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Give(Block& block, uint64_t offset, uint64_t size) noexcept;
  void FreeEmptyBlocksOver(uint64_t kept_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Context& context_;
  const uint32_t type_;
  const bool mapped_;
  const uint64_t alignment_;
  const uint64_t heap_bytes_;

  mutable absl::Mutex mutex_;
  std::list<Block> blocks_ ABSL_GUARDED_BY(mutex_);
  uint64_t allocations_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_BLOCK_POOL_H_
