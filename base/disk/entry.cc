#include "base/disk/entry.h"

#include <array>
#include <cstring>

namespace davit::disk {
namespace {

struct EntryHeader {
  std::array<char, 8> magic = {'D', 'A', 'V', 'I', 'T', 'P', 'C', '1'};
  uint64_t entry_bytes = 0;
  Fingerprint key;
  Fingerprint checksum;  // Of the payload. Every other field has only one right value.
};
static_assert(sizeof(EntryHeader) == kEntryHeaderBytes);

EntryHeader HeaderAt(absl::string_view start) {
  EntryHeader header;
  std::memcpy(&header, start.data(), sizeof(header));
  return header;
}

}  // namespace

std::string SealEntry(const Fingerprint& key, absl::string_view payload) {
  const EntryHeader header = {.entry_bytes = kEntryHeaderBytes + payload.size(),
                              .key = key,
                              .checksum = FingerprintOf(payload.data(), payload.size())};
  std::string entry(reinterpret_cast<const char*>(&header), sizeof(header));
  entry.append(payload.data(), payload.size());
  return entry;
}

bool StartsEntry(absl::string_view start, uint64_t size, const Fingerprint& key) {
  if (start.size() < kEntryHeaderBytes) return false;
  const EntryHeader header = HeaderAt(start);
  return header.magic == EntryHeader().magic && header.entry_bytes == size && header.key == key;
}

std::optional<absl::string_view> OpenEntry(absl::string_view entry, const Fingerprint& key) {
  if (!StartsEntry(entry, entry.size(), key)) return std::nullopt;
  const absl::string_view payload = entry.substr(kEntryHeaderBytes);
  if (HeaderAt(entry).checksum != FingerprintOf(payload.data(), payload.size())) {
    return std::nullopt;
  }
  return payload;
}

}  // namespace davit::disk
