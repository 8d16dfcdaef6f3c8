// A queue is one stream.

#ifndef DAVIT_BACKENDS_CUDA_QUEUE_H_
#define DAVIT_BACKENDS_CUDA_QUEUE_H_

#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/backend.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/clock.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/staging.h"
#include "backends/cuda/stream.h"
#include "backends/cuda/timeline.h"

namespace davit::cuda {

// The queues of one device. Through them it gets back buffers that the host destroyed while they
// were in use, even if the host never touches those queues again.
class QueueSet final : public Borrower {
 public:
  void Add(Timeline& timeline);
  void Remove(Timeline& timeline);
  void ReturnBlocks(bool wait_for_work) override;

 private:
  absl::Mutex mutex_;
  absl::flat_hash_set<Timeline*> timelines_ ABSL_GUARDED_BY(mutex_);
};

class Queue final : public backend::Queue {
 public:
  Queue(std::unique_ptr<Stream> stream, QueueSet& siblings, BlockPool& pinned, Clock& clock);
  ~Queue() override;

  absl::StatusOr<DavitTicket> Submit(const backend::Submission& submission) override;
  absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout) override;
  absl::Status Write(const backend::BufferRange& target, const void* source) override;
  absl::Status Read(const backend::BufferRange& source, void* target) override;

 private:
  absl::Status Prepare(absl::Span<const backend::Command> commands);
  absl::Status Enqueue(absl::Span<const backend::Command> commands);
  absl::Status EnqueueTransfer(const backend::Command& command);
  absl::StatusOr<bool> PollUntil(DavitTicket ticket, absl::Duration timeout);
  // Runs `transfer` with pinned staging, and waits for all that it enqueued.
  absl::Status Stage(absl::FunctionRef<absl::Status(Arena&)> transfer);

  Context& context_;
  const std::unique_ptr<Stream> stream_;
  QueueSet& siblings_;
  BlockPool& pinned_;
  Clock& clock_;
  Timeline timeline_;

  // What Prepare leaves for Enqueue. Submissions do not overlap, so these need no lock.
  std::vector<ptx::BoundRange> ranges_;
  std::vector<const Variant*> variants_;
  const Function* timestamp_ = nullptr;
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_QUEUE_H_
