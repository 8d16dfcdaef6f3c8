#include "hosts/vulkan_icd/work/gauge.h"

#include <algorithm>

namespace davit::icd {

uint64_t Gauge::Settle(DavitTicket completed) {
  const auto pending = std::ranges::upper_bound(coming_, completed, {}, &Change::ticket);
  if (pending != coming_.begin()) value_ = pending[-1].value;
  coming_.erase(coming_.begin(), pending);
  return value_;
}

std::optional<DavitTicket> Gauge::next() const {
  return coming_.empty() ? std::nullopt : std::optional(coming_.front().ticket);
}

std::optional<Gauge::Change> Gauge::WhenAtLeast(uint64_t goal) const {
  std::optional<Change> earliest;
  for (auto change = coming_.rbegin(); change != coming_.rend(); ++change) {
    if (change->value < goal) return earliest;
    earliest = *change;
  }
  return value_ >= goal ? Change{value_, 0} : earliest;
}

void Gauge::Set(uint64_t value, bool rises) {
  value_ = value;
  std::erase_if(coming_, [&](const Change& change) { return !rises || change.value <= value; });
}

void Gauge::Stamp(DavitTicket ticket) {
  for (auto change = coming_.rbegin(); change != coming_.rend(); ++change) {
    if (change->ticket != kNoTicketYet) return;
    change->ticket = ticket;
  }
}

}  // namespace davit::icd
