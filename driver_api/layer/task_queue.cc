#include "driver_api/layer/task_queue.h"

#include <unistd.h>

#include <utility>

#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/layer/background.h"

namespace davit::driver {

Job::Job(std::function<absl::Status()> work) : work_(std::move(work)), process_(getpid()) {}

void Job::Run() noexcept {
  const absl::Status outcome = TakeError(AtBoundary(work_));
  work_ = nullptr;
  std::vector<HostCallback> left;
  {
    const absl::MutexLock lock(&mutex_);
    ended_ = true;
    outcome_ = outcome;
    for (const HostCallback callback : std::exchange(callbacks_, {})) {
      if (!left.empty() || !Announce(callback).ok()) left.push_back(callback);
    }
  }
  // No thread could be had for these.
  for (const HostCallback callback : left) callback(outcome);
}

absl::StatusOr<bool> Job::Wait(absl::Duration timeout) {
  const absl::MutexLock lock(&mutex_);
  if (!ended_ && process_ != getpid()) {
    return absl::FailedPreconditionError(
        "the task was started before a fork, and runs only in the parent");
  }
  if (!mutex_.AwaitWithTimeout(absl::Condition(&ended_), timeout)) return false;
  DAVIT_RETURN_IF_ERROR(outcome_);
  return true;
}

absl::Status Job::Notify(HostCallback callback) {
  const absl::MutexLock lock(&mutex_);
  if (ended_) return Announce(callback);
  callbacks_.push_back(callback);
  return absl::OkStatus();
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

absl::Status TaskQueue::Start(std::shared_ptr<Job> job, bool ordered) {
  const absl::MutexLock lock(&mutex_);
  if (const pid_t process = getpid(); std::exchange(process_, process) != process) {
    for (Line* each : {&ordered_, &unordered_}) {
      each->threads = 0;
      each->waiting.clear();
    }
  }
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

void TaskQueue::Serve(Line& line) {
  while (const std::shared_ptr<Job> job = TakeOrLeave(line)) job->Run();
}

std::shared_ptr<Job> TaskQueue::TakeOrLeave(Line& line) {
  const absl::MutexLock lock(&mutex_);
  if (line.waiting.empty()) {
    --line.threads;
    return nullptr;
  }
  std::shared_ptr<Job> job = std::move(line.waiting.front());
  line.waiting.pop_front();
  return job;
}

}  // namespace davit::driver
