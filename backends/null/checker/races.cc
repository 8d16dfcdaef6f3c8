#include "backends/null/checker/races.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/race_flags.h"
#include "backends/null/checker/race_order.h"
#include "backends/null/checker/race_probe.h"
#include "backends/null/checker/race_shadow.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {
namespace {

// For one lane, besides the clocks that it joins.
constexpr uint64_t kStepsOfAFlagAccess = 4;

// Numbers workgroups as they start, so that keys are dense whatever the grid.
class StartOrder {
 public:
  // Gives the key of its first invocation.
  ClockKey Add(uint64_t workgroup) {
    if (runs_.empty() || runs_.back().WorkgroupAt(started_) != workgroup) {
      runs_.push_back({started_, workgroup});
    }
    return started_++ << kLocalBits;
  }

  Invocation InvocationOf(ClockKey key) const {
    const uint64_t place = key >> kLocalBits;
    const Run& run = *std::prev(std::ranges::upper_bound(runs_, place, {}, &Run::first_place));
    return {run.WorkgroupAt(place), static_cast<uint32_t>(key % kMostInvocations)};
  }

 private:
  // Consecutive workgroups that started one after another.
  struct Run {
    uint64_t WorkgroupAt(uint64_t place) const { return first_workgroup + (place - first_place); }

    uint64_t first_place = 0;
    uint64_t first_workgroup = 0;
  };

  uint64_t started_ = 0;
  std::vector<Run> runs_;
};

}  // namespace

class RaceDetector::Group {
 public:
  Group(Clocks& clocks, uint32_t invocations, Flags& in_buffers)
      : order(clocks, invocations), flags(clocks, order, in_buffers) {}

  uint64_t workgroup = 0;
  GroupOrder order;
  GroupFlags flags;
  RaceShadow memory;  // What earlier workgroups left in it is older than this one's start.
};

class RaceDetector::State {
 public:
  uint32_t invocations = 0;
  bool nested = true;  // Only whole barriers have given order so far.
  Clocks clocks;       // It outlives the members below.
  StartOrder starts;
  RaceShadow buffers;
  Flags flags;
  std::vector<std::unique_ptr<Group>> groups;
  std::vector<Group*> idle;
  uint64_t flag_accesses = 0;
  uint64_t steps_taken = 0;
};

RaceDetector::RaceDetector(uint32_t workgroup_invocations) : state_(std::make_unique<State>()) {
  if (workgroup_invocations > kMostInvocations) {
    throw std::length_error("the checker takes workgroups of at most 1024 invocations");
  }
  state_->invocations = workgroup_invocations;
}

RaceDetector::~RaceDetector() = default;

RaceDetector::Group& RaceDetector::Start(uint64_t workgroup) {
  State& state = *state_;
  if (state.idle.empty()) {
    state.groups.push_back(std::make_unique<Group>(state.clocks, state.invocations, state.flags));
    state.idle.reserve(state.groups.capacity());  // So End needs no memory.
    state.idle.push_back(state.groups.back().get());
  }
  Group& group = *state.idle.back();
  state.idle.pop_back();
  group.workgroup = workgroup;
  group.order.Start(state.starts.Add(workgroup));
  group.flags.Clear();
  return group;
}

void RaceDetector::End(Group& group) { state_->idle.push_back(&group); }

void RaceDetector::Access(Group& group, const Accesses& accesses,
                          absl::FunctionRef<void(const Race&)> report) {
  State& state = *state_;
  const auto describe = [&](const Clash& clash) {
    const Invocation later = {group.workgroup, accesses.subgroup * kLanes + clash.lane};
    report({.space = accesses.space,
            .position = clash.position,
            .later = {accesses.site, later, accesses.action},
            .earlier = {clash.stamp.site, state.starts.InvocationOf(clash.invocation),
                        clash.stamp.action}});
  };
  Probe probe(accesses, group.order, group.flags,
              accesses.space == Space::kBuffer ? state.buffers : group.memory, state.nested,
              describe);
  const bool is_plain = accesses.scope == Scope::kNone && !accesses.is_volatile;
  if (is_plain || !group.flags.Matter(accesses.space, accesses.order)) {
    probe.Run(accesses.lanes, state.clocks.now());
    return;
  }

  // Each lane may acquire what the one before it released.
  FlagAccess access = {.space = accesses.space,
                       .action = accesses.action,
                       .scope = accesses.scope == Scope::kNone ? Scope::kDevice : accesses.scope,
                       .order = accesses.order,
                       .bytes = accesses.bytes,
                       .subgroup = accesses.subgroup};
  for (LaneMask rest = accesses.lanes; rest != 0; rest &= rest - 1) {
    ++state.flag_accesses;
    access.lane = std::countr_zero(rest);
    access.position = accesses.positions[access.lane];
    if (access.action != Action::kWrite) group.flags.Read(access);
    probe.Run(LaneMask{1} << access.lane, state.clocks.now());
    if (access.action != Action::kRead && group.flags.Write(access)) state.nested = false;
  }
}

void RaceDetector::Fence(Group& group, uint32_t subgroup, LaneMask lanes, Scope scope,
                         Order order) {
  group.order.Fence(subgroup, lanes, scope, order);
}

void RaceDetector::Arrive(Group& group, uint32_t barrier, uint32_t subgroup, LaneMask lanes) {
  group.order.Arrive(barrier, subgroup, lanes);
  state_->nested = false;
}

void RaceDetector::Barrier(Group& group, std::span<const LaneMask> arrived,
                           std::span<const LaneMask> released, uint32_t barrier) {
  if (group.order.Barrier(arrived, released, barrier)) {
    group.flags.Clear();
  } else {
    state_->nested = false;
  }
}

void RaceDetector::SubgroupBarrier(Group& group, uint32_t subgroup, LaneMask lanes) {
  if (!group.order.SubgroupBarrier(subgroup, lanes)) state_->nested = false;
}

void RaceDetector::Forget(uint64_t address, uint64_t bytes) {
  state_->buffers.Forget(address, bytes);
  ForgetFlags(state_->flags, address, bytes);
}

uint64_t RaceDetector::peak_bytes() const {
  // Shadows never shrink.
  uint64_t total = state_->buffers.bytes() + state_->clocks.peak_bytes() +
                   state_->flags.capacity() * sizeof(Flags::value_type);
  for (const std::unique_ptr<Group>& group : state_->groups) {
    total += sizeof(Group) + group->memory.bytes();
  }
  return total;
}

uint64_t RaceDetector::clock_merges() const { return state_->clocks.merges(); }

uint64_t RaceDetector::TakeSteps() {
  const uint64_t steps = state_->clocks.merges() + kStepsOfAFlagAccess * state_->flag_accesses;
  return steps - std::exchange(state_->steps_taken, steps);
}

}  // namespace davit::null::check
