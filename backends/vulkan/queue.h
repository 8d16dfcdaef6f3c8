// An in-order queue: one vkQueueSubmit for each submission, which signals its ticket.

#ifndef DAVIT_BACKENDS_VULKAN_QUEUE_H_
#define DAVIT_BACKENDS_VULKAN_QUEUE_H_

#include <deque>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "backends/common/backend.h"
#include "backends/common/keep_alive.h"
#include "backends/vulkan/encoder.h"
#include "backends/vulkan/list.h"
#include "backends/vulkan/recording.h"
#include "backends/vulkan/timeline.h"

namespace davit::vulkan {

class Queue;

// The open queues of one device. A queue lets go of finished work only when it is called, so these
// are called when memory is counted or short.
class OpenQueues {
 public:
  void Add(Queue& queue);
  void Remove(Queue& queue);
  // Errors are left for each queue's own next call.
  void Retire(absl::Duration patience);

 private:
  absl::Mutex mutex_;
  absl::flat_hash_set<Queue*> queues_ ABSL_GUARDED_BY(mutex_);
};

class Queue final : public backend::Queue {
 public:
  static absl::StatusOr<std::unique_ptr<Queue>> Create(const Workshop& workshop, OpenQueues& open);
  Queue(const Workshop& workshop, OpenQueues& open, std::shared_ptr<Timeline> timeline);
  ~Queue() override;

  // Calls may overlap.
  absl::StatusOr<DavitTicket> Submit(const backend::Submission& submission) override;
  absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout) override;
  absl::Status Write(const backend::BufferRange& target, const void* source) override;
  absl::Status Read(const backend::BufferRange& source, void* target) override;
  absl::StatusOr<DavitQueueInfo> Info() override { return DavitQueueInfo{}; }

  // Waits for all that has been submitted.
  absl::Status Finish(absl::Duration timeout = absl::InfiniteDuration());

 private:
  struct Running {
    DavitTicket ticket = 0;
    std::unique_ptr<Recording> recording;
  };

  // What one vkQueueSubmit takes.
  struct Batch {
    absl::InlinedVector<VkCommandBuffer, 2> commands;
    absl::InlinedVector<VkSemaphore, 2> semaphores;
    absl::InlinedVector<DavitTicket, 2> tickets;
    absl::InlinedVector<Replay*, 2> taking_turns;
  };

  absl::Status WaitForRoom();
  absl::Status Retire() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status AddCommands(absl::Span<const backend::Command> commands, Batch& batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status AddRecording(absl::Span<const backend::Command> commands, Batch& batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AddWait(const Timeline& timeline, DavitTicket ticket, Batch& batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status SendInTurn(Batch& batch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Send(const Batch& batch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  DavitTicket next_ticket() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return submitted_ + 1; }

  const Workshop& workshop_;
  OpenQueues& open_;
  Engine& engine_;
  const std::shared_ptr<Timeline> timeline_;

  absl::Mutex mutex_;
  DavitTicket submitted_ ABSL_GUARDED_BY(mutex_) = 0;
  backend::KeepAlive resources_ ABSL_GUARDED_BY(mutex_);
  std::deque<Running> running_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Recording>> spare_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_QUEUE_H_
