#include "backends/cuda/staging.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/cuda/crew.h"
#include "backends/cuda/foreign_memory.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// Long enough to hide the cost of a call, and short enough to stay in the host's cache.
constexpr uint64_t kChunkBytes = 1 << 20;
constexpr uint64_t kChunksPerThread = 2;

// A thread copies one of its two chunks while the device copies the other.
struct Chunk {
  uint64_t address;
  Event copied;
};
using ChunkPair = std::array<Chunk, 2>;

// Hands out the parts of a transfer, in order, to the threads that share it.
class Parts {
 public:
  struct Part {
    uint64_t offset = 0;
    uint64_t size = 0;  // Zero once none is left.
  };

  explicit Parts(uint64_t bytes) : bytes_(bytes) {}

  Part Claim() {
    const uint64_t offset = std::min(next_.fetch_add(kChunkBytes), bytes_);
    return {.offset = offset, .size = std::min(kChunkBytes, bytes_ - offset)};
  }

 private:
  const uint64_t bytes_;
  std::atomic<uint64_t> next_ = 0;
};

absl::StatusOr<ChunkPair> MakeChunks(Stream& stream, Arena& pinned) {
  DAVIT_ASSIGN_OR_RETURN(const uint64_t address, pinned.Allocate(2 * kChunkBytes));
  DAVIT_ASSIGN_OR_RETURN(Event first, stream.BorrowEvent());
  DAVIT_ASSIGN_OR_RETURN(Event second, stream.BorrowEvent());
  return ChunkPair{Chunk{.address = address, .copied = std::move(first)},
                   Chunk{.address = address + kChunkBytes, .copied = std::move(second)}};
}

absl::Status InChunks(const Staging& staging, uint64_t bytes,
                      absl::FunctionRef<absl::Status(ChunkPair&, Parts&)> move) {
  Context& context = staging.stream.context();
  const uint64_t threads =
      std::clamp<uint64_t>(bytes / (kChunksPerThread * kChunkBytes), 1, staging.threads.threads());
  std::vector<ChunkPair> pairs;
  while (pairs.size() < threads) {
    DAVIT_ASSIGN_OR_RETURN(ChunkPair pair, MakeChunks(staging.stream, staging.pinned));
    pairs.push_back(std::move(pair));
  }
  Parts parts(bytes);
  DAVIT_RETURN_IF_ERROR(RunCrew(context, staging.threads, pairs.size(),
                                [&](size_t member) { return move(pairs[member], parts); }));
  for (ChunkPair& pair : pairs) {
    for (Chunk& chunk : pair) staging.stream.ReturnEvent(std::move(chunk.copied));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Staging::Upload(CUdeviceptr target, const void* source, uint64_t bytes) const {
  if (IsPinned(stream.context(), source, bytes)) {
    return stream.Copy(target, reinterpret_cast<CUdeviceptr>(source), bytes);
  }
  if (bytes <= kChunkBytes) {
    DAVIT_ASSIGN_OR_RETURN(const uint64_t staged, pinned.Allocate(bytes));
    std::memcpy(HostPointer(staged), source, bytes);
    return stream.Copy(target, staged, bytes);
  }
  return InChunks(*this, bytes, [&](ChunkPair& chunks, Parts& parts) {
    for (size_t turn = 0;; ++turn) {
      const auto [offset, size] = parts.Claim();
      if (size == 0) return absl::OkStatus();
      Chunk& chunk = chunks[turn % chunks.size()];
      if (turn >= chunks.size()) DAVIT_RETURN_IF_ERROR(chunk.copied.Synchronize());
      std::memcpy(HostPointer(chunk.address), static_cast<const std::byte*>(source) + offset, size);
      DAVIT_RETURN_IF_ERROR(stream.Copy(target + offset, chunk.address, size));
      DAVIT_RETURN_IF_ERROR(chunk.copied.Record(stream));
    }
  });
}

absl::Status Staging::Download(void* target, CUdeviceptr source, uint64_t bytes) const {
  if (IsPinned(stream.context(), target, bytes)) {
    DAVIT_RETURN_IF_ERROR(stream.Copy(reinterpret_cast<CUdeviceptr>(target), source, bytes));
    return stream.Synchronize();
  }
  if (bytes <= kChunkBytes) {
    DAVIT_ASSIGN_OR_RETURN(const uint64_t staged, pinned.Allocate(bytes));
    DAVIT_RETURN_IF_ERROR(stream.Copy(staged, source, bytes));
    DAVIT_RETURN_IF_ERROR(stream.Synchronize());
    std::memcpy(target, HostPointer(staged), bytes);
    return absl::OkStatus();
  }
  return InChunks(*this, bytes, [&](ChunkPair& chunks, Parts& parts) {
    Parts::Part arriving;  // In the other chunk.
    for (size_t turn = 0;; turn ^= 1) {
      const Parts::Part asked = parts.Claim();
      if (asked.size != 0) {
        DAVIT_RETURN_IF_ERROR(stream.Copy(chunks[turn].address, source + asked.offset, asked.size));
        DAVIT_RETURN_IF_ERROR(chunks[turn].copied.Record(stream));
      }
      if (arriving.size != 0) {
        DAVIT_RETURN_IF_ERROR(chunks[turn ^ 1].copied.Synchronize());
        std::memcpy(static_cast<std::byte*>(target) + arriving.offset,
                    HostPointer(chunks[turn ^ 1].address), arriving.size);
      }
      if (asked.size == 0) return absl::OkStatus();
      arriving = asked;
    }
  });
}

}  // namespace davit::cuda
