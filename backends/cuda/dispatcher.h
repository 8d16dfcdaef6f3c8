// Runs batches on host memory: spreads their items over lanes, and picks the path of each.

#ifndef DAVIT_BACKENDS_CUDA_DISPATCHER_H_
#define DAVIT_BACKENDS_CUDA_DISPATCHER_H_

#include <cstddef>
#include <cstdint>
#include <list>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/common/work.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/path_tuner.h"
#include "backends/cuda/placement.h"
#include "base/thread_pool.h"

namespace davit::cuda {

class Dispatcher {
 public:
  Dispatcher(Memory& memory, ThreadPool& threads) : memory_(memory), threads_(threads) {}

  // As backend::Device::Dispatch, with the context current. Every result is in host memory before
  // `deliver` is called, so not even the loss of the device can leave an output half written.
  absl::Status Run(absl::Span<const backend::HostDispatch> batch,
                   absl::FunctionRef<absl::Status()> deliver);

  // Has idle lanes give back what they hold.
  void Trim();

  const Lane::Counters& counters() const { return counters_; }
  uint64_t lanes() const { return lanes_.value(); }

 private:
  absl::Status RunAlone(const backend::HostDispatch& dispatch, std::list<Lane>& lanes);
  absl::Status RunTogether(absl::Span<const backend::HostDispatch> batch, std::list<Lane>& lanes);
  absl::StatusOr<uint32_t> CountLanes(uint64_t shape_bytes, size_t items);

  // Lanes travel as the nodes of lists, so giving them back cannot fail.
  absl::Status TakeLanes(size_t count, std::list<Lane>& lanes);
  void ReturnLanes(std::list<Lane>& lanes);

  PathTuner& TunerOf(const backend::HostDispatch& dispatch, const Footprint& footprint)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Memory& memory_;
  ThreadPool& threads_;
  Lane::Counters counters_;
  backend::Counter lanes_;
  absl::Mutex mutex_;
  std::list<Lane> idle_lanes_ ABSL_GUARDED_BY(mutex_);
  // By a hash of the kernel and the size. A collision costs only time.
  absl::flat_hash_map<uint64_t, PathTuner> tuners_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_DISPATCHER_H_
