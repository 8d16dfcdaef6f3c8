#include "driver_api/layer/background.h"

#include <cstddef>
#include <deque>
#include <list>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "base/thread.h"
#include "driver_api/errors.h"
#include "driver_api/per_process.h"

namespace davit::driver {
namespace {

// Never destroyed, since its threads last until the process ends.
class BackgroundThreads {
 public:
  absl::Status Run(std::function<void()> job) {
    const absl::MutexLock lock(&mutex_);
    if (jobs_.size() >= idle_) {
      if (!threads_.emplace_back().Start("davit-worker", [this] { Serve(); })) {
        threads_.pop_back();
        return PastLimit("cannot start a thread; raise the limit on threads");
      }
      ++idle_;
    }
    jobs_.push_back(std::move(job));
    posted_.Signal();
    return absl::OkStatus();
  }

 private:
  [[noreturn]] void Serve() {
    while (true) {
      Take()();
      const absl::MutexLock lock(&mutex_);
      ++idle_;
    }
  }

  std::function<void()> Take() {
    const absl::MutexLock lock(&mutex_);
    while (jobs_.empty()) posted_.Wait(&mutex_);
    --idle_;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  absl::Mutex mutex_;
  absl::CondVar posted_;
  std::deque<std::function<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  size_t idle_ ABSL_GUARDED_BY(mutex_) = 0;
  std::list<Thread> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status RunInBackground(std::function<void()> job) {
  return PerProcess<BackgroundThreads>().Run(std::move(job));
}

}  // namespace davit::driver
