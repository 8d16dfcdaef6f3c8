// The memory that a kernel may reach by device address: its device's live buffers, and no other.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESS_BOOK_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESS_BOOK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "compiler/ir/op.h"

namespace davit::null {

// A buffer's memory, which stays while this does.
struct HeldRange {
  bool Covers(uint64_t address, uint64_t bytes) const {
    return bytes <= size && address - start <= size - bytes;
  }

  uint64_t start = 0;
  uint64_t size = 0;
  std::shared_ptr<const void> owner;
};

// Any thread may use it. Ranges may overlap, since a host can import memory twice.
class AddressBook {
 public:
  // The range can be found for as long as `owner` lives.
  void Add(uint64_t start, uint64_t size, const std::shared_ptr<const void>& owner);
  // Frees the entries at `start` whose owners have gone.
  void Forget(uint64_t start);

  // A range that has all the bytes.
  std::optional<HeldRange> Find(uint64_t address, uint64_t bytes) const;

 private:
  struct Entry {
    uint64_t size = 0;
    std::weak_ptr<const void> owner;
  };

  mutable absl::Mutex mutex_;
  std::multimap<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mutex_);  // By start.
};

// One scalar of an access through an address.
struct AddressSite {
  ir::Op op = ir::Op::kLoad;
  uint64_t offset = 0;     // From the operand.
  uint32_t alignment = 1;  // A power of two.
  std::string origin;      // "file:line".
};

// What one launch has reached. It holds each buffer from its first access to the launch's end, so a
// host that destroys one too early gets an error at worst. All the launch's threads share it.
class Reach {
 public:
  // With no book, no address is valid.
  Reach(const AddressBook* book, std::span<const AddressSite> sites)
      : book_(book), sites_(sites), last_ranges_(sites.size()) {}

  // Where the site's scalar lies. Null if it may not be accessed, which fails the launch.
  std::byte* Resolve(uint32_t number, uint64_t operand, uint64_t bytes) {
    const uint64_t address = operand + sites_[number].offset;
    const HeldRange* range = last_ranges_[number].load(std::memory_order_acquire);
    const bool known = range != nullptr && range->Covers(address, bytes) &&
                       (address & (sites_[number].alignment - 1)) == 0;
    if (!known && !Admit(number, address, bytes)) [[unlikely]] {
      return nullptr;
    }
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  bool failed() const { return failed_.load(std::memory_order_relaxed); }
  // Of the first access that failed.
  absl::Status status() const;

 private:
  bool Admit(uint32_t number, uint64_t address, uint64_t bytes);

  const AddressBook* const book_;
  const std::span<const AddressSite> sites_;
  std::vector<std::atomic<const HeldRange*>> last_ranges_;  // By site; into `held_`.
  std::atomic<bool> failed_ = false;
  mutable absl::Mutex mutex_;
  // By start and size. An entry never changes or goes.
  std::map<std::pair<uint64_t, uint64_t>, HeldRange> held_ ABSL_GUARDED_BY(mutex_);
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESS_BOOK_H_
