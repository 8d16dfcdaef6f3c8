#include "backends/null/checker/race_order.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

GroupOrder::GroupOrder(Clocks& clocks, uint32_t invocations)
    : clocks_(clocks), invocations_(invocations), shares_((invocations + kLanes - 1) / kLanes) {}

void GroupOrder::Start(ClockKey first) {
  first_ = first;
  barrier_time_ = clocks_.Tick();
  arrivals_.clear();
  if (has_clocks_) std::ranges::fill(shares_, std::array<Shares, kViews>());
  has_clocks_ = false;
  has_fenced_ = false;
  lanes_differ_ = false;
}

bool GroupOrder::HasLearnt(ClockKey self, ClockKey other, Time time) const {
  const LaneMask lane = LaneMask{1} << (self % kLanes);
  for (const Share& share : shares_[self / kLanes % kMostSubgroups][kLearnt]) {
    if ((share.lanes & lane) != 0) return share.clock.Knows(other, time);
  }
  return false;
}

bool GroupOrder::Barrier(std::span<const LaneMask> arrived, std::span<const LaneMask> released,
                         uint32_t barrier) {
  const auto is_everyone = [&](std::span<const LaneMask> masks) {
    for (uint32_t subgroup = 0; subgroup < shares_.size(); ++subgroup) {
      if (subgroup >= masks.size() || (LanesOf(subgroup) & ~masks[subgroup]) != 0) return false;
    }
    return true;
  };
  if (is_everyone(arrived) && is_everyone(released)) {
    arrivals_.erase(barrier);
    WholeBarrier();
    return true;
  }
  for (uint32_t subgroup = 0; subgroup < arrived.size(); ++subgroup) {
    Arrive(barrier, subgroup, arrived[subgroup]);
  }
  for (uint32_t subgroup = 0; subgroup < released.size(); ++subgroup) {
    Scatter(arrivals_[barrier], subgroup, released[subgroup]);
  }
  arrivals_.erase(barrier);
  return false;
}

void GroupOrder::WholeBarrier() {
  barrier_time_ = clocks_.Tick();
  if (!lanes_differ_) return;
  has_fenced_ = false;
  Views views;
  for (uint32_t subgroup = 0; subgroup < shares_.size(); ++subgroup) {
    // The views of narrower scopes hold only what the barrier has just made known to all.
    for (const size_t view : {kLearnt, FencedView(Scope::kDevice), AwaitedView(Scope::kDevice)}) {
      views[view] = Combine(view, views[view], Joined(view, subgroup, LanesOf(subgroup)));
    }
    shares_[subgroup] = {};
  }
  for (uint32_t subgroup = 0; subgroup < shares_.size(); ++subgroup) {
    Scatter(views, subgroup, LanesOf(subgroup));
  }
  lanes_differ_ = false;
}

bool GroupOrder::SubgroupBarrier(uint32_t subgroup, LaneMask lanes) {
  lanes &= LanesOf(subgroup);
  const bool whole = lanes == LanesOf(subgroup);
  if (whole) subgroup_times_[subgroup] = clocks_.Tick();
  if (whole && !lanes_differ_) return true;
  Views views;
  Gather(views, subgroup, lanes);
  if (!whole) {
    views[kLearnt] = clocks_.Join(views[kLearnt], OwnEvents(subgroup, lanes, clocks_.Tick()));
  }
  for (size_t view = 0; view < kViews; ++view) Remove(view, subgroup, lanes);
  Scatter(views, subgroup, lanes);
  return whole;
}

void GroupOrder::Arrive(uint32_t barrier, uint32_t subgroup, LaneMask lanes) {
  if (lanes == 0) return;
  Views& views = arrivals_[barrier];
  Gather(views, subgroup, lanes);
  views[kLearnt] = clocks_.Join(views[kLearnt], Past(subgroup, lanes));
}

void GroupOrder::Fence(uint32_t subgroup, LaneMask lanes, Scope scope, Order order) {
  for (const Scope within : kOrderingScopes) {
    if (within > scope || !Acquires(order)) break;
    const Shares awaited = shares_[subgroup][AwaitedView(within)];
    for (const Share& share : awaited) Learn(subgroup, share.lanes & lanes, share.clock);
    Remove(AwaitedView(within), subgroup, lanes);
  }
  if (Releases(order)) Release(subgroup, lanes, scope);
}

void GroupOrder::Release(uint32_t subgroup, LaneMask lanes, Scope scope) {
  const Time time = clocks_.Tick();
  const Clock common = BarrierEvents(subgroup);
  Shares pasts;
  LaneMask rest = lanes;
  for (const Share& share : shares_[subgroup][kLearnt]) {
    if ((share.lanes & lanes) == 0) continue;
    pasts.push_back({share.lanes & lanes, clocks_.Join(share.clock, common), time});
    rest &= ~share.lanes;
  }
  if (rest != 0) pasts.push_back({rest, common, time});
  for (const Scope within : kOrderingScopes) {
    if (within > scope) break;
    Remove(FencedView(within), subgroup, lanes);
    Shares& fenced = shares_[subgroup][FencedView(within)];
    fenced.insert(fenced.end(), pasts.begin(), pasts.end());
  }
  has_clocks_ = true;
  has_fenced_ = true;
  lanes_differ_ = true;
}

Clock GroupOrder::Past(uint32_t subgroup, LaneMask lanes) {
  const Clock own = OwnEvents(subgroup, lanes, clocks_.Tick());
  return clocks_.Join(Joined(kLearnt, subgroup, lanes), clocks_.Join(BarrierEvents(subgroup), own));
}

Clock GroupOrder::Fenced(uint32_t subgroup, LaneMask lanes, Scope scope) {
  return Joined(FencedView(scope), subgroup, lanes);
}

void GroupOrder::Learn(uint32_t subgroup, LaneMask lanes, const Clock& clock) {
  Add(kLearnt, subgroup, lanes, clock);
}

void GroupOrder::LearnAtFence(uint32_t subgroup, LaneMask lanes, Scope scope, const Clock& clock) {
  Add(AwaitedView(scope), subgroup, lanes, clock);
}

LaneMask GroupOrder::LanesOf(uint32_t subgroup) const {
  return ~LaneMask{0} >> (kLanes - std::min(kLanes, invocations_ - subgroup * kLanes));
}

Clock GroupOrder::OwnEvents(uint32_t subgroup, LaneMask lanes, Time time) {
  Clock clock;
  for (uint64_t rest = lanes; rest != 0;) {
    const int lane = std::countr_zero(rest);
    const int run = std::countr_one(rest >> lane);
    clock =
        clocks_.Join(clock, clocks_.Range(first_ + uint64_t{subgroup} * kLanes + lane, run, time));
    rest = rest >> (lane + run) << (lane + run);
  }
  return clock;
}

Clock GroupOrder::BarrierEvents(uint32_t subgroup) {
  Clock clock = clocks_.Range(first_, kMostInvocations, barrier_time_);
  if (subgroup_times_[subgroup] <= barrier_time_) return clock;
  return clocks_.Join(clock, OwnEvents(subgroup, ~LaneMask{0}, subgroup_times_[subgroup]));
}

// Most relaxed atomics have no fence after them, so what they read is joined only on demand.
Clock GroupOrder::Combine(size_t view, const Clock& a, const Clock& b) {
  return view >= AwaitedView(Scope::kSubgroup) ? clocks_.Defer(a, b) : clocks_.Join(a, b);
}

Clock GroupOrder::Joined(size_t view, uint32_t subgroup, LaneMask lanes) {
  Clock clock;
  for (const Share& share : shares_[subgroup][view]) {
    if ((share.lanes & lanes) == 0) continue;
    clock = Combine(view, clock, share.clock);
    if (share.own != 0) {
      clock = clocks_.Join(clock, OwnEvents(subgroup, share.lanes & lanes, share.own));
    }
  }
  return clock;
}

void GroupOrder::Remove(size_t view, uint32_t subgroup, LaneMask lanes) {
  Shares& shares = shares_[subgroup][view];
  for (Share& share : shares) share.lanes &= ~lanes;
  const auto empty = std::ranges::remove(shares, LaneMask{0}, &Share::lanes);
  shares.erase(empty.begin(), empty.end());
}

void GroupOrder::Add(size_t view, uint32_t subgroup, LaneMask lanes, const Clock& clock) {
  if (!clock || lanes == 0) return;
  Shares& shares = shares_[subgroup][view];
  Shares added;
  const auto add = [&](Share share) {
    for (Share& other : added) {
      if (other.clock != share.clock || other.own != share.own) continue;
      other.lanes |= share.lanes;
      return;
    }
    added.push_back(std::move(share));
  };
  LaneMask rest = lanes;
  for (const Share& share : shares) {
    if ((share.lanes & lanes) == 0) continue;
    add({share.lanes & lanes, Combine(view, share.clock, clock), share.own});
    rest &= ~share.lanes;
  }
  if (rest != 0) add({rest, Combine(view, {}, clock), 0});
  Remove(view, subgroup, lanes);
  shares.insert(shares.end(), added.begin(), added.end());
  has_clocks_ = true;
  lanes_differ_ = true;
}

void GroupOrder::Gather(Views& views, uint32_t subgroup, LaneMask lanes) {
  for (size_t view = 0; view < kViews; ++view) {
    views[view] = Combine(view, views[view], Joined(view, subgroup, lanes));
  }
}

void GroupOrder::Scatter(const Views& views, uint32_t subgroup, LaneMask lanes) {
  for (size_t view = 0; view < kViews; ++view) Add(view, subgroup, lanes, views[view]);
  for (const Scope scope : kOrderingScopes) has_fenced_ = has_fenced_ || views[FencedView(scope)];
}

}  // namespace davit::null::check
