// The second parameter of a kernel that is emitted without kPlainLaunch. See resident_loop.h.

#ifndef DAVIT_BACKENDS_CUDA_PTX_STEERING_H_
#define DAVIT_BACKENDS_CUDA_PTX_STEERING_H_

#include <array>
#include <cstdint>

#include "davit/abi_plan.h"

namespace davit::ptx {

// Device memory through which the blocks of one launch meet. It starts as zeros, and each launch
// leaves it fit for the next; two may not use it at once.
struct Rendezvous {
  uint32_t arrivals;
  uint32_t generation;
  uint32_t stop;
  std::array<uint32_t, 3> grid;  // Of this round.
};

struct Steering {
  struct Copy {
    uint64_t source = 0;
    uint64_t target = 0;
    uint64_t bytes = 0;
  };

  // The address of a Rendezvous, which needs a cooperative launch. It may be zero for a single
  // round with an indirect grid that the kernel does not write, and no changed word.
  uint64_t rendezvous = 0;
  uint64_t indirect_grid = 0;  // An address, or zero for `grid`.
  uint64_t changed_word = 0;   // An address, or zero.
  std::array<uint32_t, 3> grid = {};
  uint32_t rounds = 1;
  uint64_t feedback_count = 0;
  std::array<Copy, DAVIT_MAX_FEEDBACK> feedback = {};
};

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_STEERING_H_
