// Which bytes of a workgroup's or an invocation's memory are defined, and why the others are not.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_DEFINEDNESS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_DEFINEDNESS_H_

#include <array>
#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/byte_set.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// All starts unwritten. Ranges are [begin, end).
class Definedness {
 public:
  bool IsDefined(uint64_t begin, uint64_t end) const { return defined_.HasAll(begin, end); }
  // Or else `end`.
  uint64_t FirstUndefined(uint64_t begin, uint64_t end) const {
    return defined_.Find(begin, end, false);
  }
  // Of the value that was stored in an undefined byte; kDefined if nothing was.
  Origin StoredAt(uint64_t byte) const;

  void Define(uint64_t begin, uint64_t end) { defined_.Assign(begin, end, true); }
  // Stores an uninitialised value. The four bytes of a word share the latest origin.
  void Store(uint64_t begin, uint64_t end, Origin origin);
  void Forget(uint64_t begin, uint64_t end);
  // The two do not overlap.
  void Copy(uint64_t from, uint64_t to, uint64_t bytes);

  uint64_t held_bytes() const;

 private:
  static constexpr uint64_t kWordBytes = 4;
  static constexpr uint64_t kBlockWords = 64;
  using Block = std::array<Origin, kBlockWords>;

  ByteSet defined_;
  ByteSet stored_;  // Has an undefined byte if that has an origin.
  absl::flat_hash_map<uint64_t, std::unique_ptr<Block>> blocks_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_DEFINEDNESS_H_
