// A queue's accepted work, and who runs it.

#ifndef DAVIT_BACKENDS_NULL_TIMELINE_H_
#define DAVIT_BACKENDS_NULL_TIMELINE_H_

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "backends/null/command_list.h"
#include "backends/null/executor/grid.h"
#include "davit/abi_work.h"

namespace davit::null {

// Batches run in order, one at a time, on whichever thread gets to them first: the queue's own, or
// one that would otherwise wait for them without a time limit. While batches keep coming, the
// queue's thread looks for them between short naps and is not woken. A host that submits and then
// waits therefore pays for no system call and no change of thread.
//
// Once a batch fails, later ones are skipped, and waiting for any of them gives that error.
class Timeline {
 public:
  struct Batch {
    // The queue of a timeline may be destroyed before this runs.
    std::vector<std::pair<std::shared_ptr<Timeline>, DavitTicket>> waits;
    CommandList commands;
  };

  explicit Timeline(Helpers helpers) : helpers_(helpers) {}

  absl::StatusOr<DavitTicket> Add(std::unique_ptr<Batch> batch);
  // False if the time ran out.
  absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout);
  // Runs `action` after all batches so far, and while none runs.
  absl::Status RunBetweenBatches(absl::FunctionRef<void()> action);
  bool HasFailed();

  // The body of the queue's thread. Returns after Close.
  void Serve();
  // Returns once all batches have ended.
  void Close();

 private:
  // Returns with `ticket` complete.
  void Reach(DavitTicket ticket) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Releases the lock meanwhile.
  void RunNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Run(const Batch& batch) noexcept;

  const Helpers helpers_;
  // Made ahead, because a message needs memory.
  const absl::Status out_of_memory_ =
      absl::ResourceExhaustedError("null: no memory to run a submission; free some");
  absl::Mutex mutex_;
  absl::CondVar wake_;   // For the queue's thread.
  absl::CondVar freed_;  // `busy_` has become false.
  std::deque<std::unique_ptr<Batch>> pending_ ABSL_GUARDED_BY(mutex_);
  DavitTicket added_ ABSL_GUARDED_BY(mutex_) = 0;
  DavitTicket completed_ ABSL_GUARDED_BY(mutex_) = 0;
  DavitTicket succeeded_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;
  bool asleep_ ABSL_GUARDED_BY(mutex_) = false;  // The queue's thread, and for more than a nap.
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_TIMELINE_H_
