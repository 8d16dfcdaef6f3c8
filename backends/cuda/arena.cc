#include "backends/cuda/arena.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/status.h"

namespace davit::cuda {

absl::StatusOr<uint64_t> Arena::Allocate(uint64_t bytes) {
  constexpr uint64_t kSmallestBlock = 256 << 10;
  const uint64_t size = RoundUp(bytes, kAlignment);
  if (size > end_ - next_) {
    DAVIT_ASSIGN_OR_RETURN(Block block, pool_.Take(std::max(size, kSmallestBlock)));
    const Block& added = blocks_.emplace_back(std::move(block));
    held_bytes_ += added.size();
    if (size >= kSmallestBlock) return added.address();
    next_ = added.address();
    end_ = next_ + added.size();
  }
  return std::exchange(next_, next_ + size);
}

void Arena::Clear() {
  blocks_.clear();
  held_bytes_ = 0;
  next_ = 0;
  end_ = 0;
}

}  // namespace davit::cuda
