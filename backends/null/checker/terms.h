// The terms in which both executors tell the checker what a kernel does.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_TERMS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_TERMS_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace davit::null::check {

inline constexpr uint32_t kLanes = 32;

// A bit for each lane of a subgroup.
using LaneMask = uint32_t;
template <typename T>
using PerLane = std::array<T, kLanes>;

// An instruction of the kernel. Each executor numbers its own, densely from zero.
using SiteId = uint32_t;

// Stands for the read that made a value uninitialised. It lasts as long as its workgroup. A value
// that is computed from several takes any that is not kDefined, such as the greatest.
using Origin = uint32_t;
inline constexpr Origin kDefined = 0;

enum class Space : uint8_t { kBuffer, kWorkgroup, kPrivate, kConstant };
enum class Action : uint8_t { kRead, kWrite, kAtomic };  // An atomic both reads and writes.
// The invocations that an access is atomic among, or that a fence orders. A plain access has none.
enum class Scope : uint8_t { kNone, kSubgroup, kWorkgroup, kDevice };
enum class Order : uint8_t { kRelaxed, kAcquire, kRelease, kAcquireRelease };

struct Invocation {
  uint64_t workgroup = 0;  // Linear, x fastest.
  uint32_t local = 0;      // Likewise: 32 times its subgroup, plus its lane.

  bool operator==(const Invocation&) const = default;
};

// One instruction's accesses by one subgroup, told just before they take place, in rising order of
// lanes. All are in bounds.
struct Accesses {
  SiteId site = 0;
  Space space = Space::kBuffer;
  Action action = Action::kRead;
  Scope scope = Scope::kNone;
  Order order = Order::kRelaxed;
  // It counts as a relaxed atomic of the device, so that it can be a flag. But lanes of one
  // subgroup that pass values through workgroup memory this way count on running in step, and do
  // race.
  bool is_volatile = false;
  uint32_t bytes = 0;  // Of each lane's.
  uint32_t subgroup = 0;
  LaneMask lanes = 0;
  // By lane: a buffer's host address, or an offset into the workgroup's or the invocation's memory.
  const uint64_t* positions = nullptr;
  // For a write, by lane: the bytes that it stores, or null if they are not known. With `memory`,
  // they show writes of one value to one place, which are not reported as races.
  const std::byte* const* values = nullptr;
  const std::byte* memory = nullptr;  // What offsets into workgroup memory count from.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_TERMS_H_
