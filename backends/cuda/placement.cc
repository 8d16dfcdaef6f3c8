#include "backends/cuda/placement.h"

#include <algorithm>

#include "base/checked.h"

namespace davit::cuda {

Footprint Footprint::Of(const backend::HostDispatch& dispatch) {
  const DavitLaunchPlan& launch = dispatch.launch;
  Footprint footprint = {.invocations = 1,
                         .passes_once = launch.fixpoint_iterations == 1 && launch.flags == 0};
  for (size_t axis = 0; axis < 3; ++axis) {
    footprint.invocations =
        SaturatingMultiply(footprint.invocations, launch.grid[axis] * launch.workgroup_size[axis]);
  }
  for (const backend::HostBinding& binding : dispatch.bindings) {
    if (binding.kind == backend::HostBinding::Kind::kPersistent) continue;
    footprint.bytes = SaturatingAdd(footprint.bytes, binding.size);
  }
  return footprint;
}

bool Footprint::UsesInPlace(Path path, const ir::ObjectUse& use, uint64_t binding_bytes) const {
  constexpr uint64_t kSmall = 256 << 10;
  constexpr uint64_t kLarge = 16 << 20;
  // More invocations than bytes means a table that is read over and over; a few do no harm.
  constexpr uint64_t kFewInvocations = 4096;
  if (path == Path::kOnDevice || use.atomic || !passes_once) return false;
  const bool streams = !use.in_loop && invocations <= std::max(binding_bytes, kFewInvocations);
  if (path == Path::kSmallInPlace) return streams && binding_bytes <= kSmall;
  return streams ? binding_bytes <= kLarge : bytes <= kSmall;
}

}  // namespace davit::cuda
