#include "backends/null/executor/address_book.h"

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"

namespace davit::null {
namespace {

absl::Status BadAddress(const AddressSite& site, uint64_t address, uint64_t bytes, bool aligned) {
  const char* kind = site.op == ir::Op::kLoad ? "a load" : "a store";
  if (ir::FormOf(site.op) == ir::Form::kAtomic) kind = "an atomic";
  const std::string problem =
      aligned ? "is not inside a live buffer of this device; check the address, and keep its "
                "buffer until the work has ended"
              : absl::StrCat("is not aligned to ", site.alignment,
                             " bytes; align the address, or declare a smaller alignment");
  return absl::OutOfRangeError(absl::StrCat(site.origin, ": ", kind, " of ", bytes,
                                            " bytes at the device address 0x", absl::Hex(address),
                                            " ", problem));
}

}  // namespace

void AddressBook::Add(uint64_t start, uint64_t size, const std::shared_ptr<const void>& owner) {
  const absl::MutexLock lock(&mutex_);
  entries_.emplace(start, Entry{.size = size, .owner = owner});
}

void AddressBook::Forget(uint64_t start) {
  const absl::MutexLock lock(&mutex_);
  auto [entry, end] = entries_.equal_range(start);
  while (entry != end) {
    entry = entry->second.owner.expired() ? entries_.erase(entry) : std::next(entry);
  }
}

std::optional<HeldRange> AddressBook::Find(uint64_t address, uint64_t bytes) const {
  const absl::ReaderMutexLock lock(&mutex_);
  for (auto entry = entries_.upper_bound(address); entry != entries_.begin();) {
    --entry;
    HeldRange range = {.start = entry->first, .size = entry->second.size};
    // Only an owner that is returned is locked, because its end would call Forget.
    if (range.Covers(address, bytes)) range.owner = entry->second.owner.lock();
    if (range.owner != nullptr) return range;
  }
  return std::nullopt;
}

absl::Status Reach::status() const {
  const absl::MutexLock lock(&mutex_);
  return status_;
}

bool Reach::Admit(uint32_t number, uint64_t address, uint64_t bytes) {
  const bool aligned = address % sites_[number].alignment == 0;
  const std::optional<HeldRange> found =
      aligned && book_ != nullptr ? book_->Find(address, bytes) : std::nullopt;
  const absl::MutexLock lock(&mutex_);
  if (!found) {
    status_.Update(BadAddress(sites_[number], address, bytes, aligned));
    failed_.store(true, std::memory_order_relaxed);
    return false;
  }
  const auto entry = held_.try_emplace({found->start, found->size}, *found).first;
  last_ranges_[number].store(&entry->second, std::memory_order_release);
  return true;
}

}  // namespace davit::null
