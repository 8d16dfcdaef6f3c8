#include "driver_api/layer/task_queue.h"

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/layer/background.h"

namespace davit::driver {

Job::Job(std::function<absl::Status()> work) : work_(std::move(work)), process_(getpid()) {}

void Job::Run() noexcept {
  outcome_ = TakeError(AtBoundary(work_));
  work_ = nullptr;
  std::vector<HostCallback> callbacks;
  size_t announced = 0;
  {
    const absl::MutexLock lock(&mutex_);
    ended_ = true;
    callbacks.swap(callbacks_);
    for (; announced < callbacks.size(); ++announced) {
      if (DavitError* error = AtBoundary([&] { return Announce(callbacks[announced]); })) {
        error->destroy(error);
        break;
      }
    }
  }
  // No thread could be had for these.
  for (; announced < callbacks.size(); ++announced) callbacks[announced](outcome_);
}

absl::StatusOr<bool> Job::Wait(absl::Duration timeout) {
  if (process_ != getpid()) {
    DAVIT_RETURN_IF_ERROR(CheckEndedBeforeFork());
  } else {
    const auto has_ended = [this] { return ended_.load(); };
    const absl::MutexLock lock(&mutex_);
    if (!mutex_.AwaitWithTimeout(absl::Condition(&has_ended), timeout)) return false;
  }
  DAVIT_RETURN_IF_ERROR(outcome_);
  return true;
}

absl::Status Job::Notify(HostCallback callback) {
  if (process_ != getpid()) {
    DAVIT_RETURN_IF_ERROR(CheckEndedBeforeFork());
    return Announce(callback);
  }
  const absl::MutexLock lock(&mutex_);
  if (ended_) return Announce(callback);
  callbacks_.push_back(callback);
  return absl::OkStatus();
}

absl::Status Job::CheckEndedBeforeFork() const {
  if (ended_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the task was started before a fork, and runs only in the parent");
}

void Job::Finish() {
  Wait(absl::InfiniteDuration()).IgnoreError();
  notifier_.Drain();
}

// Not on the thread that ran the work, since a callback may wait for the next job in its line.
absl::Status Job::Announce(HostCallback callback) {
  return notifier_.Add(0, callback, [outcome = outcome_](DavitTicket) -> absl::StatusOr<bool> {
    DAVIT_RETURN_IF_ERROR(outcome);
    return true;
  });
}

class TaskQueue::Lines : public std::enable_shared_from_this<Lines> {
 public:
  absl::Status Start(std::shared_ptr<Job> job, bool ordered) {
    const absl::MutexLock lock(&mutex_);
    Line& line = ordered ? ordered_ : unordered_;
    if (line.threads < line.max_threads) {
      const absl::Status status =
          RunInBackground([self = shared_from_this(), &line] { self->Serve(line); });
      if (!status.ok() && line.threads == 0) return status;
      if (status.ok()) ++line.threads;
    }
    line.waiting.push_back(std::move(job));
    return absl::OkStatus();
  }

 private:
  struct Line {
    const uint32_t max_threads;
    uint32_t threads = 0;
    std::deque<std::shared_ptr<Job>> waiting;
  };

  void Serve(Line& line) {
    while (const std::shared_ptr<Job> job = TakeOrLeave(line)) job->Run();
  }

  std::shared_ptr<Job> TakeOrLeave(Line& line) {
    const absl::MutexLock lock(&mutex_);
    if (line.waiting.empty()) {
      --line.threads;
      return nullptr;
    }
    std::shared_ptr<Job> job = std::move(line.waiting.front());
    line.waiting.pop_front();
    return job;
  }

  absl::Mutex mutex_;
  Line ordered_ = {.max_threads = 1};
  // Enough to overlap one job's upload, another's kernel and a third's download.
  Line unordered_ = {.max_threads = 4};
};

TaskQueue::TaskQueue() = default;
TaskQueue::~TaskQueue() = default;

absl::Status TaskQueue::Start(std::shared_ptr<Job> job, bool ordered) {
  return lines_.Get()->Start(std::move(job), ordered);
}

}  // namespace davit::driver
