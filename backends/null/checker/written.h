// Which bytes of device memory have been written.
//
// The records belong to the process, and are found by host address, since a copy or an import may
// take a buffer's memory to another device. Memory without a record counts as written. Any thread
// may use all of this.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_WRITTEN_H_
#define DAVIT_BACKENDS_NULL_CHECKER_WRITTEN_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "backends/null/checker/byte_set.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// Of one allocation. Ranges are [begin, end) in host addresses, and are cut to the allocation.
class WrittenRecord {
 public:
  WrittenRecord(std::span<const std::byte> memory, bool written);

  uint64_t begin() const { return begin_; }
  uint64_t end() const { return begin_ + size_; }
  // Takes no lock. A whole record holds no bits.
  bool is_whole() const { return is_whole_.load(std::memory_order_acquire); }
  uint64_t peak_bytes() const;

  void Assign(uint64_t begin, uint64_t end, bool written);
  // Calls `visit`, which must not use a record, with each longest unwritten range.
  void ForEachGap(uint64_t begin, uint64_t end,
                  absl::FunctionRef<void(uint64_t, uint64_t)> visit) const;

  // For those lanes of an access that start in the allocation.
  LaneMask Unwritten(const Accesses& accesses, LaneMask lanes) const;
  void Write(const Accesses& accesses, LaneMask lanes);

 private:
  uint64_t OffsetOf(uint64_t address) const;
  void AssignLocked(uint64_t begin, uint64_t end, bool written)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t begin_;
  const uint64_t size_;
  std::atomic<bool> is_whole_;  // Changed under the lock.
  mutable absl::Mutex mutex_;
  ByteSet written_ ABSL_GUARDED_BY(mutex_);  // By offset.
  uint64_t peak_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Gives memory a record. It must end before the memory is freed.
class TrackedMemory {
 public:
  // Memory that starts as `written` can be made unwritten later, as a heap is by `malloc`.
  explicit TrackedMemory(std::span<const std::byte> memory, bool written = false);
  TrackedMemory(const TrackedMemory&) = delete;
  TrackedMemory& operator=(const TrackedMemory&) = delete;
  ~TrackedMemory();

 private:
  const std::span<const std::byte> memory_;
};

// The addresses of one record, or all that lie between two.
struct Territory {
  bool Has(uint64_t address) const { return address - begin < end - begin; }

  uint64_t begin = 0;
  uint64_t end = 0;
  std::shared_ptr<WrittenRecord> record;  // May be null.
};

Territory TerritoryOf(uint64_t address);
// A territory holds until this changes.
uint64_t TerritoryVersion();

// For what is not a kernel. While the process has no record, each costs one load.
void NoteWritten(std::span<const std::byte> target);
void NoteUnwritten(std::span<const std::byte> target);
// The two may overlap.
void NoteCopied(std::span<const std::byte> source, const std::byte* target);
// The offset of the first unwritten byte, or else the size.
uint64_t FirstUnwritten(std::span<const std::byte> memory);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_WRITTEN_H_
