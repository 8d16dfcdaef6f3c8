// Copies and memsets, as streams and graphs share them.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_COPIES_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_COPIES_H_

#include <cstdint>

#include "backends/cuda/simulator/machine.h"

namespace davit::cuda::simulator {

struct Transfer {
  uint64_t target = 0;
  uint64_t source = 0;
  uint64_t bytes = 0;
  bool names_contexts = false;  // As a peer copy does, which needs no access to a pool.
};

// Both refuse to move nothing. The work's memory is its target, then its source, each unless it is
// pageable.
Work CopyWork(const Machine& machine, const Context& context, const Transfer& transfer);
Work MemsetWork(const Machine& machine, const Context& context, uint64_t target, uint32_t value,
                uint32_t element_bytes, uint64_t count);

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_COPIES_H_
