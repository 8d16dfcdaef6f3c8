#include "backends/null/checker/byte_set.h"

#include <algorithm>
#include <bit>

#include "base/checked.h"

namespace davit::null::check {
namespace {

// The bits of the word at `begin` that lie in the range, which is not empty.
uint64_t BitsInWord(uint64_t begin, uint64_t end) {
  return ~uint64_t{0} >> (64 - std::min<uint64_t>(end - begin, 64)) << (begin % 64);
}

uint64_t NextWord(uint64_t bit) { return (bit | 63) + 1; }

}  // namespace

uint64_t ByteSet::Find(uint64_t begin, uint64_t end, bool present) const {
  while (begin < end) {
    if (begin / kPageBytes >= pages_.size()) return present ? end : begin;
    const Page& page = pages_[begin / kPageBytes];
    if (page.bits == nullptr) {
      if ((page.count != 0) == present) return begin;
      begin = (begin | (kPageBytes - 1)) + 1;
      continue;
    }
    const uint64_t word = (*page.bits)[begin % kPageBytes / 64];
    const uint64_t found = (present ? word : ~word) & BitsInWord(begin, end);
    if (found != 0) return begin / 64 * 64 + std::countr_zero(found);
    begin = NextWord(begin);
  }
  return end;
}

void ByteSet::Assign(uint64_t begin, uint64_t end, bool present) {
  if (end > pages_.size() * kPageBytes) {
    if (present) pages_.resize(DivideRoundingUp(end, kPageBytes));
    end = std::min<uint64_t>(end, pages_.size() * kPageBytes);
  }
  while (begin < end) {
    const uint64_t start = begin / kPageBytes * kPageBytes;
    Page& page = pages_[begin / kPageBytes];
    size_ -= page.count;
    AssignInPage(page, begin - start, std::min(end - start, kPageBytes), present);
    size_ += page.count;
    begin = start + kPageBytes;
  }
}

void ByteSet::AssignInPage(Page& page, uint64_t begin, uint64_t end, bool present) {
  const uint64_t uniform = present ? kPageBytes : 0;
  if (page.count == uniform) return;
  if (end - begin == kPageBytes) {
    page.count = uniform;
  } else {
    if (page.bits == nullptr) {
      page.bits = std::make_unique<Bits>();
      ++mixed_;
      if (!present) page.bits->fill(~uint64_t{0});
    }
    for (; begin < end; begin = NextWord(begin)) {
      uint64_t& word = (*page.bits)[begin / 64];
      const uint64_t flipped = (present ? ~word : word) & BitsInWord(begin, end);
      const int flips = std::popcount(flipped);
      word ^= flipped;
      page.count += present ? flips : -flips;
    }
  }
  if (page.count == uniform && page.bits != nullptr) {
    page.bits.reset();
    --mixed_;
  }
}

}  // namespace davit::null::check
