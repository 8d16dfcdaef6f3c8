#include "backends/common/host_copy.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>

namespace davit::backend {
namespace {

constexpr uint64_t kSmallestSharedCopy = 32 << 10;
constexpr uint64_t kCopyPieceBytes = 256 << 10;
// Waking a thread takes about as long as copying half of this.
constexpr uint64_t kCopyBytesPerThread = 1 << 20;

}  // namespace

void HostCopies::Piece::Copy() const {
  if (source == nullptr) {
    std::memset(target, 0, bytes);
  } else {
    std::memcpy(target, source, bytes);
  }
}

void HostCopies::Add(void* target, const void* source, uint64_t bytes) noexcept {
  Piece rest = {.target = static_cast<std::byte*>(target),
                .source = static_cast<const std::byte*>(source),
                .bytes = bytes};
  try {
    while (threads_ != nullptr && rest.bytes >= kSmallestSharedCopy) {
      const uint64_t size = std::min(rest.bytes, kCopyPieceBytes);
      pieces_.push_back({.target = rest.target, .source = rest.source, .bytes = size});
      bytes_ += size;
      rest.target += size;
      if (rest.source != nullptr) rest.source += size;
      rest.bytes -= size;
    }
  } catch (const std::bad_alloc&) {
    rest.Copy();
    return;
  }
  if (rest.bytes != 0) rest.Copy();
}

void HostCopies::Finish() noexcept {
  if (pieces_.empty()) return;
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < pieces_.size(); index = next++) pieces_[index].Copy();
  };
  const uint64_t wanted = std::clamp<uint64_t>(bytes_ / kCopyBytesPerThread, 1, UINT32_MAX);
  try {
    threads_->Share(static_cast<uint32_t>(wanted - 1), work, work);
  } catch (const std::bad_alloc&) {
    work();
  }
  pieces_.clear();
  bytes_ = 0;
}

}  // namespace davit::backend
