// The state of a fence, an event, a timeline semaphore or a query.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_GAUGE_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_GAUGE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "davit/abi.h"

namespace davit::icd {

// A number that the host sets at once, and the queue when its work has got far enough. The queue's
// mutex guards it.
class Gauge {
 public:
  struct Change {
    uint64_t value = 0;
    DavitTicket ticket = 0;
  };

  explicit Gauge(uint64_t value = 0) : value_(value) {}

  // As the host sees it, with the work up to `completed` done.
  uint64_t Settle(DavitTicket completed);
  // As work that is submitted next will see it.
  uint64_t latest() const { return coming_.empty() ? value_ : coming_.back().value; }
  // The ticket of the next change, if one is coming.
  std::optional<DavitTicket> next() const;
  // The change from which it stays at `goal` or above, if one has been made or is coming.
  std::optional<Change> WhenAtLeast(uint64_t goal) const;

  // By the host. A coming change is dropped unless it `rises` beyond `value`.
  void Set(uint64_t value, bool rises);
  // By the queue, in two steps: the work has no ticket until it is submitted.
  void Schedule(uint64_t value) { coming_.push_back({value, kNoTicketYet}); }
  void Stamp(DavitTicket ticket);

 private:
  static constexpr DavitTicket kNoTicketYet = UINT64_MAX;

  uint64_t value_;
  std::vector<Change> coming_;  // In the queue's order.
};

// That a gauge is at `value` or above.
struct Goal {
  Gauge* gauge = nullptr;
  uint64_t value = 0;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_GAUGE_H_
