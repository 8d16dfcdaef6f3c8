// Turns a dispatch into calls of its kernel.

#ifndef DAVIT_BACKENDS_CUDA_LAUNCH_H_
#define DAVIT_BACKENDS_CUDA_LAUNCH_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/common/objects.h"
#include "backends/cuda/context.h"
#include "backends/cuda/executable.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/ptx/steering.h"
#include "backends/cuda/sink.h"
#include "davit/abi_plan.h"

namespace davit::cuda {

// A launch is made in two steps, so that a list can fail before any of it has started. The first
// does all that can be refused; the second takes what the first gave, with the same arguments.
class KernelLaunch {
 public:
  struct Choice {
    const Variant* variant = nullptr;
    uint32_t resident_blocks = 0;  // Zero for a plain launch; see ptx/resident_loop.h.
    bool needs_rendezvous = false;
  };

  // `indirect_grid` is an address, or zero.
  KernelLaunch(Context& context, const backend::Pipeline& pipeline, const DavitLaunchPlan& plan,
               absl::Span<const ptx::BoundRange> bindings, uint64_t indirect_grid = 0)
      : context_(context),
        pipeline_(pipeline),
        plan_(plan),
        bindings_(bindings),
        indirect_grid_(indirect_grid) {}

  absl::StatusOr<Choice> Prepare() const;
  // `rendezvous` is the address of a ptx::Rendezvous, if the choice needs one.
  absl::Status Encode(const Choice& choice, uint64_t rendezvous, Sink& sink) const;

  // How many of its workgroups can be resident at once.
  absl::StatusOr<uint64_t> Residency() const;

 private:
  bool IsResident() const;
  bool WritesItsGrid() const;
  absl::StatusOr<const Variant*> FindVariant() const;
  absl::StatusOr<uint64_t> ResidencyOf(const Variant& variant) const;
  [[gnu::noinline]] absl::Status FitToDevice(Choice& choice) const;
  ptx::Steering SteeringFor(uint64_t rendezvous) const;
  [[gnu::cold, gnu::noinline]] static absl::Status TooLittleShared(uint64_t missing_bytes);
  [[gnu::cold, gnu::noinline]] absl::Status AboutKernel(const absl::Status& status) const;

  Context& context_;
  const backend::Pipeline& pipeline_;
  const DavitLaunchPlan& plan_;
  const absl::Span<const ptx::BoundRange> bindings_;
  const uint64_t indirect_grid_;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LAUNCH_H_
