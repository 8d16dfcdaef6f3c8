// Copies in host memory, on several threads where that pays. One thread moves a fraction of what
// memory can.

#ifndef DAVIT_BACKENDS_COMMON_HOST_COPY_H_
#define DAVIT_BACKENDS_COMMON_HOST_COPY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/thread_pool.h"

namespace davit::backend {

// No target overlaps another, or any source.
class HostCopies {
 public:
  // `threads` may be null.
  explicit HostCopies(ThreadPool* threads) : threads_(threads) {}

  // A null source gives zeros. The copy is made now or by Finish; neither can fail.
  void Add(void* target, const void* source, uint64_t bytes) noexcept;
  // The same, for bytes that a kernel will read in place. It leaves them in memory, where the
  // kernel finds them twice as fast as in a processor's cache.
  void AddForDevice(void* target, const void* source, uint64_t bytes) noexcept;
  void Finish() noexcept;

 private:
  struct Piece {
    void Copy() const;

    std::byte* target = nullptr;
    const std::byte* source = nullptr;
    uint64_t bytes = 0;
    bool for_device = false;
  };

  void Split(Piece rest) noexcept;

  ThreadPool* const threads_;
  std::vector<Piece> pieces_;
  uint64_t bytes_ = 0;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_HOST_COPY_H_
