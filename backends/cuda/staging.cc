#include "backends/cuda/staging.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// Long enough to hide the cost of a call, and short enough to stay in the host's cache.
constexpr uint64_t kChunkBytes = 1 << 20;

// The host copies one chunk while the device copies the other.
struct Chunk {
  uint64_t address;
  Event copied;
};

absl::StatusOr<std::array<Chunk, 2>> MakeChunks(Context& context, Arena& pinned) {
  DAVIT_ASSIGN_OR_RETURN(const uint64_t address, pinned.Allocate(2 * kChunkBytes));
  DAVIT_ASSIGN_OR_RETURN(Event first, Event::Create(context));
  DAVIT_ASSIGN_OR_RETURN(Event second, Event::Create(context));
  return std::array{Chunk{.address = address, .copied = std::move(first)},
                    Chunk{.address = address + kChunkBytes, .copied = std::move(second)}};
}

}  // namespace

absl::StatusOr<uint64_t> Arena::Allocate(uint64_t bytes) {
  constexpr uint64_t kSmallestBlock = 256 << 10;
  const uint64_t size = RoundUp(bytes, 256);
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

absl::Status Upload(Stream& stream, Arena& pinned, CUdeviceptr target, const void* source,
                    uint64_t bytes) {
  if (bytes <= kChunkBytes) {
    DAVIT_ASSIGN_OR_RETURN(const uint64_t staged, pinned.Allocate(bytes));
    std::memcpy(HostPointer(staged), source, bytes);
    return stream.Copy(target, staged, bytes);
  }
  DAVIT_ASSIGN_OR_RETURN(auto chunks, MakeChunks(stream.context(), pinned));
  for (uint64_t offset = 0; offset < bytes; offset += kChunkBytes) {
    Chunk& chunk = chunks[offset / kChunkBytes % 2];
    const uint64_t size = std::min(kChunkBytes, bytes - offset);
    DAVIT_RETURN_IF_ERROR(chunk.copied.Synchronize());
    std::memcpy(HostPointer(chunk.address), static_cast<const std::byte*>(source) + offset, size);
    DAVIT_RETURN_IF_ERROR(stream.Copy(target + offset, chunk.address, size));
    DAVIT_RETURN_IF_ERROR(chunk.copied.Record(stream));
  }
  return absl::OkStatus();
}

absl::Status Download(Stream& stream, Arena& pinned, void* target, CUdeviceptr source,
                      uint64_t bytes) {
  if (bytes <= kChunkBytes) {
    DAVIT_ASSIGN_OR_RETURN(const uint64_t staged, pinned.Allocate(bytes));
    DAVIT_RETURN_IF_ERROR(stream.Copy(staged, source, bytes));
    DAVIT_RETURN_IF_ERROR(stream.Synchronize());
    std::memcpy(target, HostPointer(staged), bytes);
    return absl::OkStatus();
  }
  DAVIT_ASSIGN_OR_RETURN(auto chunks, MakeChunks(stream.context(), pinned));
  const auto fetch = [&](uint64_t offset) -> absl::Status {
    if (offset >= bytes) return absl::OkStatus();
    Chunk& chunk = chunks[offset / kChunkBytes % 2];
    DAVIT_RETURN_IF_ERROR(
        stream.Copy(chunk.address, source + offset, std::min(kChunkBytes, bytes - offset)));
    return chunk.copied.Record(stream);
  };
  DAVIT_RETURN_IF_ERROR(fetch(0));
  for (uint64_t offset = 0; offset < bytes; offset += kChunkBytes) {
    DAVIT_RETURN_IF_ERROR(fetch(offset + kChunkBytes));
    const Chunk& chunk = chunks[offset / kChunkBytes % 2];
    DAVIT_RETURN_IF_ERROR(chunk.copied.Synchronize());
    std::memcpy(static_cast<std::byte*>(target) + offset, HostPointer(chunk.address),
                std::min(kChunkBytes, bytes - offset));
  }
  return absl::OkStatus();
}

}  // namespace davit::cuda
