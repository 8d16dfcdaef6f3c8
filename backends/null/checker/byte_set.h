// A set of the bytes of some memory, at one bit a byte or less.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_BYTE_SET_H_
#define DAVIT_BACKENDS_NULL_CHECKER_BYTE_SET_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace davit::null::check {

// It starts empty. Only a page that it has a part of takes bits. Ranges are [begin, end).
class ByteSet {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  // The first byte of the range that it has, or lacks if `present` is false; or else `end`.
  uint64_t Find(uint64_t begin, uint64_t end, bool present) const;
  bool HasAll(uint64_t begin, uint64_t end) const { return Find(begin, end, false) == end; }
  bool Has(uint64_t byte) const { return HasAll(byte, byte + 1); }
  uint64_t size() const { return size_; }

  void Assign(uint64_t begin, uint64_t end, bool present);

  uint64_t held_bytes() const { return pages_.capacity() * sizeof(Page) + mixed_ * sizeof(Bits); }

 private:
  using Bits = std::array<uint64_t, kPageBytes / 64>;
  struct Page {
    std::unique_ptr<Bits> bits;  // Null if it has none of its bytes, or all.
    uint64_t count = 0;
  };

  void AssignInPage(Page& page, uint64_t begin, uint64_t end, bool present);

  std::vector<Page> pages_;  // As far as any has been used.
  uint64_t mixed_ = 0;       // The pages with bits.
  uint64_t size_ = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_BYTE_SET_H_
