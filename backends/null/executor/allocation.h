// Host memory whose lack is an answer, not an exception.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_ALLOCATION_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_ALLOCATION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace davit::null {

class Allocation {
 public:
  // A cache line, and more than any scalar or vector register needs.
  static constexpr size_t kAlignment = 64;

  // Zeros, or nothing if the system refuses. A large one takes no memory until it is touched.
  static std::optional<Allocation> Create(uint64_t size) { return Create(size, /*clear=*/true); }
  // The same, but it may hold anything that the process has freed, unless
  // $DAVIT_NULL_CLEAR_SCRATCH is 1.
  static std::optional<Allocation> CreateUncleared(uint64_t size);

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  struct Release {
    size_t mapped_bytes;  // Zero for the heap.
    void operator()(void* block) const;
  };
  using Block = std::unique_ptr<void, Release>;

  static std::optional<Allocation> Create(uint64_t size, bool clear);
  Allocation(Block block, std::span<std::byte> bytes);

  Block block_;
  std::span<std::byte> bytes_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_ALLOCATION_H_
