#include "backends/null/timeline.h"

#include <memory>
#include <new>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "davit/abi_work.h"

namespace davit::null {
namespace {

// The longest that a batch lies unstarted when nobody waits for it.
constexpr absl::Duration kNap = absl::Microseconds(200);

}  // namespace

absl::StatusOr<DavitTicket> Timeline::Add(std::unique_ptr<Batch> batch) {
  const absl::MutexLock lock(&mutex_);
  DAVIT_RETURN_IF_ERROR(At("an earlier submission failed, so use a new queue", failure_));
  pending_.push_back(std::move(batch));
  if (std::exchange(asleep_, false)) wake_.Signal();
  return ++added_;
}

absl::StatusOr<bool> Timeline::Wait(DavitTicket ticket, absl::Duration timeout) {
  const absl::MutexLock lock(&mutex_);
  if (timeout == absl::InfiniteDuration()) Reach(ticket);
  if (completed_ < ticket && !busy_) wake_.Signal();
  if (completed_ < ticket && timeout > absl::ZeroDuration()) {
    const absl::Time deadline = absl::Now() + timeout;
    bool expired = false;
    while (completed_ < ticket && !expired) expired = freed_.WaitWithDeadline(&mutex_, deadline);
  }
  if (ticket > succeeded_) DAVIT_RETURN_IF_ERROR(failure_);
  return completed_ >= ticket;
}

absl::Status Timeline::RunBetweenBatches(absl::FunctionRef<void()> action) {
  const absl::MutexLock lock(&mutex_);
  Reach(added_);
  while (busy_) freed_.Wait(&mutex_);
  DAVIT_RETURN_IF_ERROR(failure_);
  busy_ = true;
  mutex_.Unlock();
  absl::Status status;
  try {
    action();
  } catch (const std::bad_alloc&) {
    status = out_of_memory_;
  }
  mutex_.Lock();
  busy_ = false;
  freed_.SignalAll();
  return status;
}

bool Timeline::HasFailed() {
  const absl::MutexLock lock(&mutex_);
  return !failure_.ok();
}

void Timeline::Serve() {
  const absl::MutexLock lock(&mutex_);
  DavitTicket seen = 0;
  while (!closed_) {
    if (!pending_.empty() && !busy_) {
      RunNext();
    } else if (!pending_.empty()) {
      freed_.Wait(&mutex_);
    } else if (std::exchange(seen, added_) != added_) {
      wake_.WaitWithTimeout(&mutex_, kNap);
    } else {
      asleep_ = true;
      wake_.Wait(&mutex_);
    }
  }
}

void Timeline::Close() {
  const absl::MutexLock lock(&mutex_);
  Reach(added_);
  closed_ = true;
  wake_.Signal();
}

void Timeline::Reach(DavitTicket ticket) {
  while (completed_ < ticket) {
    if (busy_) {
      freed_.Wait(&mutex_);
    } else {
      RunNext();
    }
  }
}

void Timeline::RunNext() {
  std::unique_ptr<Batch> batch = std::move(pending_.front());
  pending_.pop_front();
  absl::Status status = failure_;
  busy_ = true;
  mutex_.Unlock();
  if (status.ok()) status = Run(*batch);
  // Whoever sees the ticket complete may count on the memory being free.
  batch.reset();
  mutex_.Lock();
  busy_ = false;
  ++completed_;
  if (status.ok()) succeeded_ = completed_;
  failure_ = std::move(status);
  freed_.SignalAll();
}

absl::Status Timeline::Run(const Batch& batch) noexcept {
  try {
    for (const auto& [timeline, ticket] : batch.waits) {
      DAVIT_RETURN_IF_ERROR(timeline->Wait(ticket, absl::InfiniteDuration()).status());
    }
    return batch.commands.Run(helpers_);
  } catch (const std::bad_alloc&) {
    return out_of_memory_;
  }
}

}  // namespace davit::null
