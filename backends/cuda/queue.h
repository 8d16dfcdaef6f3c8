// A queue is one stream.

#ifndef DAVIT_BACKENDS_CUDA_QUEUE_H_
#define DAVIT_BACKENDS_CUDA_QUEUE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/common/backend.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/built_ins.h"
#include "backends/cuda/encoder.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/staging.h"
#include "backends/cuda/stream.h"
#include "backends/cuda/timeline.h"
#include "base/thread_pool.h"

namespace davit::cuda {

class Queue final : public backend::Queue {
 public:
  Queue(std::unique_ptr<Stream> stream, Memory& memory, BuiltIns& built_ins, ThreadPool& threads);
  ~Queue() override;

  absl::StatusOr<DavitTicket> Submit(const backend::Submission& submission) override;
  absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout) override;
  absl::Status Write(const backend::BufferRange& target, const void* source) override;
  absl::Status Read(const backend::BufferRange& source, void* target) override;
  absl::StatusOr<DavitQueueInfo> Info() override;

 private:
  absl::StatusOr<DavitTicket> SubmitLaunch(const backend::Submission& submission,
                                           const backend::DispatchCommand& dispatch);
  [[gnu::noinline]] absl::StatusOr<DavitTicket> SubmitAny(const backend::Submission& submission);
  absl::Status Prepare(absl::Span<const backend::Command> commands);
  absl::Status Follow(const backend::Dependency& wait);
  absl::Status Enqueue(absl::Span<const backend::Command> commands);
  // Whether it is between the device memory of two GPUs.
  static bool CrossesDevices(const backend::CopyCommand& copy);
  absl::Status CopyAcrossDevices(const backend::CopyCommand& copy, Stream& stream);
  absl::StatusOr<bool> PollUntil(DavitTicket ticket, absl::Duration timeout);
  // Runs `transfer`, and waits for all that it enqueued.
  absl::Status Stage(absl::FunctionRef<absl::Status(const Staging&)> transfer);

  Context& context_;
  const std::unique_ptr<Stream> stream_;
  Memory& memory_;
  ThreadPool& threads_;
  Timeline timeline_;

  // Submissions do not overlap, so these need no lock.
  std::vector<ptx::BoundRange> ranges_;
  Encoder encoder_;
  Block rendezvous_;
  bool rendezvous_is_clear_ = false;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_QUEUE_H_
