#include "backends/common/host_copy.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>

namespace davit::backend {
namespace {

constexpr uint64_t kSmallestSharedCopy = 128 << 10;
constexpr uint64_t kCopyPieceBytes = 128 << 10;
// Asking for a thread costs its caller far less than copying this.
constexpr uint64_t kCopyBytesPerThread = 256 << 10;

#ifdef __x86_64__
constexpr uint64_t kCacheLineBytes = 64;

// Copies whole lines to an aligned target, and gives their length.
[[gnu::target("avx")]] uint64_t StreamLines(void* target, const void* source, uint64_t bytes) {
  const uint64_t lines = bytes / kCacheLineBytes;
  auto* to = static_cast<__m256i*>(target);
  const auto* from = static_cast<const __m256i_u*>(source);
  for (uint64_t half = 0; half < 2 * lines; half += 2) {
    const __m256i low = _mm256_loadu_si256(from + half);
    const __m256i high = _mm256_loadu_si256(from + half + 1);
    _mm256_stream_si256(to + half, low);
    _mm256_stream_si256(to + half + 1, high);
  }
  _mm_sfence();
  return lines * kCacheLineBytes;
}
#endif

void CopyForDevice(void* target, const void* source, uint64_t bytes) {
  uint64_t done = 0;
#ifdef __x86_64__
  // Below this, waiting for the stores costs more than the device gains.
  constexpr uint64_t kSmallestStreamedCopy = 16 << 10;
  if (bytes >= kSmallestStreamedCopy &&
      reinterpret_cast<uintptr_t>(target) % kCacheLineBytes == 0 && __builtin_cpu_supports("avx")) {
    done = StreamLines(target, source, bytes);
  }
#endif
  std::memcpy(static_cast<std::byte*>(target) + done, static_cast<const std::byte*>(source) + done,
              bytes - done);
}

}  // namespace

void HostCopies::Piece::Copy() const {
  if (source == nullptr) {
    std::memset(target, 0, bytes);
  } else if (for_device) {
    CopyForDevice(target, source, bytes);
  } else {
    std::memcpy(target, source, bytes);
  }
}

void HostCopies::Add(void* target, const void* source, uint64_t bytes) noexcept {
  Split({static_cast<std::byte*>(target), static_cast<const std::byte*>(source), bytes});
}

void HostCopies::AddForDevice(void* target, const void* source, uint64_t bytes) noexcept {
  Split({static_cast<std::byte*>(target), static_cast<const std::byte*>(source), bytes, true});
}

void HostCopies::Split(Piece rest) noexcept {
  try {
    while (threads_ != nullptr && rest.bytes >= kSmallestSharedCopy) {
      const uint64_t size = std::min(rest.bytes, kCopyPieceBytes);
      pieces_.push_back({rest.target, rest.source, size, rest.for_device});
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
