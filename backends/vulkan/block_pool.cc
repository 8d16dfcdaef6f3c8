#include "backends/vulkan/block_pool.h"

#include <algorithm>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/checked.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

constexpr uint64_t kSmallBlockBytes = 4 << 20;
constexpr uint64_t kLargeBlockBytes = 64 << 20;

// Small buffers keep to small blocks, so that one of them cannot hold on to a large one. Zero for a
// buffer that gets a block of its own.
uint64_t SharedBlockFor(uint64_t bytes) {
  if (bytes <= kSmallBlockBytes / 8) return kSmallBlockBytes;
  return bytes <= kLargeBlockBytes / 4 ? kLargeBlockBytes : 0;
}

}  // namespace

BlockPool::Lease::Lease(Lease&& other) noexcept
    : pool_(std::exchange(other.pool_, nullptr)),
      block_(other.block_),
      offset_(other.offset_),
      size_(other.size_) {}

BlockPool::Lease::~Lease() {
  if (pool_ != nullptr) pool_->Give(block_, offset_, size_);
}

BlockPool::BlockPool(Context& context, uint32_t type, bool mapped, uint64_t alignment)
    : context_(context),
      type_(type),
      mapped_(mapped),
      alignment_(alignment),
      heap_bytes_(context.properties().memory.memoryHeaps[heap()].size) {}

absl::StatusOr<BlockPool::Lease> BlockPool::Take(uint64_t bytes) {
  const uint64_t shared_bytes = SharedBlockFor(bytes);
  const bool shares = shared_bytes != 0;
  const uint64_t size = shares ? RoundUp(bytes, alignment_) : bytes;
  const absl::MutexLock lock(&mutex_);
  for (Block& block : blocks_) {
    const bool suits = shares ? block.is_shared && block.size == shared_bytes
                              : !block.is_shared && block.used == 0 && block.size * 3 / 4 <= size;
    if (!suits) continue;
    if (const std::optional<uint64_t> offset = block.free.Take(size)) {
      block.used += size;
      return Lease(*this, block, *offset, size);
    }
  }
  absl::StatusOr<Block*> added = AddBlock(shares ? shared_bytes : size, shares);
  if (absl::IsResourceExhausted(added.status())) {
    FreeEmptyBlocksOver(0);
    added = AddBlock(size, /*is_shared=*/false);
  }
  DAVIT_ASSIGN_OR_RETURN(Block* const block, added);
  block->free.Take(size);
  block->used = size;
  return Lease(*this, *block, 0, size);
}

void BlockPool::Trim() {
  const absl::MutexLock lock(&mutex_);
  FreeEmptyBlocksOver(0);
}

BlockPool::Usage BlockPool::usage() const {
  const absl::MutexLock lock(&mutex_);
  Usage usage = {.allocations = allocations_};
  for (const Block& block : blocks_) {
    usage.used_bytes += block.used;
    if (block.used == 0) usage.idle_bytes += block.size;
  }
  return usage;
}

absl::StatusOr<Block*> BlockPool::AddBlock(uint64_t size, bool is_shared) {
  const Properties& properties = context_.properties();
  const uint64_t most_bytes = std::min(heap_bytes_, properties.core11.maxMemoryAllocationSize);
  // A device has two pools.
  const uint32_t most_blocks = properties.limits().maxMemoryAllocationCount / 2;
  if (size > most_bytes || blocks_.size() >= most_blocks) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "vulkan: cannot allocate %d bytes; the device allows %d allocations of this kind, of up "
        "to %d bytes. Free some buffers, or use smaller ones.",
        size, most_blocks, most_bytes));
  }
  const Functions& vk = context_.vk();
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .pNext = &flags,
                                     .allocationSize = size,
                                     .memoryTypeIndex = type_};
  const std::string doing = absl::StrCat("allocating ", size, " bytes");
  DAVIT_ASSIGN_OR_RETURN(Owned<VkDeviceMemory> memory,
                         context_.Create(vk.AllocateMemory, vk.FreeMemory, info, doing));
  void* mapped = nullptr;
  if (mapped_) {
    DAVIT_RETURN_IF_ERROR(context_.Check(
        vk.MapMemory(context_.device(), memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped), doing));
  }
  ++allocations_;
  return &blocks_.emplace_back(Block{.memory = std::move(memory),
                                     .mapped = static_cast<std::byte*>(mapped),
                                     .size = size,
                                     .is_shared = is_shared,
                                     .free = FreeRanges(size)});
}

void BlockPool::Give(Block& block, uint64_t offset, uint64_t size) noexcept {
  const absl::MutexLock lock(&mutex_);
  block.used -= size;
  try {
    block.free.Give(offset, size);
  } catch (const std::bad_alloc&) {
    return;  // The range is out of use until its block is freed.
  }
  if (block.used == 0) FreeEmptyBlocksOver(heap_bytes_ / 8);
}

// The newest are kept.
void BlockPool::FreeEmptyBlocksOver(uint64_t kept_bytes) {
  for (auto block = blocks_.end(); block != blocks_.begin();) {
    if ((--block)->used != 0) continue;
    if (block->size <= kept_bytes) {
      kept_bytes -= block->size;
    } else {
      block = blocks_.erase(block);
    }
  }
}

}  // namespace davit::vulkan
