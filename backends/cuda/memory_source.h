// Where the driver's three kinds of memory come from.

#ifndef DAVIT_BACKENDS_CUDA_MEMORY_SOURCE_H_
#define DAVIT_BACKENDS_CUDA_MEMORY_SOURCE_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/context.h"

namespace davit::cuda {

// A private pool of the driver's where it has them, which leaves the default pool to the host. It
// keeps up to `kept_bytes` of what is freed. The context is current for this call, and for all of a
// source's but Free.
absl::StatusOr<std::unique_ptr<MemorySource>> MakeDeviceSource(Context& context,
                                                               uint64_t kept_bytes);

// Mapped, so kernels can use it in place.
std::unique_ptr<MemorySource> MakePinnedSource(Context& context);

std::unique_ptr<MemorySource> MakeManagedSource(Context& context);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_MEMORY_SOURCE_H_
