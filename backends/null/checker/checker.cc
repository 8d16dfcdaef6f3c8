#include "backends/null/checker/checker.h"

#include <algorithm>
#include <list>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/null/checker/lanes.h"
#include "backends/null/checker/ledger.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/values.h"
#include "backends/null/checker/wording.h"
#include "backends/null/checker/written.h"

namespace davit::null::check {

class Checker::Group {
 public:
  Ledger::Witness At(SiteId site, uint32_t local) const { return {site, {workgroup, local}}; }

  uint64_t workgroup = 0;
  RaceDetector::Group* races = nullptr;
  ValueTracker::Group values;
};

class Checker::State {
 public:
  State(Session& owner, const LaunchFacts& launch, const Namer& names)
      : session(owner), namer(names), ledger(owner, launch, names) {
    const auto& [x, y, z] = launch.workgroup_size;
    if (owner.options().reports(Kind::kRace)) races.emplace(x * y * z);
    if (owner.options().reports(Kind::kUninitialized)) values.emplace();
  }

  void Report(const Race& race) {
    ledger.Add(Kind::kRace, {race.later.site, race.later.invocation},
               {race.earlier.site, race.earlier.invocation}, [&] {
                 return DescribeRace(race,
                                     namer.ElementAt(race.later.site, race.space, race.position));
               });
  }

  void LookForRaces(const Group& group, const Accesses& accesses) {
    if (races && (accesses.space == Space::kBuffer || accesses.space == Space::kWorkgroup)) {
      races->Access(*group.races, accesses, [this](const Race& race) { Report(race); });
    }
  }

  void ReportAlone(Kind kind, const Ledger::Witness& witness,
                   absl::FunctionRef<Finding()> describe) {
    ledger.Add(kind, witness, witness, describe);
  }

  Session& session;
  const Namer& namer;
  Ledger ledger;
  // Each is absent if its kind is ignored.
  std::optional<RaceDetector> races;
  std::optional<ValueTracker> values;
  std::list<Group> groups;
  std::vector<Group*> idle;
  uint64_t steps = 0;  // Since a workgroup last ended.
};

Checker::Checker(Session& session, const LaunchFacts& launch, const Namer& namer)
    : state_(std::make_unique<State>(session, launch, namer)) {}

Checker::~Checker() = default;

Checker::Group& Checker::Start(uint64_t workgroup) {
  if (state_->idle.empty()) state_->idle.push_back(&state_->groups.emplace_back());
  Group& group = *state_->idle.back();
  state_->idle.pop_back();
  group.workgroup = workgroup;
  if (state_->races) group.races = &state_->races->Start(workgroup);
  return group;
}

void Checker::End(Group& group) {
  if (state_->races) {
    state_->races->End(*group.races);
    state_->races->TakeSteps();
  }
  if (state_->values)
    state_->values->End(group.values, state_->groups.size() - state_->idle.size());
  state_->idle.push_back(&group);
  state_->steps = 0;
}

LaneMask Checker::Read(Group& group, const Accesses& accesses, Origin* origins) {
  state_->LookForRaces(group, accesses);
  return state_->values ? state_->values->Read(group.values, accesses, origins) : 0;
}

void Checker::Write(Group& group, const Accesses& accesses, const Origin* origins) {
  state_->LookForRaces(group, accesses);
  if (!state_->values) return;
  state_->values->Write(group.values, accesses);
  if (origins == nullptr) return;
  for (LaneMask lanes = accesses.lanes; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = FirstLane(lanes);
    if (origins[lane] == kDefined) continue;
    if (accesses.space == Space::kBuffer) {
      UsesUninitialized(group, accesses.site, accesses.subgroup * kLanes + lane, origins[lane],
                        Use::kStored);
    } else {
      ValueTracker::Store(group.values, accesses, lane, origins[lane]);
    }
  }
}

LaneMask Checker::Update(Group& group, const Accesses& accesses, bool exchanges, Origin* origins) {
  state_->LookForRaces(group, accesses);
  if (!state_->values) return 0;
  ValueTracker& values = *state_->values;
  LaneMask undefined = 0;
  // One at a time, since a lane finds defined what an earlier one has updated.
  Accesses one = accesses;
  for (LaneMask lanes = values.Undefined(group.values, accesses); lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = FirstLane(lanes);
    one.lanes = 1U << lane;
    PerLane<Origin> found;
    if (values.Read(group.values, one, found.data()) == 0) continue;
    values.Write(group.values, one);
    if (exchanges) {
      origins[lane] = found[lane];
      undefined |= one.lanes;
    } else {
      UsesUninitialized(group, accesses.site, accesses.subgroup * kLanes + lane, found[lane],
                        Use::kAtomic);
    }
  }
  return undefined;
}

LaneMask Checker::UpdateBits(Group& group, const Accesses& accesses, std::byte settling,
                             Origin* origins) {
  state_->LookForRaces(group, accesses);
  if (!state_->values) return 0;
  ValueTracker& values = *state_->values;
  LaneMask undefined = 0;
  for (LaneMask lanes = values.Undefined(group.values, accesses); lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = FirstLane(lanes);
    PerLane<uint64_t> positions;
    PerLane<Origin> found;
    Accesses one = accesses;
    one.lanes = 1U << lane;
    one.bytes = 1;
    one.positions = positions.data();
    Origin used = kDefined;
    Origin returned = kDefined;
    for (uint32_t byte = 0; byte < accesses.bytes; ++byte) {
      positions[lane] = accesses.positions[lane] + byte;
      if (values.Read(group.values, one, found.data()) == 0) continue;
      returned = found[lane];
      const std::byte operand = accesses.values[lane][byte];
      if (operand == ~settling) continue;
      values.Write(group.values, one);
      if (operand != settling) used = found[lane];
    }
    UsesUninitialized(group, accesses.site, accesses.subgroup * kLanes + lane, used, Use::kAtomic);
    if (used != kDefined || returned == kDefined) continue;
    origins[lane] = returned;
    undefined |= one.lanes;
  }
  return undefined;
}

void Checker::ForgetPrivate(Group& group, uint32_t local, uint64_t offset, uint64_t bytes) {
  if (state_->values) ValueTracker::ForgetPrivate(group.values, local, offset, bytes);
}

void Checker::CopyPrivate(Group& group, uint32_t local, uint64_t from, uint64_t to,
                          uint64_t bytes) {
  if (state_->values) ValueTracker::CopyPrivate(group.values, local, from, to, bytes);
}

void Checker::ForgetBuffer(uint64_t address, uint64_t bytes) {
  if (state_->races) state_->races->Forget(address, bytes);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (state_->values) NoteUnwritten({reinterpret_cast<const std::byte*>(address), bytes});
}

void Checker::Fence(Group& group, uint32_t subgroup, LaneMask lanes, Scope scope, Order order) {
  if (state_->races) state_->races->Fence(*group.races, subgroup, lanes, scope, order);
}

void Checker::Barrier(Group& group, std::span<const LaneMask> arrived,
                      std::span<const LaneMask> released, uint32_t barrier) {
  if (state_->races) state_->races->Barrier(*group.races, arrived, released, barrier);
}

void Checker::Arrive(Group& group, uint32_t barrier, uint32_t subgroup, LaneMask lanes) {
  if (state_->races) state_->races->Arrive(*group.races, barrier, subgroup, lanes);
}

void Checker::SubgroupBarrier(Group& group, uint32_t subgroup, LaneMask lanes) {
  if (state_->races) state_->races->SubgroupBarrier(*group.races, subgroup, lanes);
}

void Checker::NoteGuess(SiteId site) { state_->ledger.NoteGuess(site); }

bool Checker::Spend(uint64_t steps) {
  const Options& options = state_->session.options();
  // Order through flags can cost a thousand times the instructions that give it.
  state_->steps += steps + (state_->races ? state_->races->TakeSteps() : 0);
  return state_->steps <= options.step_budget || !options.reports(Kind::kStepBudget);
}

uint64_t Checker::StepsLeft() const {
  const Options& options = state_->session.options();
  if (!options.reports(Kind::kStepBudget)) return UINT64_MAX;
  return options.step_budget - std::min<uint64_t>(state_->steps, options.step_budget);
}

void Checker::OutOfBounds(Group& group, SiteId site, uint32_t local, Action action,
                          const Element& element) {
  state_->ReportAlone(Kind::kOutOfBounds, group.At(site, local),
                      [&] { return DescribeOutOfBounds(action, element); });
}

void Checker::Report(Group& /*group*/, const Race& race) { state_->Report(race); }

void Checker::UsesUninitialized(Group& group, SiteId site, uint32_t local, Origin origin, Use use) {
  if (origin == kDefined || !state_->values) return;
  const UninitializedRead& read = group.values.origins[origin];
  state_->ledger.Add(
      Kind::kUninitialized, group.At(read.site, read.local), group.At(site, local), [&] {
        if (read.is_ungiven) return DescribeUngiven(use);
        const Element element =
            read.is_register
                ? Element{.space = Space::kPrivate, .variable = state_->values->NameOf(read)}
                : state_->namer.ElementAt(read.site, read.space, read.position);
        return DescribeUninitialized(element, use);
      });
}

Origin Checker::UnwrittenValue(Group& group, SiteId site, uint32_t local, absl::string_view name) {
  return state_->values ? state_->values->ReadRegister(group.values, site, local, name) : kDefined;
}

Origin Checker::UnwrittenElement(Group& group, SiteId site, uint32_t local, uint64_t position) {
  if (!state_->values) return kDefined;
  return state_->values->NewOrigin(group.values,
                                   {.position = position, .site = site, .local = local});
}

Origin Checker::UngivenValue(Group& group, SiteId site, uint32_t local) {
  if (!state_->values) return kDefined;
  return state_->values->NewOrigin(group.values,
                                   {.site = site, .local = local, .is_ungiven = true});
}

SiteId Checker::SiteOf(const Group& group, Origin origin) {
  return group.values.origins[origin].site;
}

void Checker::DivergentBarrier(Group& group, SiteId site, uint32_t local, uint32_t absent,
                               std::optional<SiteId> elsewhere) {
  state_->ledger.Add(Kind::kDivergentBarrier, group.At(site, local),
                     group.At(elsewhere.value_or(site), absent),
                     [&] { return DescribeDivergentBarrier(elsewhere.has_value()); });
}

void Checker::OutsideMask(Group& group, SiteId site, uint32_t local, LaneMask mask) {
  state_->ReportAlone(Kind::kDivergentBarrier, group.At(site, local),
                      [&] { return DescribeOutsideMask(local % kLanes, mask); });
}

void Checker::UnmetMask(Group& group, SiteId site, uint32_t local, uint32_t absent,
                        SiteId elsewhere) {
  state_->ledger.Add(Kind::kDivergentBarrier, group.At(site, local), group.At(elsewhere, absent),
                     [&] { return DescribeUnmetMask(absent % kLanes); });
}

void Checker::DivisionByZero(Group& group, SiteId site, uint32_t local) {
  state_->ReportAlone(Kind::kDivisionByZero, group.At(site, local),
                      [] { return DescribeDivisionByZero(); });
}

void Checker::OutOfSteps(Group& group, SiteId site, uint32_t local, HeldBack held_back) {
  state_->ReportAlone(Kind::kStepBudget, group.At(site, local), [&] {
    return DescribeOutOfSteps(state_->session.options().step_budget, held_back);
  });
}

void Checker::Trap(Group& group, SiteId site, uint32_t local, absl::string_view what) {
  state_->ReportAlone(Kind::kTrap, group.At(site, local), [&] { return DescribeTrap(what); });
}

absl::Status Checker::Finish(uint64_t executor_bytes) && {
  state_->session.NoteLaunch(executor_bytes + (state_->races ? state_->races->peak_bytes() : 0) +
                             (state_->values ? state_->values->peak_bytes() : 0));
  return state_->ledger.Finish();
}

}  // namespace davit::null::check
