// Where the driver's work goes: into a stream, or into a graph.

#ifndef DAVIT_BACKENDS_CUDA_SINK_H_
#define DAVIT_BACKENDS_CUDA_SINK_H_

#include <cstdint>

#include "absl/status/status.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/function.h"

namespace davit::cuda {

struct KernelCall {
  CUfunction function = nullptr;
  Function::Shape shape;
  bool cooperative = false;
  // It waits by itself for the kernels that it follows; see ptx/early_start.h. Not if cooperative.
  bool may_start_early = false;
  void** arguments = nullptr;  // A pointer to each of the kernel's parameters.
};

// Each piece of work follows the one before. The context is current, and no range is empty.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual absl::Status Launch(const KernelCall& call) = 0;
  // Addresses are unified: either may be in any kind of memory that the driver knows.
  virtual absl::Status Copy(CUdeviceptr target, CUdeviceptr source, uint64_t bytes) = 0;
  virtual absl::Status Fill(CUdeviceptr target, uint64_t bytes, uint32_t pattern,
                            uint32_t pattern_bytes) = 0;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_SINK_H_
