// Loads and stores at i32 indices. Each subgroup takes the fastest way that its indices allow: as
// one block; as one scalar for all; from a short window for each vector, which serves small strides
// and clamped edges; lane by lane after one check for all; or with a check for each.
// Four neighbouring words move together, whatever the indices.

#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "backends/null/executor/addresses.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

// Whether each active lane's index is `first + slope * lane`.
HWY_INLINE bool AreInLine(const uint32_t* indices, Mask active, uint32_t first, uint32_t slope) {
  SubgroupWords errors;
  for (size_t part = 0; part < kParts; ++part) {
    const Words rise = slope == 0 ? Same(0) : LaneNumbers(part * kWidth);
    errors.parts[part] = (LoadWords(indices + part * kWidth) - rise) ^ Same(first);
  }
  if (HWY_LIKELY(active == kAllLanes)) {
    return IsZero(errors.parts[0] | errors.parts[1] | errors.parts[2] | errors.parts[3]);
  }
  Mask in_line = 0;
  for (size_t part = 0; part < kParts; ++part) {
    in_line |= LanesOf(kWord, errors.parts[part] == Same(0)) << part * kWidth;
  }
  return (active & ~in_line) == 0;
}

// Where the subgroup's first lane goes, if the active ones are part of a block that is all inside.
template <typename T>
HWY_INLINE T* BlockOf(const Place& place, Lanes<uint32_t> index, size_t subgroup, Mask active) {
  const uint32_t* indices = index.Of(subgroup);
  if (HWY_UNLIKELY(place.lane_stride != 0)) {
    if (place.lane_stride != sizeof(T) || !index.is_uniform() || *indices >= place.limit) {
      return nullptr;
    }
    return reinterpret_cast<T*>(place.base + *indices * place.stride) + subgroup * kSubgroupSize;
  }
  if (place.stride != sizeof(T)) return nullptr;
  const int leader = std::countr_zero(active);
  const uint32_t first = indices[leader] - leader;
  const int last = std::bit_width(active) - 1;
  const bool is_block = indices[last] - last == first &&
                        uint64_t{first} + kSubgroupSize <= place.limit &&
                        AreInLine(indices, active, first, 1);
  return is_block ? reinterpret_cast<T*>(place.base) + first : nullptr;
}

// The scalar that all active lanes access, if there is one and it is inside.
template <typename T>
HWY_INLINE const T* CommonScalarOf(const Place& place, const uint32_t* indices, Mask active) {
  const uint32_t first = indices[std::countr_zero(active)];
  const bool is_common = first == indices[std::bit_width(active) - 1] && place.lane_stride == 0 &&
                         first < place.limit && AreInLine(indices, active, first, 0);
  return is_common ? reinterpret_cast<const T*>(place.base + first * place.stride) : nullptr;
}

// Loads for all lanes, active or not, if each vector's scalars are within two vectors' bytes of its
// first, and those bytes are all inside. Returns whether it did.
template <typename T>
HWY_INLINE bool LoadFromWindows(const Place& place, const uint32_t* indices, T* values) {
  constexpr uint32_t kVectorBytes = kWidth * sizeof(uint32_t);
  constexpr uint32_t kWindowBytes = 2 * kVectorBytes;
  if ((indices[kWidth - 1] - indices[0]) * place.stride >= kWindowBytes ||
      place.stride >= kWindowBytes || place.stride % sizeof(T) != 0 || place.lane_stride != 0) {
    return false;
  }
  SubgroupWords within;
  uint64_t starts[kParts];
  Words all_bits = Same(0);
  for (size_t part = 0; part < kParts; ++part) {
    const uint32_t first = indices[part * kWidth];
    starts[part] = first * place.stride;
    if (starts[part] + kWindowBytes > (place.limit - 1) * place.stride + sizeof(T)) return false;
    const Words steps = LoadWords(indices + part * kWidth) - Same(first);
    within.parts[part] = steps * Same(static_cast<uint32_t>(place.stride));
    all_bits = all_bits | steps | within.parts[part];
  }
  if (!IsZero(hn::AndNot(Same(kWindowBytes - 1), all_bits))) return false;
  for (size_t part = 0; part < kParts; ++part) {
    const TagOf<uint8_t> tag;
    const auto* from = reinterpret_cast<const uint8_t*>(place.base) + starts[part];
    const Words window[] = {AsWords(hn::LoadU(tag, from)),
                            AsWords(hn::LoadU(tag, from + kVectorBytes))};
    const Words bytes = within.parts[part];
    const Words words = LookUp<2>(window, hn::ShiftRight<2>(bytes));
    StoreWords(sizeof(T) == 4 ? words : words >> hn::ShiftLeft<3>(bytes & Same(3)),
               values + part * kWidth);
  }
  return true;
}

template <typename T>
HWY_INLINE bool LoadWithVectors(const Place& place, Lanes<uint32_t> index, size_t subgroup,
                                Mask active, T* values) {
  if (const T* block = BlockOf<T>(place, index, subgroup, active)) {
    Copy(block, values);
    return true;
  }
  if (const T* scalar = CommonScalarOf<T>(place, index.Of(subgroup), active)) {
    Fill(__atomic_load_n(scalar, __ATOMIC_RELAXED), values);
    return true;
  }
  if constexpr (sizeof(T) <= 4) return LoadFromWindows(place, index.Of(subgroup), values);
  return false;
}

// The bytes from a place's base to each lane's scalar.
class Offsets {
 public:
  // Returns whether all lanes are inside, active or not. Otherwise the offsets mean nothing.
  HWY_INLINE bool Find(const Place& place, const uint32_t* indices, size_t subgroup) {
    const Words last = Same(static_cast<uint32_t>(place.limit - 1));
    Words highest = last;
    for (size_t lane = 0; lane < kSubgroupSize; lane += kWidth) {
      const Words index = LoadWords(indices + lane);
      highest = hn::Max(highest, index);
      Words bytes = index * Same(static_cast<uint32_t>(place.stride));
      if (HWY_UNLIKELY(place.lane_stride != 0)) {
        bytes = bytes + LaneNumbers(subgroup * kSubgroupSize + lane) *
                            Same(static_cast<uint32_t>(place.lane_stride));
      }
      hn::Store(bytes, kWord, bytes_ + lane);
    }
    // Or the compiler takes each offset out of its vector, which is slower than loading it.
    asm("" : "+m"(bytes_));
    return IsZero(highest ^ last);
  }

  HWY_INLINE size_t operator[](size_t lane) const { return bytes_[lane]; }

 private:
  alignas(64) uint32_t bytes_[kSubgroupSize];
};

// These two are apart, so that the loops which call them stay short.

template <typename T>
HWY_NOINLINE void LoadChecked(const Place& place, Lanes<uint32_t> index, size_t subgroup,
                              Mask active, T* values) {
  Addresses<T, uint32_t>(place, index, subgroup).LoadEach(active, values);
}

template <typename T>
HWY_NOINLINE void StoreChecked(const Place& place, Lanes<uint32_t> index, size_t subgroup,
                               Mask active, const T* values) {
  Addresses<T, uint32_t>(place, index, subgroup).StoreEach(active, values);
}

template <typename T>
const Step* Load(const Step* step, Workgroup& workgroup) {
  const Place place = workgroup.places[step->detail];
  if (!place.has_short_offsets) return step->inner(step, workgroup);
  const Lanes<uint32_t> index(workgroup, step->operands[0]);
  const Lanes<T> result(workgroup, step->result);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    T* values = result.Of(subgroup);
    if (LoadWithVectors(place, index, subgroup, active, values)) continue;
    Offsets offsets;
    if (active == kAllLanes && offsets.Find(place, index.Of(subgroup), subgroup)) {
#pragma GCC unroll 32
      for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
        values[lane] =
            __atomic_load_n(reinterpret_cast<T*>(place.base + offsets[lane]), __ATOMIC_RELAXED);
      }
    } else {
      LoadChecked(workgroup.places[step->detail], index, subgroup, active, values);
    }
  }
  return step + 1;
}

template <typename T>
const Step* Store(const Step* step, Workgroup& workgroup) {
  const Place place = workgroup.places[step->detail];
  if (!place.has_short_offsets) return step->inner(step, workgroup);
  const Lanes<uint32_t> index(workgroup, step->operands[0]);
  const Lanes<T> value(workgroup, step->operands[1]);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    const T* values = value.Of(subgroup);
    Offsets offsets;
    if (T* block = active == kAllLanes ? BlockOf<T>(place, index, subgroup, kAllLanes) : nullptr) {
      Copy(values, block);
    } else if (active == kAllLanes && offsets.Find(place, index.Of(subgroup), subgroup)) {
#pragma GCC unroll 32
      for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
        __atomic_store_n(reinterpret_cast<T*>(place.base + offsets[lane]), values[lane],
                         __ATOMIC_RELAXED);
      }
    } else {
      StoreChecked(workgroup.places[step->detail], index, subgroup, active, values);
    }
  }
  return step + 1;
}

// Transposes the 4 x 4 words that the vectors have in each of their halves.
HWY_INLINE void TransposeHalves(Words* rows) {
  const hn::Repartition<uint64_t, WordTag> pair;
  const auto first_low = hn::BitCast(pair, hn::InterleaveLower(kWord, rows[0], rows[1]));
  const auto first_high = hn::BitCast(pair, hn::InterleaveUpper(kWord, rows[0], rows[1]));
  const auto second_low = hn::BitCast(pair, hn::InterleaveLower(kWord, rows[2], rows[3]));
  const auto second_high = hn::BitCast(pair, hn::InterleaveUpper(kWord, rows[2], rows[3]));
  rows[0] = AsWords(hn::InterleaveLower(pair, first_low, second_low));
  rows[1] = AsWords(hn::InterleaveUpper(pair, first_low, second_low));
  rows[2] = AsWords(hn::InterleaveLower(pair, first_high, second_high));
  rows[3] = AsWords(hn::InterleaveUpper(pair, first_high, second_high));
}

// The four accesses after a step.
class FourWords {
 public:
  HWY_INLINE FourWords(const Step* step, const Workgroup& workgroup)
      : accesses_(step + 1), workgroup_(workgroup), first_(PlaceOf(0)) {}

  HWY_INLINE bool can_move_together() const {
    return first_.has_short_offsets && first_.limit == PlaceOf(3).limit;
  }

  HWY_INLINE void Load(size_t subgroup, Mask active) const {
    uint32_t* results[4];
    for (size_t i = 0; i < 4; ++i) {
      results[i] = Lanes<uint32_t>(workgroup_, accesses_[i].result).Of(subgroup);
    }
    Offsets offsets;
    if (!offsets.Find(first_, index().Of(subgroup), subgroup)) {
      for (size_t i = 0; i < 4; ++i) LoadChecked(PlaceOf(i), index(), subgroup, active, results[i]);
      return;
    }
    for (size_t lane = 0; lane < kSubgroupSize; lane += kWidth) {
      Words rows[4];
      for (size_t i = 0; i < 4; ++i) {
        rows[i] = hn::Combine(kWord, hn::LoadU(kFour, At(offsets[lane + 4 + i])),
                              hn::LoadU(kFour, At(offsets[lane + i])));
      }
      TransposeHalves(rows);
      for (size_t i = 0; i < 4; ++i) StoreWords(rows[i], results[i] + lane);
    }
  }

  // In the order of the lanes, so that the last wins.
  HWY_INLINE void Store(size_t subgroup, Mask active) const {
    const uint32_t* values[4];
    for (size_t i = 0; i < 4; ++i) {
      values[i] = Lanes<uint32_t>(workgroup_, accesses_[i].operands[1]).Of(subgroup);
    }
    Offsets offsets;
    if (active != kAllLanes || !offsets.Find(first_, index().Of(subgroup), subgroup)) {
      for (size_t i = 0; i < 4; ++i) StoreChecked(PlaceOf(i), index(), subgroup, active, values[i]);
      return;
    }
    for (size_t lane = 0; lane < kSubgroupSize; lane += kWidth) {
      Words rows[4];
      for (size_t i = 0; i < 4; ++i) rows[i] = LoadWords(values[i] + lane);
      TransposeHalves(rows);
      for (size_t i = 0; i < 4; ++i) {
        hn::StoreU(hn::LowerHalf(kFour, rows[i]), kFour, At(offsets[lane + i]));
      }
      for (size_t i = 0; i < 4; ++i) {
        hn::StoreU(hn::UpperHalf(kFour, rows[i]), kFour, At(offsets[lane + 4 + i]));
      }
    }
  }

 private:
  static constexpr hn::Half<WordTag> kFour = {};

  HWY_INLINE const Place& PlaceOf(size_t i) const { return workgroup_.places[accesses_[i].detail]; }
  HWY_INLINE Lanes<uint32_t> index() const { return {workgroup_, accesses_[0].operands[0]}; }
  HWY_INLINE uint32_t* At(size_t offset) const {
    return reinterpret_cast<uint32_t*>(first_.base + offset);
  }

  const Step* accesses_;
  const Workgroup& workgroup_;
  const Place first_;
};

template <Op kOp>
const Step* MoveFour(const Step* step, Workgroup& workgroup) {
  const FourWords words(step, workgroup);
  if (!words.can_move_together()) return step + 1;
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    if constexpr (kOp == Op::kLoad) {
      words.Load(subgroup, active);
    } else {
      words.Store(subgroup, active);
    }
  }
  return step + 5;
}

Handler WideAccess(Op op, ir::Type scalar) {
  return ForWidthOf(scalar,
                    [=]<typename T>(T) -> Handler { return op == Op::kLoad ? Load<T> : Store<T>; });
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
