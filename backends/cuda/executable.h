// A kernel of either kind, SPIR-V or native, as queues, lists and lanes see it.

#ifndef DAVIT_BACKENDS_CUDA_EXECUTABLE_H_
#define DAVIT_BACKENDS_CUDA_EXECUTABLE_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/common/objects.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/sink.h"
#include "compiler/analysis/effects.h"
#include "davit/abi_plan.h"

namespace davit::cuda {

struct Variant;

// One dispatch, whose bindings have their addresses.
struct Launch {
  const DavitLaunchPlan& plan;
  absl::Span<const ptx::BoundRange> bindings;  // By slot.
  uint64_t indirect_grid = 0;                  // An address, or zero.
  bool in_list = false;                        // Of a prepared list.
};

// How a launch is to be made. A native kernel has nothing to choose.
struct Choice {
  const Variant* variant = nullptr;
  uint32_t resident_blocks = 0;  // Zero for a plain launch; see ptx/resident_loop.h.
  bool needs_rendezvous = false;
  bool may_improve = false;  // Choosing again later may give code for this very shape.
};

// The context is current for every call that can fail. Errors do not name the kernel: see
// KernelLaunch.
class Executable : public backend::Executable {
 public:
  // A launch is made in two steps, so that a list can fail before any of it has started. The first
  // does all that can be refused; the second takes what the first gave, with the same launch.
  virtual absl::Status Choose(const Launch& launch, Choice& choice) = 0;
  // `rendezvous` is the address of a ptx::Rendezvous, if the choice needs one.
  virtual absl::Status Encode(const Launch& launch, const Choice& choice, uint64_t rendezvous,
                              Sink& sink) const = 0;

  // How many workgroups of such a launch can be resident at once.
  virtual absl::StatusOr<uint64_t> Residency(const DavitLaunchPlan& plan) = 0;

  // What the kernel may do with one binding.
  virtual const ir::ObjectUse& UseOf(size_t slot) const = 0;
  // Whether UseOf tells of all that a launch reads and does.
  virtual bool stays_in_bindings() const { return false; }
  // Whether one launch may leave something for the next outside its bindings.
  virtual bool has_variables() const { return false; }

  // For the report of a fault. Empty where the pipeline's name is enough.
  const std::string& entry_name() const { return entry_name_; }

 protected:
  std::string entry_name_;
};

inline Executable& ExecutableOf(const backend::Pipeline& pipeline) {
  return static_cast<Executable&>(pipeline.executable());
}

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_EXECUTABLE_H_
