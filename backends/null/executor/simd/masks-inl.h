// The steps that turn bools into masks, or move whole registers. Every target has them.

#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little);

// Vectors that are no longer than a subgroup.
template <typename T>
using TagOf = hn::CappedTag<T, kSubgroupSize>;

// The first lanes of `lanes`, as a vector's mask.
template <typename Tag>
HWY_INLINE hn::Mask<Tag> MaskOf(Tag tag, uint64_t lanes) {
  return hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&lanes));
}

template <typename Tag>
HWY_INLINE Mask LanesOf(Tag tag, hn::Mask<Tag> mask) {
  uint64_t lanes = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&lanes));
  return static_cast<Mask>(lanes);
}

HWY_INLINE Mask LanesThatHold(const uint8_t* bools) {
  const TagOf<uint8_t> tag;
  if constexpr (hn::MaxLanes(tag) == kSubgroupSize) {
    return ~LanesOf(tag, hn::Eq(hn::LoadU(tag, bools), hn::Zero(tag)));
  } else {
    return TrueLanes(bools);
  }
}

// These three work on one subgroup's scalars.

template <typename T>
HWY_INLINE void Fill(T value, T* to) {
  const TagOf<T> tag;
  for (size_t lane = 0; lane < kSubgroupSize; lane += hn::Lanes(tag)) {
    hn::StoreU(hn::Set(tag, value), tag, to + lane);
  }
}

template <typename T>
HWY_INLINE void Copy(const T* from, T* to) {
  const TagOf<T> tag;
  for (size_t lane = 0; lane < kSubgroupSize; lane += hn::Lanes(tag)) {
    hn::StoreU(hn::LoadU(tag, from + lane), tag, to + lane);
  }
}

template <typename T>
HWY_INLINE void Blend(Mask chosen, const T* from, T* to) {
  const TagOf<T> tag;
  for (size_t lane = 0; lane < kSubgroupSize; lane += hn::Lanes(tag)) {
    hn::StoreU(hn::IfThenElse(MaskOf(tag, chosen >> lane), hn::LoadU(tag, from + lane),
                              hn::LoadU(tag, to + lane)),
               tag, to + lane);
  }
}

template <typename T>
const Step* Repeat(const Step* step, Workgroup& workgroup) {
  const Step* next = step->inner(step, workgroup);
  T* result = Lanes<T>(workgroup, step->result).Of(0);
  T scalar;
  std::memcpy(&scalar, result, sizeof(T));
  Fill(scalar, result);
  return next;
}

template <typename T, bool kMasked>
const Step* Move(const Step* step, Workgroup& workgroup) {
  const Lanes<T> result(workgroup, step->result);
  const Lanes<T> source(workgroup, step->operands[0]);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    if (kMasked && active != kAllLanes) {
      Blend(active, source.Of(subgroup), result.Of(subgroup));
    } else {
      Copy(source.Of(subgroup), result.Of(subgroup));
    }
  }
  return step + 1;
}

const Step* Take(const Step* step, Workgroup& workgroup) {
  Mask* waiting = Lanes<Mask>(workgroup, step->operands[0]).Of(0);
  const Lanes<uint8_t> condition(workgroup, step->operands[1]);
  const size_t subgroups = workgroup.subgroups;
  Mask any = 0;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask taken = waiting[subgroup] & LanesThatHold(condition.Of(subgroup));
    waiting[subgroup] ^= taken;
    workgroup.active[subgroup] = taken;
    any |= taken;
  }
  return step + (any != 0 ? 1 : step->jump);
}

const Step* Branch(const Step* step, Workgroup& workgroup) {
  Mask* others = Lanes<Mask>(workgroup, step->operands[0]).Of(0);
  const Lanes<uint8_t> condition(workgroup, step->operands[1]);
  const Mask flip = step->detail;
  const size_t subgroups = workgroup.subgroups;
  Mask any = 0;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    const Mask taken = active & (LanesThatHold(condition.Of(subgroup)) ^ flip);
    others[subgroup] = active ^ taken;
    any |= taken;
  }
  if (any == 0) return step + step->jump;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    workgroup.active[subgroup] ^= others[subgroup];
  }
  return step + 1;
}

const Step* Ballot(const Step* step, Workgroup& workgroup) {
  const Lanes<uint8_t> condition(workgroup, step->operands[0]);
  const Lanes<Mask> result(workgroup, step->result);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active != 0) Fill(active & LanesThatHold(condition.Of(subgroup)), result.Of(subgroup));
  }
  return step + 1;
}

Handler MoveOf(ir::Type type, bool masked) {
  return ForWidthOf(
      type, [=]<typename T>(T) -> Handler { return masked ? Move<T, true> : Move<T, false>; });
}

Handler RepeatOf(ir::Type type) {
  return ForWidthOf(type, [&]<typename T>(T) -> Handler { return Repeat<T>; });
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
