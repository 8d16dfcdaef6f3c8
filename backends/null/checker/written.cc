#include "backends/null/checker/written.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "backends/null/checker/lanes.h"
#include "base/checked.h"

namespace davit::null::check {
namespace {

struct Records {
  absl::Mutex mutex;
  std::map<uint64_t, std::shared_ptr<WrittenRecord>> by_end ABSL_GUARDED_BY(mutex);
};

Records& TheRecords() {
  static auto* const records = std::make_unique<Records>().release();
  return *records;
}

// Changed under that lock.
constinit std::atomic<uint64_t> record_count = 0;
constinit std::atomic<uint64_t> records_version = 0;

uint64_t BeginOf(std::span<const std::byte> memory) {
  return reinterpret_cast<uint64_t>(memory.data());
}

uint64_t EndOf(std::span<const std::byte> memory) { return BeginOf(memory) + memory.size(); }

bool HasRecords() { return record_count.load(std::memory_order_relaxed) != 0; }

// An import may cover several.
void ForEachRecord(std::span<const std::byte> memory,
                   absl::FunctionRef<void(WrittenRecord&)> visit) {
  if (!HasRecords()) return;
  for (uint64_t address = BeginOf(memory); address < EndOf(memory);) {
    const Territory territory = TerritoryOf(address);
    if (territory.record != nullptr) visit(*territory.record);
    address = territory.end;
  }
}

// By offset.
void ForEachGapIn(std::span<const std::byte> memory,
                  absl::FunctionRef<void(uint64_t offset, uint64_t bytes)> visit) {
  ForEachRecord(memory, [&](const WrittenRecord& record) {
    record.ForEachGap(BeginOf(memory), EndOf(memory), [&](uint64_t begin, uint64_t end) {
      visit(begin - BeginOf(memory), end - begin);
    });
  });
}

void AssignWritten(std::span<const std::byte> memory, bool written) {
  ForEachRecord(memory, [&](WrittenRecord& record) {
    record.Assign(BeginOf(memory), EndOf(memory), written);
  });
}

void CopyWritten(std::span<const std::byte> source, const std::byte* target) {
  std::vector<std::span<const std::byte>> gaps;
  ForEachGapIn(source,
               [&](uint64_t offset, uint64_t bytes) { gaps.emplace_back(target + offset, bytes); });
  AssignWritten({target, source.size()}, true);
  for (const std::span<const std::byte> gap : gaps) AssignWritten(gap, false);
}

}  // namespace

WrittenRecord::WrittenRecord(std::span<const std::byte> memory, bool written)
    : begin_(BeginOf(memory)), size_(memory.size()), is_whole_(written) {}

uint64_t WrittenRecord::peak_bytes() const {
  const absl::MutexLock lock(&mutex_);
  return peak_bytes_;
}

uint64_t WrittenRecord::OffsetOf(uint64_t address) const {
  return std::clamp(address, begin(), end()) - begin();
}

void WrittenRecord::Assign(uint64_t begin, uint64_t end, bool written) {
  const absl::MutexLock lock(&mutex_);
  AssignLocked(begin, end, written);
}

void WrittenRecord::AssignLocked(uint64_t begin, uint64_t end, bool written) {
  if (is_whole()) {
    if (written) return;
    written_.Assign(0, size_, true);
    is_whole_.store(false, std::memory_order_release);
  }
  written_.Assign(OffsetOf(begin), OffsetOf(end), written);
  peak_bytes_ = std::max(peak_bytes_, written_.held_bytes());
  if (written_.size() == size_) {
    written_ = ByteSet();
    is_whole_.store(true, std::memory_order_release);
  }
}

void WrittenRecord::ForEachGap(uint64_t begin, uint64_t end,
                               absl::FunctionRef<void(uint64_t, uint64_t)> visit) const {
  const absl::MutexLock lock(&mutex_);
  if (is_whole()) return;
  const uint64_t limit = OffsetOf(end);
  for (uint64_t gap = written_.Find(OffsetOf(begin), limit, false); gap < limit;) {
    const uint64_t after = written_.Find(gap, limit, true);
    visit(begin_ + gap, begin_ + after);
    gap = written_.Find(after, limit, false);
  }
}

LaneMask WrittenRecord::Unwritten(const Accesses& accesses, LaneMask lanes) const {
  const absl::MutexLock lock(&mutex_);
  if (is_whole()) return 0;
  LaneMask unwritten = 0;
  while (lanes != 0) {
    const Stretch stretch = TakeStretch(accesses, lanes);
    if (written_.HasAll(OffsetOf(stretch.begin), OffsetOf(stretch.end))) continue;
    for (LaneMask rest = stretch.lanes; rest != 0; rest &= rest - 1) {
      const uint64_t address = accesses.positions[FirstLane(rest)];
      if (!written_.HasAll(OffsetOf(address), OffsetOf(address + accesses.bytes))) {
        unwritten |= 1U << FirstLane(rest);
      }
    }
  }
  return unwritten;
}

void WrittenRecord::Write(const Accesses& accesses, LaneMask lanes) {
  const absl::MutexLock lock(&mutex_);
  while (lanes != 0) {
    const Stretch stretch = TakeStretch(accesses, lanes);
    AssignLocked(stretch.begin, stretch.end, true);
  }
}

TrackedMemory::TrackedMemory(std::span<const std::byte> memory, bool written) : memory_(memory) {
  if (memory.empty()) return;
  Records& records = TheRecords();
  const absl::MutexLock lock(&records.mutex);
  records.by_end.emplace(EndOf(memory), std::make_shared<WrittenRecord>(memory, written));
  ++record_count;
  ++records_version;
}

TrackedMemory::~TrackedMemory() {
  if (memory_.empty()) return;
  Records& records = TheRecords();
  const absl::MutexLock lock(&records.mutex);
  records.by_end.erase(EndOf(memory_));
  --record_count;
  ++records_version;
}

Territory TerritoryOf(uint64_t address) {
  Records& records = TheRecords();
  const absl::ReaderMutexLock lock(&records.mutex);
  auto entry = records.by_end.upper_bound(address);
  const uint64_t next = entry == records.by_end.end() ? UINT64_MAX : entry->second->begin();
  if (address >= next) return {.begin = next, .end = entry->first, .record = entry->second};
  return {.begin = entry == records.by_end.begin() ? 0 : (--entry)->first, .end = next};
}

uint64_t TerritoryVersion() { return records_version.load(std::memory_order_acquire); }

void NoteWritten(std::span<const std::byte> target) { AssignWritten(target, true); }

void NoteUnwritten(std::span<const std::byte> target) { AssignWritten(target, false); }

void NoteCopied(std::span<const std::byte> source, const std::byte* target) {
  bool has_record = false;
  ForEachRecord({target, source.size()},
                [&](const WrittenRecord& /*record*/) { has_record = true; });
  if (!has_record) return;
  // In blocks, to bound the list of gaps, and in the order that memmove would take them.
  constexpr uint64_t kBlockBytes = 1 << 20;
  const uint64_t blocks = DivideRoundingUp(source.size(), kBlockBytes);
  const bool backwards = reinterpret_cast<uint64_t>(target) > BeginOf(source);
  for (uint64_t i = 0; i < blocks; ++i) {
    const uint64_t offset = (backwards ? blocks - 1 - i : i) * kBlockBytes;
    CopyWritten(source.subspan(offset, std::min(kBlockBytes, source.size() - offset)),
                target + offset);
  }
}

uint64_t FirstUnwritten(std::span<const std::byte> memory) {
  uint64_t first = memory.size();
  ForEachGapIn(memory,
               [&](uint64_t offset, uint64_t /*bytes*/) { first = std::min(first, offset); });
  return first;
}

}  // namespace davit::null::check
