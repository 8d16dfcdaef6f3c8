// Runs dispatches on host memory, one after another.

#ifndef DAVIT_BACKENDS_CUDA_LANE_H_
#define DAVIT_BACKENDS_CUDA_LANE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/common/counter.h"
#include "backends/common/host_copy.h"
#include "backends/common/work.h"
#include "backends/cuda/arena.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/placement.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/stream.h"
#include "base/thread_pool.h"

namespace davit::cuda {

// A stream with the memory for its part of one batch. One thread uses it at a time, with the
// context current.
class Lane {
 public:
  struct Counters {
    backend::Counter mapped_bindings;
    backend::Counter staged_bindings;
  };

  Lane(std::unique_ptr<Stream> stream, Memory& memory, ThreadPool& threads, Counters& counters);

  // Sets every `result`, which holds its bytes after Settle. Once this lane has `pinned_limit`
  // bytes of results, later ones wait in pageable memory.
  absl::Status Start(const backend::HostDispatch& dispatch, const Footprint& footprint, Path path,
                     uint64_t pinned_limit);
  // Clears memory for the next dispatch while the GPU runs this one. Call it at most once
  // between two calls of Clear.
  void ZeroAhead();
  // Waits for the stream, and gives back all but the results.
  absl::Status Settle();
  // Gives back all but the memory that was cleared ahead, and after that, the second does that too.
  void Clear();
  void DropZeros();

 private:
  enum class Place : uint8_t {
    kSettled,  // It needs no memory of the lane's.
    kHost,
    kPacked,  // With the other small ones, so that one copy each way serves all.
    kDevice,
  };

  // Inputs come first and outputs last, so the results are one range.
  struct Pack {
    uint64_t host = 0;
    uint64_t device = 0;
    uint64_t results_offset = 0;
    uint64_t bytes = 0;
  };

  void ChoosePlaces(const backend::HostDispatch& dispatch, const Footprint& footprint, Path path);
  absl::Status PlaceOnHost(const backend::HostDispatch& dispatch);
  absl::StatusOr<Pack> PlacePacked(const backend::HostDispatch& dispatch);
  absl::Status PlaceOnDevice(const backend::HostDispatch& dispatch);
  absl::Status Launch(const backend::HostDispatch& dispatch);
  absl::Status Fetch(backend::HostBinding& binding, CUdeviceptr address);

  const std::unique_ptr<Stream> stream_;
  BlockPool& pinned_;
  ThreadPool& threads_;
  Counters& counters_;
  bool busy_ = false;
  uint64_t pinned_limit_ = 0;
  Arena device_;
  Arena staging_;
  Arena results_;
  std::vector<std::unique_ptr<std::byte[]>> large_results_;  // NOLINT(modernize-avoid-c-arrays)
  Block zeros_;
  Block spent_zeros_;          // May hold results, until Clear.
  uint64_t zeros_left_ = 0;    // From the start of `zeros_`.
  uint64_t zeros_wanted_ = 0;  // By the last dispatch.
  backend::HostCopies copies_;
  // By slot.
  std::vector<Place> places_;
  std::vector<ptx::BoundRange> ranges_;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_LANE_H_
