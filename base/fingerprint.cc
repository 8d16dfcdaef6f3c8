#include "base/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace davit {

Fingerprint FingerprintOf(const void* data, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {.high = hash.high64, .low = hash.low64};
}

Fingerprinter& Fingerprinter::Add(uint64_t number) {
  fields_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  return *this;
}

Fingerprinter& Fingerprinter::Add(absl::string_view bytes) {
  // A long field goes in as its own fingerprint, which saves copying it.
  constexpr size_t kLongestCopied = 256;
  Add(bytes.size());
  if (bytes.size() <= kLongestCopied) {
    fields_.append(bytes.data(), bytes.size());
    return *this;
  }
  const Fingerprint digest = FingerprintOf(bytes.data(), bytes.size());
  return Add(digest.high).Add(digest.low);
}

Fingerprint Fingerprinter::Finish() const { return FingerprintOf(fields_.data(), fields_.size()); }

}  // namespace davit
