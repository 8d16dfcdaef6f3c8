// What each invocation of one workgroup comes after.
//
// Barriers that a whole workgroup or subgroup takes cost one time each. Only other barriers, and
// fences and flags, make clocks.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACE_ORDER_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACE_ORDER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// An invocation's key is its workgroup's place in the order of starting, and then these bits.
inline constexpr int kLocalBits = 10;
inline constexpr uint32_t kMostInvocations = 1 << kLocalBits;

// The narrowest scope that holds two invocations, or none if they are one.
inline Scope ScopeBetween(ClockKey a, ClockKey b) {
  const ClockKey apart = a ^ b;
  return static_cast<Scope>(int{apart != 0} + int{apart >= kLanes} +
                            int{apart >= kMostInvocations});
}

inline constexpr std::array kOrderingScopes = {Scope::kSubgroup, Scope::kWorkgroup, Scope::kDevice};
inline bool Acquires(Order order) {
  return order == Order::kAcquire || order == Order::kAcquireRelease;
}
inline bool Releases(Order order) {
  return order == Order::kRelease || order == Order::kAcquireRelease;
}

class GroupOrder {
 public:
  GroupOrder(Clocks& clocks, uint32_t invocations);

  // Begins a workgroup, whose first invocation has this key.
  void Start(ClockKey first);

  ClockKey first() const { return first_; }
  // The workgroup's events before this come before all that it does from now on.
  Time barrier_time() const { return barrier_time_; }
  Time subgroup_time(uint32_t subgroup) const { return subgroup_times_[subgroup]; }  // Likewise.

  // Whether what `other` did at `time` comes before what `self`, of this workgroup, does now.
  bool Follows(ClockKey self, ClockKey other, Time time) const {
    const ClockKey apart = self ^ other;
    if (apart < kMostInvocations) {
      if (apart == 0 || time < barrier_time_) return true;
      if (apart < kLanes && time < subgroup_times_[self / kLanes % kMostSubgroups]) return true;
    }
    return has_clocks_ && HasLearnt(self, other, time);
  }
  // The part of Follows that clocks give.
  bool HasLearnt(ClockKey self, ClockKey other, Time time) const;

  // Both give whether everyone took part.
  bool Barrier(std::span<const LaneMask> arrived, std::span<const LaneMask> released,
               uint32_t barrier);
  bool SubgroupBarrier(uint32_t subgroup, LaneMask lanes);
  void Arrive(uint32_t barrier, uint32_t subgroup, LaneMask lanes);
  void Fence(uint32_t subgroup, LaneMask lanes, Scope scope, Order order);

  // All that the lanes come after, with what they have done so far.
  Clock Past(uint32_t subgroup, LaneMask lanes);
  // False if Fenced would give nothing.
  bool has_fenced() const { return has_fenced_; }
  // What a relaxed write by the lanes releases within a scope, through earlier fences.
  Clock Fenced(uint32_t subgroup, LaneMask lanes, Scope scope);
  void Learn(uint32_t subgroup, LaneMask lanes, const Clock& clock);
  // The lanes learn it at a later acquiring fence of this scope or a wider one.
  void LearnAtFence(uint32_t subgroup, LaneMask lanes, Scope scope, const Clock& clock);

 private:
  static constexpr uint32_t kMostSubgroups = kMostInvocations / kLanes;

  // A lane has a clock for each view: what it has learnt, and then, by scope, what it has fenced
  // and what it will learn at a fence. Barriers pass all three on, as hardware does, so the lane
  // that sets or reads a flag need not be the one with the fence.
  static constexpr size_t kLearnt = 0;
  static constexpr size_t kViews = 1 + 2 * kOrderingScopes.size();
  static size_t FencedView(Scope scope) { return static_cast<size_t>(scope); }
  static size_t AwaitedView(Scope scope) { return kOrderingScopes.size() + FencedView(scope); }
  using Views = std::array<Clock, kViews>;

  // Lanes with one clock. Each also knows its own events before `own`.
  struct Share {
    LaneMask lanes = 0;
    Clock clock;
    Time own = 0;
  };
  // No lane is in two shares, and one that is in none knows nothing.
  using Shares = absl::InlinedVector<Share, 1>;

  LaneMask LanesOf(uint32_t subgroup) const;
  Clock OwnEvents(uint32_t subgroup, LaneMask lanes, Time time);
  Clock BarrierEvents(uint32_t subgroup);
  Clock Combine(size_t view, const Clock& a, const Clock& b);
  Clock Joined(size_t view, uint32_t subgroup, LaneMask lanes);
  void Remove(size_t view, uint32_t subgroup, LaneMask lanes);
  void Add(size_t view, uint32_t subgroup, LaneMask lanes, const Clock& clock);
  void Gather(Views& views, uint32_t subgroup, LaneMask lanes);
  void Scatter(const Views& views, uint32_t subgroup, LaneMask lanes);
  void Release(uint32_t subgroup, LaneMask lanes, Scope scope);
  void WholeBarrier();

  Clocks& clocks_;
  const uint32_t invocations_;
  ClockKey first_ = 0;
  Time barrier_time_ = 0;
  std::array<Time, kMostSubgroups> subgroup_times_ = {};
  bool has_clocks_ = false;
  bool has_fenced_ = false;
  bool lanes_differ_ = false;  // A view has changed since the last whole barrier.
  std::vector<std::array<Shares, kViews>> shares_;  // By subgroup.
  absl::flat_hash_map<uint32_t, Views> arrivals_;   // By barrier.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACE_ORDER_H_
