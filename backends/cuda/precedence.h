// Which steps of a list must wait for which, so that the rest may run side by side.

#ifndef DAVIT_BACKENDS_CUDA_PRECEDENCE_H_
#define DAVIT_BACKENDS_CUDA_PRECEDENCE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "backends/cuda/reach.h"

namespace davit::cuda {

// A step follows every earlier one that it conflicts with, directly or through others. So that the
// work for each is bounded, every kSpan-th step also stands between all before and all after it.
class Precedence {
 public:
  static constexpr size_t kSpan = 64;
  using Steps = absl::InlinedVector<size_t, 4>;

  // No more than `width` steps can run at once, so a width of one gives a chain.
  explicit Precedence(size_t width) : width_(width) {}

  // Appends a step, and gives those that it follows directly. None of them follows another.
  Steps Add(const Reach& reach);

  // Leaves the order as it is.
  void Change(size_t step, const Reach& reach);
  // Whether the order is still right after the changes so far.
  bool Holds();

 private:
  // Of the steps in one span, by position.
  using Set = uint64_t;
  struct Step {
    Reach reach;
    Set earlier = 0;  // All that it follows.
  };

  static Set Only(size_t step) { return Set{1} << (step % kSpan); }
  Set UpTo(size_t step) const { return steps_[step].earlier | Only(step); }
  Set JoinLane(Set earlier);
  Steps LastOf(Set set, size_t first) const;
  bool HoldsFor(size_t step) const;

  const size_t width_;
  std::vector<Step> steps_;
  Steps lane_ends_;  // Rising. Each step of the newest span is in one lane, and a lane is a chain.
  std::vector<size_t> unchecked_;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_PRECEDENCE_H_
