#include "backends/remote/server/program_store.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <new>
#include <utility>

#include "backends/remote/protocol/secrets.h"

namespace davit::remote {
namespace {

uint64_t StartOfHash(std::string_view hash) {
  uint64_t start = 0;
  if (hash.size() >= sizeof(start)) std::memcpy(&start, hash.data(), sizeof(start));
  return start;
}

}  // namespace

struct ProgramStore::Index {
  static_assert(std::atomic<uint64_t>::is_always_lock_free);

  struct Entry {
    std::atomic<uint64_t> tag;
    std::atomic<uint64_t> offset;
    std::atomic<uint64_t> size;
  };

  std::atomic<uint64_t> next_offset;
  std::atomic<uint64_t> added;
  std::array<Entry, 8192> entries;
};

ProgramStore::ProgramStore(uint64_t capacity)
    : capacity_(capacity),
      ring_(memfd_create("davit-programs", MFD_CLOEXEC)),
      index_(nullptr, [](Index* index) { munmap(index, sizeof(Index)); }) {
  if (!ring_) ThrowSystemError("cannot make the store of programs");
  void* memory =
      mmap(nullptr, sizeof(Index), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) ThrowSystemError("cannot make the store of programs");
  index_.reset(new (memory) Index());
}

void ProgramStore::Add(std::string_view hash, std::string_view code) {
  if (code.size() > capacity_) return;
  uint64_t end = index_->next_offset;
  uint64_t offset = 0;
  do {
    offset = end <= capacity_ - code.size() ? end : 0;
  } while (!index_->next_offset.compare_exchange_weak(end, offset + code.size()));
  const ssize_t written = pwrite(ring_.get(), code.data(), code.size(), static_cast<off_t>(offset));
  if (std::cmp_not_equal(written, code.size())) return;
  Index::Entry& entry = index_->entries[index_->added++ % index_->entries.size()];
  entry.offset = offset;
  entry.size = code.size();
  entry.tag = StartOfHash(hash);
}

std::optional<std::string> ProgramStore::Find(std::string_view hash, uint64_t bytes) const {
  const uint64_t added = index_->added;
  const uint64_t tag = StartOfHash(hash);
  // Only the newest copy is tried, since it is the last to be overwritten.
  for (uint64_t age = 1; age <= std::min<uint64_t>(added, index_->entries.size()); ++age) {
    const Index::Entry& entry = index_->entries[(added - age) % index_->entries.size()];
    if (entry.tag != tag || entry.size != bytes) continue;
    std::string code(bytes, '\0');
    const ssize_t count =
        pread(ring_.get(), code.data(), code.size(), static_cast<off_t>(entry.offset));
    if (std::cmp_not_equal(count, code.size()) || Sha256({code.data(), code.size()}) != hash) break;
    return code;
  }
  return std::nullopt;
}

}  // namespace davit::remote
