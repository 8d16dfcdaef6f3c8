// The machine that a kernel is lowered to: a list of steps, each done for a whole workgroup.
//
// A varying register holds one scalar for each lane. A uniform one holds a single scalar, and
// uniform steps and chains use no more. If any other step reads it, that is repeated as wide as a
// subgroup and read again for each, so one lane loop serves any mix of the two. A step may leave
// anything in a result's inactive lanes, unless it says otherwise. Its result may be the register
// of an operand.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_STEP_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_STEP_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/type.h"

namespace davit::null {

inline constexpr uint32_t kSubgroupSize = 32;
inline constexpr uint32_t kMaxLanes = 1024;

// A bit for each lane of a subgroup, and of a workgroup. The latter fills a uniform i32 register.
using Mask = uint32_t;
using Masks = std::array<Mask, kMaxLanes / kSubgroupSize>;
inline constexpr Mask kAllLanes = UINT32_MAX;
static_assert(sizeof(Masks) == kSubgroupSize * sizeof(uint32_t));

// Registers are placed in rows of this many bytes, so that no vector straddles two cache lines.
inline constexpr size_t kRowBytes = 64;
// So much may be read past the end of workgroup and private memory: a subgroup's widest scalars.
inline constexpr size_t kLocalSlackBytes = kSubgroupSize * sizeof(uint64_t);

struct Operand {
  uint32_t row = 0;
  uint32_t stride = 0;  // Bytes from one subgroup to the next; zero if uniform.
};

// Where one scalar of an access goes: `base + index * stride + lane * lane_stride`, for an index
// below `limit`.
struct Place {
  std::byte* base = nullptr;
  uint64_t limit = 0;
  uint64_t stride = 0;
  uint64_t lane_stride = 0;
  bool in_blocks = false;          // Neighbouring scalars may be moved as one block of bytes.
  bool has_short_offsets = false;  // Besides that, some index is inside, and offsets fit in words.
};

// The regions of a switch.
struct CaseTable {
  std::vector<std::pair<uint64_t, uint32_t>> regions;  // Sorted by case.
  uint32_t default_region = 0;
};

// What a print writes.
struct Message {
  std::string format;  // C's.
  std::vector<ir::Type> types;
};

// Positions in Workgroup::facts. The first two have three axes; the last has one for each object.
inline constexpr uint32_t kGroupIdFacts = 0;
inline constexpr uint32_t kGroupCountFacts = 3;
inline constexpr uint32_t kUnitIdFact = 6;
inline constexpr uint32_t kUnitCountFact = 7;
inline constexpr uint32_t kObjectSizeFacts = 8;

class Reach;
struct Link;
struct Watch;

// All that steps can see and change.
struct Workgroup {
  alignas(64) Masks active = {};  // A step that computes never finds it empty.
  uint32_t subgroups = 0;
  std::byte* registers = nullptr;
  const Link* links = nullptr;
  const Place* places = nullptr;
  const CaseTable* case_tables = nullptr;
  const Message* messages = nullptr;
  const uint64_t* facts = nullptr;
  Reach* reach = nullptr;
  Watch* watch = nullptr;  // For code that has checks.
};

struct Step;

// Returns the step to run next, or null at the end of the kernel.
using Handler = const Step* (*)(const Step* step, Workgroup& workgroup);

struct Step {
  Handler run = nullptr;
  Handler inner = nullptr;  // What `run` leaves some of the work to.
  Operand result;
  std::array<Operand, 3> operands;
  int32_t jump = 0;     // From this step to its target.
  uint32_t detail = 0;  // Such as which place, case table or fact.
};

// A register, seen as scalars of type T.
template <typename T>
class Lanes {
 public:
  Lanes(const Workgroup& workgroup, Operand operand)
      : start_(workgroup.registers + operand.row * kRowBytes), stride_(operand.stride) {}

  T* Of(size_t subgroup) const { return reinterpret_cast<T*>(start_ + subgroup * stride_); }
  bool is_uniform() const { return stride_ == 0; }

 private:
  std::byte* start_;
  size_t stride_;
};

// The lanes of one subgroup whose bool is true.
[[gnu::always_inline]] inline Mask TrueLanes(const uint8_t* bools) {
  static_assert(std::endian::native == std::endian::little);
  Mask mask = 0;
  for (uint32_t lane = 0; lane < kSubgroupSize; lane += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, bools + lane, sizeof(eight));
    // The product gathers each byte's lowest bit in its top byte.
    mask |= static_cast<Mask>(((eight & 0x0101010101010101) * 0x0102040810204080) >> 56) << lane;
  }
  return mask;
}

// Writes one subgroup's lanes.
template <typename T>
[[gnu::always_inline]] inline void Splat(T value, T* lanes) {
  for (size_t lane = 0; lane < kSubgroupSize; ++lane) lanes[lane] = value;
}

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_STEP_H_
