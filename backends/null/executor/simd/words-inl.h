// Vectors of 32-bit words, which stand for every narrower type too, and whole subgroups of them.

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "backends/null/executor/step.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

using WordTag = hn::ScalableTag<uint32_t>;
using Words = hn::Vec<WordTag>;
using WordMask = hn::Mask<WordTag>;

constexpr WordTag kWord;
constexpr hn::Rebind<int32_t, WordTag> kSigned;
constexpr hn::Rebind<float, WordTag> kFloat;
constexpr hn::Rebind<hwy::float16_t, WordTag> kHalf;

constexpr size_t kWidth = hn::MaxLanes(kWord);
constexpr size_t kParts = kSubgroupSize / kWidth;  // Of a subgroup.
static_assert(kWidth == 8);

HWY_INLINE Words Same(uint32_t word) { return hn::Set(kWord, word); }
HWY_INLINE auto AsSigned(Words words) { return hn::BitCast(kSigned, words); }
HWY_INLINE auto AsFloat(Words words) { return hn::BitCast(kFloat, words); }

template <typename Vector>
HWY_INLINE Words AsWords(Vector vector) {
  return hn::BitCast(kWord, vector);
}

template <typename AnyMask>
HWY_INLINE WordMask AsWordMask(AnyMask mask) {
  return hn::RebindMask(kWord, mask);
}

HWY_INLINE bool IsZero(Words words) { return hn::AllTrue(kWord, hn::Eq(words, Same(0))); }

// The numbers of the lanes from `first` on.
HWY_INLINE Words LaneNumbers(size_t first) {
  alignas(64) static constexpr uint32_t kNumbers[kWidth] = {0, 1, 2, 3, 4, 5, 6, 7};
  return hn::Load(kWord, kNumbers) + Same(static_cast<uint32_t>(first));
}

// A signed T is extended with its sign.
template <typename T>
HWY_INLINE Words LoadWords(const T* from) {
  const auto scalars = hn::LoadU(hn::Rebind<T, WordTag>(), from);
  if constexpr (sizeof(T) == 4) {
    return scalars;
  } else {
    return AsWords(hn::PromoteTo(kSigned, scalars));
  }
}

// Sixteen bytes from each address, at any alignment.
HWY_INLINE Words LoadTwoBlocks(const void* low, const void* high) {
  const hn::Repartition<uint8_t, WordTag> tag;
  const hn::Half<decltype(tag)> half;
  return AsWords(hn::Combine(tag, hn::LoadU(half, static_cast<const uint8_t*>(high)),
                             hn::LoadU(half, static_cast<const uint8_t*>(low))));
}

// These halve the width of signed scalars, and put `second` after `first` within each block of 16
// bytes. Highway's would also restore the order between blocks, which is slow.

HWY_INLINE Words PackWords(Words first, Words second) {
  return Words{_mm256_packs_epi32(first.raw, second.raw)};
}

HWY_INLINE Words PackShorts(Words first, Words second) {
  return Words{_mm256_packs_epi16(first.raw, second.raw)};
}

// Keeps the low bits.
template <typename T>
HWY_INLINE void StoreWords(Words words, T* to) {
  const hn::Rebind<T, WordTag> tag;
  if constexpr (sizeof(T) == 4) {
    hn::StoreU(words, tag, to);
  } else {
    hn::StoreU(hn::TruncateTo(tag, words), tag, to);
  }
}

// In these the words are floats, and are rounded to the nearest half.

HWY_INLINE Words LoadHalves(const uint16_t* from) {
  const auto bits = hn::LoadU(hn::Rebind<uint16_t, WordTag>(), from);
  return AsWords(hn::PromoteTo(kFloat, hn::BitCast(kHalf, bits)));
}

HWY_INLINE auto BitsOfHalves(Words floats) {
  return hn::BitCast(hn::Rebind<uint16_t, WordTag>(), hn::DemoteTo(kHalf, AsFloat(floats)));
}

HWY_INLINE void StoreHalves(Words floats, uint16_t* to) {
  hn::StoreU(BitsOfHalves(floats), hn::Rebind<uint16_t, WordTag>(), to);
}

HWY_INLINE Words RoundedToHalves(Words floats) {
  return AsWords(hn::PromoteTo(kFloat, hn::DemoteTo(kHalf, AsFloat(floats))));
}

// Picks from `kCount` vectors, by positions modulo their total length.
template <size_t kCount>
HWY_INLINE Words LookUp(const Words* table, Words positions) {
  if constexpr (kCount == 1) {
    // The instruction ignores the higher bits.
    return hn::TableLookupLanes(*table, hn::IndicesFromVec(kWord, positions));
  } else {
    return hn::IfThenElse(hn::TestBit(positions, Same(kCount / 2 * kWidth)),
                          LookUp<kCount / 2>(table + kCount / 2, positions),
                          LookUp<kCount / 2>(table, positions));
  }
}

// A word for each lane of a subgroup.
struct SubgroupWords {
  template <typename T>
  static HWY_INLINE SubgroupWords Load(const T* from) {
    SubgroupWords words;
    for (size_t part = 0; part < kParts; ++part)
      words.parts[part] = LoadWords(from + part * kWidth);
    return words;
  }

  template <typename T>
  HWY_INLINE void Store(T* to) const {
    for (size_t part = 0; part < kParts; ++part) StoreWords(parts[part], to + part * kWidth);
  }

  HWY_INLINE Words At(Words lanes) const { return LookUp<kParts>(parts, lanes); }

  Words parts[kParts];
};

// Each word of `outcomes` has all its bits or none.
HWY_INLINE void StoreBools(const SubgroupWords& outcomes, bool inverted, uint8_t* to) {
  const Words* parts = outcomes.parts;
  const Words mixed = PackShorts(PackWords(parts[0], parts[1]), PackWords(parts[2], parts[3]));
  alignas(64) static constexpr uint32_t kOrder[kWidth] = {0, 4, 1, 5, 2, 6, 3, 7};
  const Words bytes = LookUp<1>(&mixed, hn::Load(kWord, kOrder));
  const Words ones = Same(0x01010101);
  const TagOf<uint8_t> tag;
  hn::StoreU(hn::BitCast(tag, inverted ? hn::AndNot(bytes, ones) : bytes & ones), tag, to);
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
