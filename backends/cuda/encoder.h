// Turns commands into the driver's work, for a stream or for a graph.

#ifndef DAVIT_BACKENDS_CUDA_ENCODER_H_
#define DAVIT_BACKENDS_CUDA_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "backends/common/work.h"
#include "backends/cuda/built_ins.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/reach.h"
#include "backends/cuda/sink.h"

namespace davit::cuda {

// Works in two steps, as KernelLaunch does. It keeps its storage, so encoding the like again
// allocates nothing. One thread uses it at a time, with the context current.
class Encoder {
 public:
  explicit Encoder(BuiltIns& built_ins, bool for_list = false)
      : built_ins_(built_ins), for_list_(for_list) {}

  BuiltIns& built_ins() const { return built_ins_; }

  void Clear();
  // Borrows the command until Clear.
  absl::Status Add(const backend::Command& command);

  // Whether any of the commands needs a ptx::Rendezvous. All can share one.
  bool needs_rendezvous() const { return needs_rendezvous_; }

  // Of the command that was added `place`th.
  const Choice& choice(size_t place) const { return steps_[place].choice; }
  Reach reach(size_t place) const;

  // Encodes the command that was added `place`th. A replay is left to the caller.
  absl::Status Encode(size_t place, uint64_t rendezvous, Sink& sink) const;

 private:
  struct Step {
    const backend::Command* command = nullptr;
    size_t first_range = 0;
    Choice choice;
  };

  KernelLaunch LaunchOf(const backend::DispatchCommand& dispatch, const Step& step) const;

  BuiltIns& built_ins_;
  const bool for_list_;
  const Function* timestamp_ = nullptr;
  std::vector<Step> steps_;
  std::vector<ptx::BoundRange> ranges_;
  bool needs_rendezvous_ = false;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_ENCODER_H_
