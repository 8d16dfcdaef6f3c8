#include "backends/null/checker/origins.h"

namespace davit::null::check {

Origin Origins::Add(const UninitializedRead& read, uint64_t& room) {
  const auto next = static_cast<Origin>(entries_.size() + 1);
  if (room != 0) {
    --room;
  } else if (const auto [found, is_new] = reused_.try_emplace({read.site, read.local}, next);
             !is_new) {
    entries_[found->second - 1] = read;
    return found->second;
  }
  entries_.push_back(read);
  return next;
}

void Origins::Clear(uint64_t& room) {
  room += entries_.size() - reused_.size();
  *this = Origins();
}

uint64_t Origins::held_bytes() const {
  return entries_.capacity() * sizeof(UninitializedRead) +
         reused_.capacity() * sizeof(decltype(reused_)::value_type);
}

}  // namespace davit::null::check
