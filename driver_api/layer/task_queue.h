// Runs one device's asynchronous dispatches.

#ifndef DAVIT_DRIVER_API_LAYER_TASK_QUEUE_H_
#define DAVIT_DRIVER_API_LAYER_TASK_QUEUE_H_

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "driver_api/layer/notifier.h"
#include "driver_api/per_process.h"

namespace davit::driver {

// One piece of work, and how it ended.
class Job {
 public:
  explicit Job(std::function<absl::Status()> work);

  // Lets go of the work before anyone can see that it has ended.
  void Run() noexcept;

  // False if the time ran out.
  absl::StatusOr<bool> Wait(absl::Duration timeout);
  absl::Status Notify(HostCallback callback);
  // Waits for the work and its callbacks.
  void Finish();

 private:
  absl::Status Announce(HostCallback callback);
  absl::Status CheckEndedBeforeFork() const;

  std::function<absl::Status()> work_;
  const pid_t process_;
  Notifier notifier_;
  absl::Mutex mutex_;                // A forked child may find it held, and so does without.
  std::atomic<bool> ended_ = false;  // Set under the lock.
  absl::Status outcome_;             // Constant once it has ended.
  std::vector<HostCallback> callbacks_ ABSL_GUARDED_BY(mutex_);  // Until it ends.
};

// The device may end while its threads wind up. In a forked child, it has none of its parent's
// jobs.
class TaskQueue {
 public:
  TaskQueue();
  ~TaskQueue();

  // Jobs start in order. Those that are `ordered` also run one at a time.
  absl::Status Start(std::shared_ptr<Job> job, bool ordered);

 private:
  class Lines;
  RenewedAfterFork<Lines> lines_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_TASK_QUEUE_H_
