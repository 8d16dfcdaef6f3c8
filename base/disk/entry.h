// The bytes of one file in the disk cache: a header, and then the payload.

#ifndef DAVIT_BASE_DISK_ENTRY_H_
#define DAVIT_BASE_DISK_ENTRY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "base/fingerprint.h"

namespace davit::disk {

inline constexpr size_t kEntryHeaderBytes = 48;

std::string SealEntry(const Fingerprint& key, absl::string_view payload);

// Whether a file of `size` bytes that starts with `start` could be the entry of `key`.
bool StartsEntry(absl::string_view start, uint64_t size, const Fingerprint& key);

// The payload, within `entry`; or nothing, unless that is whole and was sealed under `key`.
std::optional<absl::string_view> OpenEntry(absl::string_view entry, const Fingerprint& key);

}  // namespace davit::disk

#endif  // DAVIT_BASE_DISK_ENTRY_H_
