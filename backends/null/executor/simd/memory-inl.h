// Loads and stores at i32 indices. Each subgroup takes the fastest way that its indices allow: as
// one block; as one scalar for all; from short windows, which serves small strides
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

// Serves indices that rise slowly: each half of a vector of results, a run, is picked from the 32
// bytes that start at its first scalar.
template <typename T>
class Windows {
 public:
  HWY_INLINE explicit Windows(const Place& place) {
    if (place.lane_stride != 0 || place.stride - 1 >= kBytes) return;
    const uint32_t reach = (kBytes - uint32_t{sizeof(T)}) / static_cast<uint32_t>(place.stride);
    if (place.limit < reach + 2) return;
    span_ = reach + 1;
    last_start_ = static_cast<uint32_t>(place.limit - 1 - span_);
  }

  // Loads for all lanes, active or not, if the windows hold them and are inside. Says if it did.
  HWY_INLINE bool Load(const Place& place, const uint32_t* indices, T* values) const {
    if (indices[kRun - 1] - indices[0] >= span_) return false;
    Words steps[kVectors];
    Words farthest = Same(span_ - 1);
    Words latest = Same(last_start_);
    for (size_t i = 0; i < kVectors; ++i) {
      steps[i] = StepsOf(indices + 2 * kRun * i, farthest, latest);
    }
    if (!IsZero((farthest ^ Same(span_ - 1)) | (latest ^ Same(last_start_)))) return false;
    // Every start is read first, since the results may replace the indices.
    const std::byte* starts[2 * kVectors];
    for (size_t i = 0; i < 2 * kVectors; ++i) {
      starts[i] = place.base + indices[kRun * i] * place.stride;
    }
    const TagOf<T> tag;
    for (size_t i = 0; i < kVectors; ++i) {
      const Words picked = Pick(starts[2 * i], starts[2 * i + 1], steps[i], place.stride);
      hn::StoreU(hn::BitCast(tag, picked), tag, values + 2 * kRun * i);
    }
    return true;
  }

 private:
  static constexpr uint32_t kBytes = 32;
  static constexpr size_t kRun = 16 / sizeof(T);
  static constexpr size_t kVectors = kSubgroupSize / (2 * kRun);

  // How far each index of two runs is past its run's first, as scalars of type T.
  static HWY_INLINE Words StepsOf(const uint32_t* indices, Words& farthest, Words& latest) {
    const Words firsts = hn::Broadcast<0>(LoadTwoBlocks(indices, indices + kRun));
    latest = hn::Max(latest, firsts);
    Words steps[kRun / 4];
    for (size_t i = 0; i < kRun / 4; ++i) {
      steps[i] = LoadTwoBlocks(indices + 4 * i, indices + kRun + 4 * i) - firsts;
      farthest = hn::Max(farthest, steps[i]);
    }
    if constexpr (sizeof(T) == 1) {
      return PackShorts(PackWords(steps[0], steps[1]), PackWords(steps[2], steps[3]));
    } else if constexpr (sizeof(T) == 2) {
      return PackWords(steps[0], steps[1]);
    } else {
      return steps[0];
    }
  }

  static HWY_INLINE Words Pick(const std::byte* low, const std::byte* high, Words steps,
                               uint64_t stride) {
    // These give each byte of a scalar its position in the window. No byte carries into the next.
    constexpr uint32_t kEachByte = 0x01010101 >> (32 - 8 * sizeof(T));
    constexpr uint32_t kPlaces = sizeof(T) == 4 ? 0x03020100 : (sizeof(T) - 1) * 0x01000100;
    const Words positions = steps * Same(static_cast<uint32_t>(stride) * kEachByte) + Same(kPlaces);
    const TagOf<int8_t> tag;
    const auto pick = [&](size_t skipped) HWY_ATTR {
      return hn::TableLookupBytes(hn::BitCast(tag, LoadTwoBlocks(low + skipped, high + skipped)),
                                  hn::BitCast(tag, positions));
    };
    const auto is_far = hn::BitCast(tag, hn::ShiftLeft<3>(positions));
    return AsWords(hn::IfNegativeThenElse(is_far, pick(16), pick(0)));
  }

  uint32_t span_ = 0;  // How many indices a window serves. Zero if the place has no windows.
  uint32_t last_start_ = 0;
};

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

// Returns whether any way but the checked one served.
template <typename T>
HWY_INLINE bool LoadQuickly(const Place& place, const Windows<T>& windows, Lanes<uint32_t> index,
                            size_t subgroup, Mask active, T* values) {
  const uint32_t* indices = index.Of(subgroup);
  if (const T* block = BlockOf<T>(place, index, subgroup, active)) {
    Copy(block, values);
    return true;
  }
  if (const T* scalar = CommonScalarOf<T>(place, indices, active)) {
    Fill(__atomic_load_n(scalar, __ATOMIC_RELAXED), values);
    return true;
  }
  if constexpr (sizeof(T) <= 4) {
    if (windows.Load(place, indices, values)) return true;
  }
  Offsets offsets;
  if (active != kAllLanes || !offsets.Find(place, indices, subgroup)) return false;
#pragma GCC unroll 32
  for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
    values[lane] =
        __atomic_load_n(reinterpret_cast<T*>(place.base + offsets[lane]), __ATOMIC_RELAXED);
  }
  return true;
}

template <typename T>
HWY_NOINLINE bool LoadPart(const Place& place, Lanes<uint32_t> index, size_t subgroup, Mask active,
                           T* values) {
  return LoadQuickly(place, Windows<T>(place), index, subgroup, active, values);
}

template <typename T>
const Step* Load(const Step* step, Workgroup& workgroup) {
  const Place& shared = workgroup.places[step->detail];
  if (!shared.has_short_offsets) return step->inner(step, workgroup);
  const Place place = shared;  // No store can change this one.
  const Windows<T> windows(place);
  const Lanes<uint32_t> index(workgroup, step->operands[0]);
  const Lanes<T> result(workgroup, step->result);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    T* values = result.Of(subgroup);
    const bool is_done = HWY_LIKELY(active == kAllLanes)
                             ? LoadQuickly(place, windows, index, subgroup, kAllLanes, values)
                             : LoadPart(shared, index, subgroup, active, values);
    if (!is_done) LoadChecked(shared, index, subgroup, active, values);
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
        rows[i] = LoadTwoBlocks(At(offsets[lane + i]), At(offsets[lane + 4 + i]));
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
