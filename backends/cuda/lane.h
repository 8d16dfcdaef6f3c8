// Runs dispatches on host memory.

#ifndef DAVIT_BACKENDS_CUDA_LANE_H_
#define DAVIT_BACKENDS_CUDA_LANE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/common/counter.h"
#include "backends/common/work.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/staging.h"
#include "backends/cuda/stream.h"
#include "compiler/analysis/effects.h"

namespace davit::cuda {

// Whether the kernel should use a binding in pinned host memory, which saves a copy each way. There
// every access crosses the bus, so it pays only for a small binding that is passed over about once.
bool UseInPlace(const ir::ObjectUse& use, uint64_t bytes, uint64_t invocations);

// A stream with the memory for one batch. One thread uses it at a time, with the context current.
class Lane {
 public:
  struct Counters {
    backend::Counter mapped_bindings;
    backend::Counter staged_bindings;
  };

  Lane(std::unique_ptr<Stream> stream, BlockPool& device, BlockPool& pinned, Counters& counters);

  // As backend::Device::Dispatch. Every result is in host memory before `deliver` is called, so not
  // even the loss of the device can leave an output half written.
  absl::Status Run(absl::Span<const backend::HostDispatch> batch,
                   absl::FunctionRef<absl::Status()> deliver);

 private:
  absl::Status Start(const backend::HostDispatch& dispatch);
  // These two give the address that the kernel is to use.
  absl::StatusOr<CUdeviceptr> PlaceOnHost(backend::HostBinding& binding);
  absl::StatusOr<CUdeviceptr> PlaceOnDevice(const backend::HostBinding& binding);
  absl::Status Fetch(backend::HostBinding& binding, CUdeviceptr address);
  // Waits for the stream, and gives back all but the results.
  absl::Status Settle();

  const std::unique_ptr<Stream> stream_;
  Counters& counters_;
  bool busy_ = false;
  Arena device_;
  Arena staging_;
  Arena results_;
  std::vector<std::unique_ptr<std::byte[]>> large_results_;  // NOLINT(modernize-avoid-c-arrays)
  std::vector<ptx::BoundRange> ranges_;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LANE_H_
