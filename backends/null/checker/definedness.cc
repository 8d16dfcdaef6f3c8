#include "backends/null/checker/definedness.h"

namespace davit::null::check {

Origin Definedness::StoredAt(uint64_t byte) const {
  if (!stored_.Has(byte)) return kDefined;
  const uint64_t word = byte / kWordBytes;
  return (*blocks_.at(word / kBlockWords))[word % kBlockWords];
}

void Definedness::Store(uint64_t begin, uint64_t end, Origin origin) {
  for (uint64_t word = begin / kWordBytes; word * kWordBytes < end; ++word) {
    std::unique_ptr<Block>& block = blocks_[word / kBlockWords];
    if (block == nullptr) block = std::make_unique<Block>();
    (*block)[word % kBlockWords] = origin;
  }
  defined_.Assign(begin, end, false);
  stored_.Assign(begin, end, true);
}

void Definedness::Forget(uint64_t begin, uint64_t end) {
  defined_.Assign(begin, end, false);
  stored_.Assign(begin, end, false);
}

void Definedness::Copy(uint64_t from, uint64_t to, uint64_t bytes) {
  Define(to, to + bytes);
  const uint64_t end = from + bytes;
  for (uint64_t byte = FirstUndefined(from, end); byte < end;
       byte = FirstUndefined(byte + 1, end)) {
    const uint64_t target = to + (byte - from);
    if (const Origin origin = StoredAt(byte); origin != kDefined) {
      Store(target, target + 1, origin);
    } else {
      Forget(target, target + 1);
    }
  }
}

uint64_t Definedness::held_bytes() const {
  return sizeof(*this) + defined_.held_bytes() + stored_.held_bytes() +
         blocks_.size() * sizeof(Block);
}

}  // namespace davit::null::check
