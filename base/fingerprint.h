// Cache keys: XXH3-128 over a sequence of fields.

#ifndef DAVIT_BASE_FINGERPRINT_H_
#define DAVIT_BASE_FINGERPRINT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace davit {

struct Fingerprint {
  uint64_t high = 0;
  uint64_t low = 0;

  bool operator==(const Fingerprint&) const = default;

  template <typename State>
  friend State AbslHashValue(State state, const Fingerprint& fingerprint) {
    return State::combine(std::move(state), fingerprint.high, fingerprint.low);
  }
};

Fingerprint FingerprintOf(const void* data, size_t size);

// Each field goes in with its length, so ("ab", "c") and ("a", "bc") differ.
class Fingerprinter {
 public:
  Fingerprinter& Add(uint64_t number);
  Fingerprinter& Add(absl::string_view bytes);
  Fingerprint Finish() const;

 private:
  std::string fields_;
};

}  // namespace davit

#endif  // DAVIT_BASE_FINGERPRINT_H_
