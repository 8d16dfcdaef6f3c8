// Turns a dispatch into calls of the driver.

#ifndef DAVIT_BACKENDS_CUDA_LAUNCH_H_
#define DAVIT_BACKENDS_CUDA_LAUNCH_H_

#include "backends/cuda/executable.h"
#include "backends/cuda/stream.h"
#include "davit/abi_plan.h"

namespace davit::cuda {

// A launch is made in two steps, so that a list can fail before any of it has started. The first
// does all that can be refused; the second takes what the first gave, with the same arguments.
struct KernelLaunch {
  absl::StatusOr<const Variant*> Prepare() const;
  absl::Status Enqueue(const Variant& variant, Stream& stream) const;

  const backend::Pipeline& pipeline;
  const DavitLaunchPlan& plan;
  absl::Span<const ptx::BoundRange> bindings;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LAUNCH_H_
