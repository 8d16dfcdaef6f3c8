// Where a dispatch on host memory puts each binding.

#ifndef DAVIT_BACKENDS_CUDA_PLACEMENT_H_
#define DAVIT_BACKENDS_CUDA_PLACEMENT_H_

#include <cstddef>
#include <cstdint>

#include "backends/common/work.h"
#include "compiler/analysis/effects.h"

namespace davit::cuda {

// A binding that the kernel uses in pinned host memory saves a copy each way, but there every
// access crosses the bus. Each path uses in place all that the one before it does.
enum class Path : uint8_t {
  kOnDevice,
  kSmallInPlace,  // Small bindings that are passed over about once, for which it nearly always
                  // pays.
  kMostInPlace,   // All for which it might.
};
inline constexpr size_t kPathCount = 3;

// What the choice of a path depends on.
struct Footprint {
  static Footprint Of(const backend::HostDispatch& dispatch);

  // Of one binding of the dispatch.
  bool UsesInPlace(Path path, const ir::ObjectUse& use, uint64_t binding_bytes) const;

  uint64_t bytes = 0;  // Of all bindings but the persistent ones. These two saturate.
  uint64_t invocations = 0;
  bool passes_once = true;  // It has one round, whose workgroups do not wait for each other.
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_PLACEMENT_H_
