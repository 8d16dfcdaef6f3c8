#include "backends/cuda/reach.h"

#include <cstddef>
#include <variant>

#include "backends/cuda/executable.h"
#include "compiler/analysis/effects.h"

namespace davit::cuda {
namespace {

// Through memory that both can reach, the host may watch for a write, or a kernel for the host's,
// and take it as a sign that other work has ended or may start.
void AddUse(const backend::BufferRange& range, const ir::ObjectUse& use, Reach& reach) {
  if (range.size == 0 || !use.accessed()) return;
  if ((use.written || use.atomic) && range.buffer->memory() != DAVIT_MEMORY_DEVICE) {
    reach.is_unbounded = true;
  }
  const uint64_t address = range.address();
  reach.ranges.push_back({address, address + range.size, use.written});
}

// Such launches count on having the whole GPU, and feedback writes what the kernel only reads.
bool TakesTheDevice(const DavitLaunchPlan& launch) {
  return launch.fixpoint_iterations > 1 || backend::HasChangedWord(launch) ||
         backend::IsCooperative(launch);
}

}  // namespace

bool Reach::ConflictsWith(const Reach& other) const {
  if (is_unbounded || other.is_unbounded) return true;
  for (const Range& mine : ranges) {
    for (const Range& theirs : other.ranges) {
      const bool overlap = mine.begin < theirs.end && theirs.begin < mine.end;
      if (overlap && (mine.written || theirs.written)) return true;
    }
  }
  return false;
}

Reach ReachOf(const backend::Command& command) {
  Reach reach;
  if (const auto* dispatch = std::get_if<backend::DispatchCommand>(&command)) {
    const Executable& executable = ExecutableOf(*dispatch->pipeline);
    if (!executable.stays_in_bindings() || TakesTheDevice(dispatch->launch)) {
      return {.is_unbounded = true};
    }
    for (size_t slot = 0; slot < dispatch->bindings.size(); ++slot) {
      AddUse(dispatch->bindings[slot], executable.UseOf(slot), reach);
    }
    AddUse(dispatch->indirect_grid, {.read = true}, reach);
  } else if (const auto* copy = std::get_if<backend::CopyCommand>(&command)) {
    AddUse(copy->source, {.read = true}, reach);
    AddUse(copy->target, {.written = true}, reach);
  } else if (const auto* fill = std::get_if<backend::FillCommand>(&command)) {
    AddUse(fill->target, {.written = true}, reach);
  } else {
    reach.is_unbounded = true;
  }
  return reach;
}

}  // namespace davit::cuda
