// Calls a host back when work has ended. The driver's own callbacks would not do: they may not call
// it, and never run after a fault.

#ifndef DAVIT_DRIVER_API_LAYER_NOTIFIER_H_
#define DAVIT_DRIVER_API_LAYER_NOTIFIER_H_

#include <functional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "davit/davit.h"
#include "driver_api/per_process.h"

namespace davit::driver {

struct HostCallback {
  void operator()(const absl::Status& outcome) const noexcept;

  DavitCallback function = nullptr;
  void* context = nullptr;
};

// Runs callbacks one at a time, lowest ticket first, on a thread that it has only while it has any.
// They go on after its destruction. In a forked child, it has none of its parent's.
class Notifier {
 public:
  // Whether a ticket's work has ended, or how it failed.
  using Poll = std::function<absl::StatusOr<bool>(DavitTicket)>;

  Notifier();
  ~Notifier();

  // Each `poll` must serve every ticket. One is kept while there are callbacks to run.
  absl::Status Add(DavitTicket ticket, HostCallback callback, Poll poll);
  // Returns once no callback and no `poll` is left; or at once, if a callback calls it.
  void Drain();

 private:
  class State;
  RenewedAfterFork<State> state_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_NOTIFIER_H_
