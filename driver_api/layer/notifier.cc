#include "driver_api/layer/notifier.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/layer/background.h"
#include "driver_api/trace/span.h"
#include "driver_api/trace/traced.h"

namespace davit::driver {

void HostCallback::operator()(const absl::Status& outcome) const noexcept {
  DavitError* error = ToError(outcome);
  trace::Traced("callback", [&]() noexcept {
    if (trace::Span* span = trace::Span::Current())
      span->details().Add("outcome", outcome.message());
    function(context, error);
    return absl::OkStatus();
  });
  if (error != nullptr) error->destroy(error);
}

class Notifier::State : public std::enable_shared_from_this<State> {
 public:
  absl::Status Add(DavitTicket ticket, HostCallback callback, Poll& poll) {
    Pending added = {{ticket, callback}};
    const absl::MutexLock lock(&mutex_);
    if (!poll_) {
      DAVIT_RETURN_IF_ERROR(RunInBackground([self = shared_from_this()] { self->Serve(); }));
      poll_.swap(poll);
      ++servers_;
    }
    pending_.merge(added);
    changed_.SignalAll();
    return absl::OkStatus();
  }

  void Drain() {
    const absl::MutexLock lock(&mutex_);
    if (server_ == std::this_thread::get_id()) return;
    while (servers_ != 0) changed_.Wait(&mutex_);
  }

 private:
  using Pending = std::multimap<DavitTicket, HostCallback>;
  using Clock = std::chrono::steady_clock;

  void Serve() {
    const absl::MutexLock lock(&mutex_);
    server_ = std::this_thread::get_id();
    // A blocking wait would spin in the driver, and would miss a lower ticket that came meanwhile.
    // Sleeping for a share of the time waited bounds how late a callback can be.
    for (Clock::time_point since = Clock::now(); !pending_.empty();) {
      if (CallIfEnded(pending_.begin())) {
        since = Clock::now();
      } else {
        changed_.WaitWithTimeout(
            &mutex_, std::clamp(absl::FromChrono(Clock::now() - since) / 16, absl::Microseconds(10),
                                absl::Milliseconds(1)));
      }
    }
    server_ = {};
    Poll last = std::exchange(poll_, nullptr);
    mutex_.Unlock();
    last = nullptr;  // This may end the queue.
    mutex_.Lock();
    --servers_;
    changed_.SignalAll();
  }

  bool CallIfEnded(Pending::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const Poll* poll = &poll_;  // Only this thread changes it while it is set.
    mutex_.Unlock();
    bool ended = false;
    try {
      const absl::StatusOr<bool> polled = (*poll)(entry->first);
      ended = polled.value_or(true);
      if (ended) entry->second(polled.status());
    } catch (const std::bad_alloc&) {
      ended = false;  // It is asked again.
    }
    mutex_.Lock();
    if (ended) pending_.erase(entry);
    return ended;
  }

  absl::Mutex mutex_;
  absl::CondVar changed_;
  Pending pending_ ABSL_GUARDED_BY(mutex_);
  Poll poll_ ABSL_GUARDED_BY(mutex_);  // Set while a thread takes callbacks.
  std::thread::id server_ ABSL_GUARDED_BY(mutex_);
  uint32_t servers_ ABSL_GUARDED_BY(mutex_) = 0;  // That one, and those that are leaving.
};

Notifier::Notifier() = default;
Notifier::~Notifier() = default;

absl::Status Notifier::Add(DavitTicket ticket, HostCallback callback, Poll poll) {
  return state_.Get()->Add(ticket, callback, poll);
}

void Notifier::Drain() { state_.Get()->Drain(); }

}  // namespace davit::driver
