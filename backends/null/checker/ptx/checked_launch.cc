#include "backends/null/checker/ptx/checked_launch.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/ptx/barrier_watch.h"
#include "backends/null/checker/ptx/loop_finder.h"
#include "backends/null/checker/ptx/memory_watch.h"
#include "backends/null/checker/ptx/provenance.h"
#include "backends/null/checker/ptx/sites.h"
#include "backends/null/checker/ptx/step_watch.h"
#include "backends/null/checker/ptx/traces.h"
#include "backends/null/checker/ptx/value_flow.h"
#include "backends/null/checker/ptx/watched_step.h"
#include "base/status.h"
#include "native/executor/addressing.h"
#include "native/executor/observer.h"

namespace davit::null::check {
namespace {

// An access out of bounds that is longer than all shared memory ends the launch.
constexpr uint32_t kMostSkippedBytes = 1 << 20;

Action ActionOf(const native::Access& access) {
  constexpr std::array kActions = {Action::kRead, Action::kWrite, Action::kAtomic};
  return kActions[static_cast<size_t>(access.kind)];
}

LaunchFacts FactsOfLaunch(const CheckedPtxKernel& kernel, absl::string_view name,
                          const native::GridLaunch& launch) {
  return {.kernel = name,
          .entry_point = kernel.entry_point,
          .grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
          .workgroup_size = launch.block,
          .sources = &kernel.sources};
}

class LaunchObserver final : public native::Observer, Namer {
 public:
  LaunchObserver(const CheckedPtxKernel& kernel, absl::string_view name,
                 const native::GridLaunch& launch, std::span<const std::span<std::byte>> buffers)
      : reports_bounds_(kernel.session->options().reports(Kind::kOutOfBounds)),
        facts_(FactsOfLaunch(kernel, name, launch)),
        sites_(kernel.decoded->code(), kernel.lines),
        provenance_(kernel.pointers, launch, buffers),
        traces_(kernel.facts.size()),
        checker_(*kernel.session, facts_, *this),
        launch_{checker_,
                sites_,
                provenance_,
                kernel.registers,
                kernel.facts,
                kernel.session->options().reports(Kind::kUninitialized),
                std::ranges::any_of(kernel.facts, &StepFacts::compares)} {}

  absl::Status Finish() && { return std::move(checker_).Finish(traces_.peak_bytes()); }

  SiteName NameOf(SiteId site) const override { return sites_.NameOf(site); }
  Element ElementAt(SiteId site, Space space, uint64_t position) const override {
    if (space == Space::kWorkgroup) position += native::kSharedWindow;
    if (space == Space::kPrivate) position += native::kLocalWindow;
    return provenance_.ElementAt(sites_.StepOf(site), position);
  }

  void StartBlock(native::Block& block) override {
    provenance_.Start(block);
    auto& watched = blocks_[&block];
    watched = std::make_unique<WatchedBlock>(launch_, checker_.Start(block.number));
    watched->idioms.resize(block.warps.size());
    watched->doubts.reserve(block.warps.size());
    watched->shortcuts.reserve(block.warps.size());
    for (native::Warp& warp : block.warps) {
      WarpDoubts& doubts = watched->doubts.emplace_back(warp.code.rows);
      if (launch_.follows_values) MarkUnwritten(doubts, warp.code.routines.front(), warp.live);
      watched->shortcuts.emplace_back(warp, doubts, provenance_, traces_, launch_.facts);
    }
  }

  void EndBlock(native::Block& block) override {
    if (loop_.has_started()) ReportLoop();
    checker_.End(Watched(block).group);
    last_block_ = nullptr;
  }

  void RunPath(native::Warp& warp) override {
    Shortcuts& shortcuts = Watched(warp.block).shortcuts[warp.index];
    do {
      // Once the budget is spent every step is watched, to find the loop.
      if (const uint64_t taken = shortcuts.Run(is_out_of_steps_ ? 0 : checker_.StepsLeft())) {
        checker_.Spend(taken);
      }
      if (!warp.PathGoesOn()) return;
      ++warp.path.step;
      WatchStep(Running(warp), shortcuts);
    } while (warp.PathGoesOn());
  }

  bool Reach(native::Warp& warp, const native::Access& access, LaneMask lanes,
             const native::Row& addresses, native::HostPlaces& places) override {
    const WatchedStep at = Running(warp);
    const LaneMask wild = CheckAddresses(at, access, lanes);
    memory_.Begin();
    const LaneMask apart = ReachTogether(at, access, lanes, addresses, places) ? 0 : lanes;
    for (const uint32_t lane : native::EachLane(apart)) {
      const native::Resolved resolved = native::Resolve(warp, lane, access, addresses[lane]);
      const bool is_outside =
          reports_bounds_ &&
          (provenance_.Strays(lane, access, resolved.generic) || resolved.host == nullptr);
      if (access.kind != native::Access::Kind::kLoad) {
        at.block.shortcuts[warp.index].NoteWrite(lane, resolved.generic, access.bytes,
                                                 resolved.is_allowed && !is_outside);
      }
      if (resolved.is_allowed && !is_outside) {
        memory_.Add(at, lane, resolved);
        places[lane] = resolved.host;
      } else if (is_outside && (resolved.is_allowed || access.bytes <= kMostSkippedBytes)) {
        // An address that is uninitialised has been reported as that.
        if ((wild & native::LaneBit(lane)) == 0) {
          checker_.OutOfBounds(at.group, at.Site(lane), at.Local(lane), ActionOf(access),
                               provenance_.Meant(lane, access, resolved.generic));
        }
        places[lane] = Nowhere(lane, access);
      } else {
        native::Refuse(warp, lane, access, resolved);
        return false;
      }
    }
    memory_.Tell(at, access, lanes);
    return true;
  }

  void Meet(native::Warp& warp, const native::Meeting& meeting) override {
    WatchMeeting(Watched(warp.block), warp, meeting);
    if (launch_.follows_values) FlowThroughMeeting(Watched(warp.block), warp, meeting);
  }

  void Arrive(native::Warp& warp, uint32_t barrier) override {
    WatchArrival(Watched(warp.block), warp, barrier);
  }

  void Release(native::Block& block, uint32_t barrier) override {
    WatchRelease(Watched(block), block, barrier);
  }

  void Fail(native::Warp& warp, uint32_t lane, native::Fault::Kind kind, absl::string_view origin,
            absl::string_view what) override {
    if (is_out_of_steps_) return;
    if (kind == native::Fault::Kind::kIllegalAddress && !reports_bounds_) return;
    WatchedBlock& watched = Watched(warp.block);
    uint32_t step = warp.path.step - 1;
    if (kind == native::Fault::Kind::kDeadlock) {
      if (ExplainDeadlock(watched, warp.block)) return;
      step = warp.parked.front().path.step - 1;
    }
    const WatchedStep at(watched, warp, step);
    const SiteName name = NameOf(at.Site(lane));
    const bool adds_origin = kind == native::Fault::Kind::kAssertion &&
                             origin != absl::StrCat(name.file, ":", name.line);
    checker_.Trap(at.group, at.Site(lane), at.Local(lane),
                  absl::StrCat(what, adds_origin ? absl::StrCat(", at ", origin) : ""));
  }

 private:
  WatchedBlock& Watched(const native::Block& block) {
    if (&block != std::exchange(last_block_, &block)) last_watched_ = blocks_[&block].get();
    return *last_watched_;
  }

  WatchedStep Running(native::Warp& warp) {
    return {Watched(warp.block), warp, warp.path.step - 1};
  }

  void WatchStep(const WatchedStep& at, Shortcuts& shortcuts) {
    const LaneMask lanes = shortcuts.GuardedLanes(at.step);
    if (at.step.guard != native::kSinkSlot) FlowThroughGuard(at);
    if (lanes == 0) return;
    if ((!checker_.Spend(1) || is_out_of_steps_) && !GoesOnWithoutBudget(at, lanes)) return;
    shortcuts.BeforeWatched(at.step, lanes);
    provenance_.Before(at.index, at.warp, lanes);
    RunWatchedStep(at, lanes, memory_);
  }

  // For the usual access, whose lanes are all in bounds in one buffer or in shared memory.
  bool ReachTogether(const WatchedStep& at, const native::Access& access, LaneMask lanes,
                     const native::Row& addresses, native::HostPlaces& places) {
    native::Spread spread;
    if (!native::ResolveTogether(at.warp, access, lanes, addresses, spread) ||
        (reports_bounds_ && provenance_.AnyStrays(lanes, access, spread))) {
      return false;
    }
    native::ForLanes(lanes, [&](uint32_t lane) { places[lane] = spread.HostOf(lane); });
    memory_.AddAll(at, lanes, spread);
    return true;
  }

  bool GoesOnWithoutBudget(const WatchedStep& at, LaneMask lanes) {
    if (!is_out_of_steps_ && loop_.Watch(at, lanes)) return true;
    ReportLoop();
    at.warp.Fail(native::FirstLane(lanes), native::Fault::Kind::kTrap, "the budget is spent");
    return false;
  }

  void ReportLoop() {
    if (!std::exchange(is_out_of_steps_, true)) loop_.Report(checker_);
  }

  // Zeros, for an access that is skipped. A copy has a load and a store at once.
  std::byte* Nowhere(uint32_t lane, const native::Access& access) {
    std::vector<uint64_t>& words = nowhere_[access.kind == native::Access::Kind::kLoad][lane];
    words.assign(access.bytes / sizeof(uint64_t) + 1, 0);
    return reinterpret_cast<std::byte*>(words.data());
  }

  const bool reports_bounds_;  // Or else such accesses do what they do unchecked.
  const LaunchFacts facts_;
  PtxSites sites_;
  Provenance provenance_;
  Traces traces_;
  Checker checker_;
  WatchedLaunch launch_;
  absl::flat_hash_map<const native::Block*, std::unique_ptr<WatchedBlock>> blocks_;
  const native::Block* last_block_ = nullptr;
  WatchedBlock* last_watched_ = nullptr;
  MemoryWatch memory_;
  std::array<PerLane<std::vector<uint64_t>>, 2> nowhere_;
  LoopFinder loop_;
  bool is_out_of_steps_ = false;
};

}  // namespace

absl::StatusOr<std::optional<native::Fault>> RunCheckedGrid(
    const CheckedPtxKernel& kernel, absl::string_view name, native::GridLaunch launch,
    std::span<const std::span<std::byte>> buffers) {
  if (auto fault = native::CheckGridLaunch(kernel.decoded->code(), launch)) return fault;
  const auto observer = std::make_unique<LaunchObserver>(kernel, name, launch, buffers);
  launch.threads = nullptr;
  launch.observer = observer.get();
  std::optional<native::Fault> fault = native::RunGrid(*kernel.decoded, launch);
  DAVIT_RETURN_IF_ERROR(std::move(*observer).Finish());
  return fault;
}

}  // namespace davit::null::check
