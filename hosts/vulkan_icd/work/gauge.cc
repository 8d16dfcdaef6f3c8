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
  const auto falls_short = [goal](const Change& change) { return change.value < goal; };
  const auto first = std::find_if(coming_.rbegin(), coming_.rend(), falls_short).base();
  if (first == coming_.begin() && value_ >= goal) return Change{value_, 0};
  return first == coming_.end() ? std::nullopt : std::optional(*first);
}

void Gauge::Set(uint64_t value, bool rises) {
  value_ = value;
  std::erase_if(coming_, [&](const Change& change) { return !rises || change.value <= value; });
}

void Gauge::Stamp(DavitTicket ticket) {
  auto change = std::ranges::lower_bound(coming_, kNoTicketYet, {}, &Change::ticket);
  for (; change != coming_.end(); ++change) change->ticket = ticket;
}

}  // namespace davit::icd
