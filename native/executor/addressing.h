// From a kernel's addresses to the host's. Every access that a kernel makes is checked here.

#ifndef DAVIT_NATIVE_EXECUTOR_ADDRESSING_H_
#define DAVIT_NATIVE_EXECUTOR_ADDRESSING_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "native/executor/code.h"
#include "native/executor/machine.h"

namespace davit::native {

using HostPlaces = std::array<std::byte*, kWarpSize>;

// Finds step.access for each lane, at its first source plus step.immediate. False after a fault.
bool Locate(const Step& step, Warp& warp, LaneMask lanes, HostPlaces& places);

// Null after a fault.
std::byte* LocateOne(Warp& warp, uint32_t lane, const Access& access, uint64_t address);

// Where an access leads. Finding that out is no fault, and no observer is asked.
struct Resolved {
  uint64_t generic = 0;
  std::byte* host = nullptr;  // Null unless all of it is in memory that the thread may reach.
  bool is_allowed = false;    // Whether it is also aligned, and of a kind that the memory takes.
};
Resolved Resolve(Warp& warp, uint32_t lane, const Access& access, uint64_t address);

// Where several lanes' accesses lead in one piece of memory. Addresses are generic.
struct Spread {
  std::byte* HostOf(uint32_t lane) const { return host + (generic[lane] - lowest); }

  Row generic;
  uint64_t lowest = 0;
  uint64_t highest = 0;
  std::byte* host = nullptr;  // Of the lowest.
};
// True if every lane's access is allowed, and all are in one allocation, one variable or the
// kernel's own shared memory. Otherwise each needs Resolve.
bool ResolveTogether(Warp& warp, const Access& access, LaneMask lanes, const Row& addresses,
                     Spread& spread);

// Ends the launch, and says why the access is not allowed.
void Refuse(Warp& warp, uint32_t lane, const Access& access, const Resolved& resolved);

// As isspacep has it.
bool IsInSpace(const GridState& grid, Space space, uint64_t generic);

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_ADDRESSING_H_
