#include "backends/null/checker/ptx/barrier_watch.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "native/executor/code.h"
#include "native/executor/executor.h"
#include "native/executor/role.h"

namespace davit::null::check {
namespace {

// Lanes that are parked together.
struct Waiters {
  native::Warp* warp;
  native::Parked parked;

  uint32_t step() const { return parked.path.step - 1; }
  LaneMask lanes() const { return parked.path.lanes; }
  uint32_t first() const { return native::FirstLane(lanes()); }
};
using AllWaiters = absl::InlinedVector<Waiters, kLanes>;

void AddWaiters(native::Warp& warp, AllWaiters& all) {
  for (const native::Parked& parked : warp.parked) all.push_back({&warp, parked});
}

std::optional<uint32_t> FirstExited(const native::Warp& warp) {
  const uint32_t local = warp.index * kLanes + native::FirstLane(~warp.live);
  if (warp.live == native::kWholeWarp || local >= warp.block.grid.block_threads) {
    return std::nullopt;
  }
  return local;
}

std::optional<uint32_t> FirstExited(const native::Block& block) {
  for (const native::Warp& warp : block.warps) {
    if (const std::optional<uint32_t> local = FirstExited(warp)) return local;
  }
  return std::nullopt;
}

void ReportAbsence(WatchedBlock& watched, const Waiters& present, uint32_t absent,
                   std::optional<SiteId> elsewhere = std::nullopt) {
  const WatchedStep at(watched, *present.warp, present.step());
  at.checker.DivergentBarrier(at.group, at.Site(present.first()), at.Local(present.first()), absent,
                              elsewhere);
}

void ReportElsewhere(WatchedBlock& watched, const Waiters& present, const Waiters& other,
                     uint32_t lane) {
  const WatchedStep there(watched, *other.warp, other.step());
  if (present.parked.barrier != native::kNoIndex) {
    return ReportAbsence(watched, present, there.Local(lane), there.Site(lane));
  }
  const WatchedStep at(watched, *present.warp, present.step());
  at.checker.UnmetMask(at.group, at.Site(present.first()), at.Local(present.first()),
                       there.Local(lane), there.Site(lane));
}

// A barrier in a function is another one for each way of calling it, as it would be if inlined.
bool ReportDifferentCalls(WatchedBlock& watched, const Waiters& first, const Waiters& other,
                          uint32_t lane) {
  const auto& ours = first.warp->stacks[first.first()].calls;
  const auto& theirs = other.warp->stacks[lane].calls;
  constexpr auto kStep = &native::ThreadStack::Call::return_step;
  const auto parted = std::ranges::mismatch(ours, theirs, {}, kStep, kStep).in2;
  if (first.step() == other.step() && ours.size() == theirs.size() && parted == theirs.end()) {
    return false;
  }
  // At the same barrier, only the call that led there tells the two apart.
  const bool names_call = first.step() == other.step() && parted != theirs.end();
  const WatchedStep there(watched, *other.warp,
                          names_call ? parted->return_step - 1 : other.step());
  ReportAbsence(watched, first, there.Local(lane), there.Site(lane));
  return true;
}

void CheckAlignment(WatchedBlock& watched, const AllWaiters& all) {
  const Waiters* first = nullptr;
  for (const Waiters& each : all) {
    if (!watched.launch.facts[each.step()].is_aligned) continue;
    if (first == nullptr) first = &each;
    if (each.step() == first->step() && each.parked.path.depth + first->parked.path.depth == 0) {
      continue;
    }
    for (const uint32_t lane : native::EachLane(each.lanes())) {
      if (ReportDifferentCalls(watched, *first, each, lane)) return;
    }
  }
}

// A reduction's result is as doubtful as any vote.
void FlowThroughVotes(WatchedBlock& watched, const AllWaiters& all) {
  Doubt votes;
  for (const Waiters& each : all) {
    const WatchedStep at(watched, *each.warp, each.step());
    for (const uint32_t lane :
         native::EachLane(each.lanes() & at.doubts.Lanes(at.step.source(2)))) {
      votes.Add(at.Read(at.step.source(2), lane));
    }
  }
  for (const Waiters& each : all) {
    const native::Slot result = each.warp->StepOf(each.parked).result();
    for (const uint32_t lane : native::EachLane(result == native::kSinkSlot ? 0 : each.lanes())) {
      watched.doubts[each.warp->index].Set(result, lane, votes.Spread());
    }
  }
}

}  // namespace

void WatchArrival(WatchedBlock& watched, native::Warp& warp, uint32_t barrier) {
  AllWaiters all;
  AddWaiters(warp, all);
  for (const Waiters& each : all) {
    if (warp.StepOf(each.parked).role != native::Role::kArrive) continue;
    watched.launch.checker.Arrive(watched.group, barrier, warp.index, each.lanes());
  }
  // With a count, other warps may be anywhere. Without, the whole block is checked at the end.
  const Waiters& first = all.front();
  if (static_cast<uint32_t>(warp.Read(warp.StepOf(first.parked).source(1))[first.first()]) == 0) {
    return;
  }
  CheckAlignment(watched, all);
  if (const std::optional<uint32_t> exited = FirstExited(warp)) {
    ReportAbsence(watched, first, *exited);
  }
}

void WatchRelease(WatchedBlock& watched, native::Block& block, uint32_t barrier) {
  const native::Barrier& state = block.barriers[barrier];
  AllWaiters all;
  std::array<LaneMask, native::kMaxBlockThreads / kLanes> lanes = {};
  for (const uint32_t index : native::EachLane(state.waiting)) {
    AddWaiters(block.warps[index], all);
  }
  for (const Waiters& each : all) lanes[each.warp->index] |= each.lanes();
  const std::span<const LaneMask> met(lanes.data(), block.warps.size());
  watched.launch.checker.Barrier(watched.group, met, met, barrier);
  if (all.empty()) return;
  FlowThroughVotes(watched, all);
  if (state.expected == 0) CheckAlignment(watched, all);
  if (state.expected != 0 && state.arrived >= state.expected) return;
  if (const std::optional<uint32_t> exited = FirstExited(block)) {
    ReportAbsence(watched, all.front(), *exited);
  }
}

void WatchMeeting(WatchedBlock& watched, native::Warp& warp, const native::Meeting& meeting) {
  if (warp.code.steps[meeting.paths.front().step - 1].role != native::Role::kWarpBarrier) return;
  LaneMask left = 0;
  for (const native::Path& path : meeting.paths) left |= path.lanes;
  while (left != 0) {
    const uint32_t lane = native::FirstLane(left);
    const auto members = static_cast<LaneMask>(meeting.givers[lane]) | native::LaneBit(lane);
    watched.launch.checker.SubgroupBarrier(watched.group, warp.index, members);
    left &= ~members;
  }
}

void CheckMask(const WatchedStep& at, LaneMask lanes) {
  at.Uses(at.step.source(), lanes, Use::kBranch);
  const native::Row& masks = at.warp.Read(at.step.source());
  for (const uint32_t lane : native::EachLane(lanes & ~at.doubts.Lanes(at.step.source()))) {
    if ((masks[lane] & native::LaneBit(lane)) != 0) continue;
    at.checker.OutsideMask(at.group, at.Site(lane), at.Local(lane),
                           static_cast<LaneMask>(masks[lane]));
  }
}

bool ExplainDeadlock(WatchedBlock& watched, native::Block& block) {
  AllWaiters all;
  for (native::Warp& warp : block.warps) AddWaiters(warp, all);
  // Lanes that wait for their own warp hold up any barrier too, so they are the cause.
  auto first = std::ranges::find(all, native::kNoIndex,
                                 [](const Waiters& each) { return each.parked.barrier; });
  const bool is_within_warp = first != all.end();
  if (!is_within_warp) first = all.begin();
  const uint64_t mask =
      first->warp->Read(first->warp->StepOf(first->parked).source())[first->first()];
  for (const Waiters& other : all) {
    const bool is_awaited = is_within_warp ? other.warp == first->warp && &other != &*first &&
                                                 (other.lanes() & mask) != 0
                                           : other.parked.barrier != first->parked.barrier;
    if (!is_awaited) continue;
    ReportElsewhere(watched, *first, other,
                    native::FirstLane(other.lanes() & (is_within_warp ? mask : UINT32_MAX)));
    return true;
  }
  const std::optional<uint32_t> exited = FirstExited(block);
  if (exited) ReportAbsence(watched, *first, *exited);
  return exited.has_value();
}

}  // namespace davit::null::check
