// Runs one device's asynchronous dispatches.

#ifndef DAVIT_DRIVER_API_LAYER_TASK_QUEUE_H_
#define DAVIT_DRIVER_API_LAYER_TASK_QUEUE_H_

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "driver_api/layer/notifier.h"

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
  absl::Status Announce(HostCallback callback) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::function<absl::Status()> work_;
  const pid_t process_;
  Notifier notifier_;
  absl::Mutex mutex_;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status outcome_ ABSL_GUARDED_BY(mutex_);
  std::vector<HostCallback> callbacks_ ABSL_GUARDED_BY(mutex_);  // Until it ends.
};

// Its threads share its ownership, so the device may end while they wind up.
class TaskQueue : public std::enable_shared_from_this<TaskQueue> {
 public:
  // Jobs start in order. Those that are `ordered` also run one at a time.
  absl::Status Start(std::shared_ptr<Job> job, bool ordered);

 private:
  struct Line {
    const uint32_t max_threads;
    uint32_t threads = 0;
    std::deque<std::shared_ptr<Job>> waiting;
  };

  void Serve(Line& line);
  std::shared_ptr<Job> TakeOrLeave(Line& line);

  absl::Mutex mutex_;
  pid_t process_ ABSL_GUARDED_BY(mutex_) = 0;  // That which has the threads.
  Line ordered_ = {.max_threads = 1};
  // Enough to overlap one job's upload, another's kernel and a third's download.
  Line unordered_ = {.max_threads = 4};
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_TASK_QUEUE_H_
