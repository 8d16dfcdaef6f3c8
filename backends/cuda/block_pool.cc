#include "backends/cuda/block_pool.h"

#include <algorithm>
#include <bit>
#include <new>

#include "base/checked.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// Four sizes to each power of two, so at most a fifth of a block is waste.
uint64_t SizeClass(uint64_t bytes) {
  return RoundUp(bytes, std::max<uint64_t>(256, std::bit_floor(bytes) / 4));
}

}  // namespace

Block::~Block() {
  if (pool_ != nullptr) pool_->Give(address_, size_);
}

absl::StatusOr<Block> BlockPool::Take(uint64_t bytes) {
  if (bytes == 0) return Block();
  // A block that is too large to keep gains nothing by rounding.
  const uint64_t size = bytes > max_idle_bytes_ ? bytes : SizeClass(bytes);
  if (std::optional<Block> block = TakeIdle(size)) return *std::move(block);
  borrower_.ReturnBlocks();
  if (std::optional<Block> block = TakeIdle(size)) return *std::move(block);

  absl::StatusOr<uint64_t> address = source_->Allocate(size);
  if (absl::IsResourceExhausted(address.status())) {
    borrower_.MakeRoom();
    address = source_->Allocate(size);
  }
  DAVIT_RETURN_IF_ERROR(address.status());
  allocations_.Add();
  reserved_bytes_.Add(size);
  return Block(*this, *address, size);
}

void BlockPool::Trim() {
  FreeIdle();
  source_->Trim();
}

BlockPool::Usage BlockPool::usage() {
  const absl::MutexLock lock(&mutex_);
  return {.used_bytes = reserved_bytes() - idle_bytes_, .idle_bytes = idle_bytes_};
}

std::optional<Block> BlockPool::TakeIdle(uint64_t size) {
  const absl::MutexLock lock(&mutex_);
  const auto found = idle_.find(size);
  if (found == idle_.end() || found->second.empty()) return std::nullopt;
  const uint64_t address = found->second.back().address;
  found->second.pop_back();
  idle_bytes_ -= size;
  return Block(*this, address, size);
}

std::optional<BlockPool::Idle> BlockPool::TakeExcess() {
  const absl::MutexLock lock(&mutex_);
  std::vector<Idle>* oldest = nullptr;
  for (auto& [size, blocks] : idle_) {
    if (blocks.empty()) continue;
    if (oldest == nullptr || blocks.front().since < oldest->front().since) oldest = &blocks;
  }
  if (oldest == nullptr || idle_bytes_ <= max_idle_bytes_) return std::nullopt;
  const Idle block = oldest->front();
  oldest->erase(oldest->begin());
  idle_bytes_ -= block.size;
  return block;
}

void BlockPool::Give(uint64_t address, uint64_t size) noexcept {
  if (size > max_idle_bytes_) {
    Free(address, size);
    return;
  }
  try {
    const absl::MutexLock lock(&mutex_);
    idle_[size].push_back({.address = address, .size = size, .since = clock_++});
    idle_bytes_ += size;
    if (idle_bytes_ <= max_idle_bytes_) return;
  } catch (const std::bad_alloc&) {
    Free(address, size);
  }
  while (const std::optional<Idle> block = TakeExcess()) Free(block->address, block->size);
}

void BlockPool::Free(uint64_t address, uint64_t size) {
  source_->Free(address);
  reserved_bytes_.Subtract(size);
}

void BlockPool::FreeIdle() {
  absl::flat_hash_map<uint64_t, std::vector<Idle>> freed;
  {
    const absl::MutexLock lock(&mutex_);
    freed.swap(idle_);
    idle_bytes_ = 0;
  }
  for (const auto& [size, blocks] : freed) {
    for (const Idle& block : blocks) Free(block.address, size);
  }
}

}  // namespace davit::cuda
