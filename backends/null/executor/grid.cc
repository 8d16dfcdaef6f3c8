#include "backends/null/executor/grid.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "backends/null/executor/allocation.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/executor/memory_map.h"
#include "backends/null/executor/observer.h"
#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "base/float_environment.h"
#include "base/thread_pool.h"

namespace davit::null {
namespace {

// In the units of Assembly::cost, which take a few nanoseconds each: the work that pays for waking
// a thread, and the work that a thread claims at once.
constexpr uint64_t kCostPerThread = 16'384;
constexpr uint64_t kCostPerClaim = 8'192;
// Fewer threads run a kernel whose private arrays would take more than this in all.
constexpr uint64_t kScratchBudget = uint64_t{2} << 30;

// The parts of one thread's memory, as offsets. The registers come first.
struct ScratchLayout {
  ScratchLayout(const Code& code, const Launch& launch)
      : local_bytes(code.memory.LocalBytes(launch.dynamic_shared_bytes)),
        places(After(0, code.assembly.register_bytes)),
        facts(After(places, code.memory.place_count() * sizeof(Place))),
        parameters(
            After(facts, (kObjectSizeFacts + code.memory.object_count()) * sizeof(uint64_t))),
        local(After(parameters, launch.parameters.size())),
        size(After(local, SaturatingAdd(local_bytes, kLocalSlackBytes))) {}

  static uint64_t After(uint64_t start, uint64_t bytes) {
    return RoundUp(SaturatingAdd(start, bytes), Allocation::kAlignment);
  }

  uint64_t local_bytes;
  uint64_t places;
  uint64_t facts;
  uint64_t parameters;
  uint64_t local;
  uint64_t size;
};

class GridRun {
 public:
  GridRun(const Code& code, const Launch& launch, uint32_t available_threads)
      : code_(code),
        launch_(launch),
        layout_(code, launch),
        reach_(launch.addresses, code.address_sites),
        grid_{DivideRoundingUp(launch.grid[0], code.batch[0]),
              DivideRoundingUp(launch.grid[1], code.batch[1]),
              DivideRoundingUp(launch.grid[2], code.batch[2])},
        // A count that saturates is one that no machine lives to reach.
        groups_(SaturatingMultiply(grid_[0] * grid_[1], grid_[2])) {
    const uint64_t cost = code.assembly.cost + layout_.local_bytes / 256 + 1;
    threads_ = std::max<uint64_t>(
        1, std::min({uint64_t{available_threads}, groups_, kScratchBudget / layout_.size,
                     SaturatingMultiply(groups_, cost) / kCostPerThread}));
    claim_ = std::max<uint64_t>(1, std::min(kCostPerClaim / cost, groups_ / (4 * threads_)));
  }

  uint32_t helpers() const { return static_cast<uint32_t>(threads_ - 1); }
  absl::Status status() const { return reach_.failed() ? reach_.status() : absl::OkStatus(); }
  uint64_t scratch_bytes() const { return layout_.size; }

  // Runs workgroups until none is left to claim.
  void Work(std::byte* scratch) {
    const DefaultFloatEnvironment environment;
    auto* facts = reinterpret_cast<uint64_t*>(scratch + layout_.facts);
    Workgroup workgroup = Prepare(scratch, facts, workers_.fetch_add(1, std::memory_order_relaxed));
    const Masks all = workgroup.active;
    const Step* start = code_.assembly.steps.data();
    const Step* const body = start + code_.assembly.body;
    for (;;) {
      const uint64_t first = next_.fetch_add(claim_, std::memory_order_relaxed);
      if (first >= groups_ || reach_.failed()) return;
      uint64_t* id = facts + kGroupIdFacts;
      Locate(first, id);
      for (uint64_t left = std::min(claim_, groups_ - first); left != 0; --left) {
        workgroup.active = all;
        if (layout_.local_bytes != 0) std::memset(scratch + layout_.local, 0, layout_.local_bytes);
        const Step* step = std::exchange(start, body);
        while (step != nullptr) step = step->run(step, workgroup);
        Advance(id);
      }
    }
  }

  // A workgroup that has started, and is set aside between its turns.
  struct Resident {
    Workgroup workgroup;
    const Step* next = nullptr;
  };

  uint64_t groups() const { return groups_; }

  // Has a resident start anew, as another workgroup.
  void Readmit(Resident& resident, const Masks& all, uint64_t group) const {
    std::byte* scratch = resident.workgroup.registers;
    Locate(group, reinterpret_cast<uint64_t*>(scratch + layout_.facts) + kGroupIdFacts);
    std::memset(scratch + layout_.local, 0, layout_.local_bytes);
    resident.workgroup.active = all;
    resident.next = &code_.assembly.steps[code_.assembly.body];
  }

  // `scratch` is zeros, and this workgroup's alone.
  Resident Admit(uint64_t group, std::byte* scratch) const {
    auto* facts = reinterpret_cast<uint64_t*>(scratch + layout_.facts);
    Locate(group, facts + kGroupIdFacts);
    return {.workgroup = Prepare(scratch, facts, group), .next = code_.assembly.steps.data()};
  }

 private:
  Workgroup Prepare(std::byte* scratch, uint64_t* facts, uint64_t worker) const {
    auto* places = reinterpret_cast<Place*>(scratch + layout_.places);
    const std::span parameters(scratch + layout_.parameters, launch_.parameters.size());
    std::copy(code_.assembly.constants.begin(), code_.assembly.constants.end(), scratch);
    std::copy(launch_.parameters.begin(), launch_.parameters.end(), parameters.begin());
    std::copy(launch_.grid.begin(), launch_.grid.end(), facts + kGroupCountFacts);
    facts[kUnitIdFact] = worker % launch_.units;
    facts[kUnitCountFact] = launch_.units;
    code_.memory.Bind({.buffers = launch_.buffers,
                       .parameters = parameters,
                       .dynamic_shared_bytes = launch_.dynamic_shared_bytes,
                       .local = scratch + layout_.local},
                      places, facts + kObjectSizeFacts);
    Workgroup workgroup = {.registers = scratch,
                           .links = code_.assembly.links.data(),
                           .places = places,
                           .case_tables = code_.case_tables.data(),
                           .messages = code_.messages.data(),
                           .facts = facts,
                           .reach = &reach_};
    for (uint32_t lane = 0; lane < code_.lanes; lane += kSubgroupSize) {
      const uint32_t missing = kSubgroupSize - std::min(kSubgroupSize, code_.lanes - lane);
      workgroup.active[workgroup.subgroups++] = kAllLanes >> missing;
    }
    return workgroup;
  }

  void Locate(uint64_t group, uint64_t* id) const {
    const uint64_t row = group / grid_[0];
    id[0] = group % grid_[0];
    id[1] = row % grid_[1];
    id[2] = row / grid_[1];
  }

  void Advance(uint64_t* id) const {
    for (size_t axis = 0; axis < 3 && ++id[axis] == grid_[axis]; ++axis) id[axis] = 0;
  }

  const Code& code_;
  const Launch& launch_;
  const ScratchLayout layout_;
  mutable Reach reach_;
  const std::array<uint64_t, 3> grid_;  // Of batches, which are its workgroups.
  const uint64_t groups_;
  uint64_t threads_ = 1;
  uint64_t claim_ = 1;
  alignas(Allocation::kAlignment) std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> workers_ = 0;
};

absl::Status NoScratchError(uint64_t bytes, const char* whose) {
  return absl::ResourceExhaustedError(absl::StrCat("no memory for the ", bytes, " bytes that ",
                                                   whose,
                                                   "; use smaller workgroups or private arrays"));
}

// Gives each unfinished workgroup a turn, and drops those that end.
void RunOneTurnEach(std::vector<GridRun::Resident*>& residents, Helpers helpers, uint32_t wanted) {
  // Short, because a turn that is spent waiting for another workgroup is wasted.
  constexpr uint32_t kStepsInTurn = 128;
  constexpr size_t kResidentsPerThread = 64;
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    const DefaultFloatEnvironment environment;
    for (size_t index = next++; index < residents.size(); index = next++) {
      auto& [workgroup, step] = *residents[index];
      for (uint32_t left = kStepsInTurn; left != 0 && step != nullptr; --left) {
        step = step->run(step, workgroup);
      }
    }
  };
  const auto paid_for = static_cast<uint32_t>(residents.size() / kResidentsPerThread);
  helpers.pool.Share(std::min(wanted, paid_for), work, work, helpers.priority);
  std::erase_if(residents, [](const GridRun::Resident* each) { return each->next == nullptr; });
}

absl::Status RunCooperatively(const GridRun& run, Helpers helpers) {
  const uint64_t bytes = SaturatingMultiply(run.groups(), run.scratch_bytes());
  const std::optional<Allocation> scratch = Allocation::Create(bytes);
  if (!scratch) return NoScratchError(bytes, "the workgroups of a cooperative launch need");
  std::vector<GridRun::Resident> all(run.groups());
  std::vector<GridRun::Resident*> unfinished(run.groups());
  for (uint64_t group = 0; group < run.groups(); ++group) {
    all[group] = run.Admit(group, &scratch->bytes()[group * run.scratch_bytes()]);
    unfinished[group] = &all[group];
  }
  while (!unfinished.empty()) RunOneTurnEach(unfinished, helpers, run.helpers());
  return run.status();
}

// Runs a workgroup until its observer ends the turn, or to its own end.
Observer::Verdict RunWatchedTurn(GridRun::Resident& resident, Watch& watch) {
  resident.workgroup.watch = &watch;
  watch.verdict = Observer::Verdict::kGoOn;
  const Step* step = resident.next;
  while (step != nullptr) step = step->run(step, resident.workgroup);
  resident.next = watch.next;
  if (watch.verdict == Observer::Verdict::kGoOn) watch.observer.reset();
  return watch.verdict;
}

}  // namespace

absl::Status RunObserved(const Code& code, const Launch& launch,
                         absl::FunctionRef<std::unique_ptr<Observer>(uint64_t)> start) {
  const DefaultFloatEnvironment environment;
  const GridRun run(code, launch, /*available_threads=*/1);
  if (run.groups() == 0) return absl::OkStatus();
  const uint64_t seats = launch.cooperative ? run.groups() : 1;
  const uint64_t bytes = SaturatingMultiply(seats, run.scratch_bytes());
  const std::optional<Allocation> scratch = Allocation::Create(bytes);
  if (!scratch) return NoScratchError(bytes, "the workgroups under way need");
  std::vector<GridRun::Resident> residents(seats);
  std::vector<Watch> watches(seats);
  for (uint64_t seat = 0; seat < seats; ++seat) {
    residents[seat] = run.Admit(seat, &scratch->bytes()[seat * run.scratch_bytes()]);
  }
  const Masks all = residents[0].workgroup.active;
  uint64_t started = 0;
  for (uint64_t ended = 0, seat = 0; ended < run.groups(); seat = (seat + 1) % seats) {
    Watch& watch = watches[seat];
    if (watch.observer == nullptr) {
      if (started == run.groups()) continue;
      if (started >= seats) run.Readmit(residents[seat], all, started);
      watch.observer = start(started++);
    }
    const Observer::Verdict verdict = RunWatchedTurn(residents[seat], watch);
    if (verdict == Observer::Verdict::kStop || !run.status().ok()) break;
    if (verdict == Observer::Verdict::kGoOn) ++ended;
  }
  return run.status();
}

absl::Status RunGrid(const Code& code, const Launch& launch, Helpers helpers) {
  GridRun run(code, launch, helpers.pool.threads());
  if (launch.cooperative) return RunCooperatively(run, helpers);
  const auto allocate = [&] { return Allocation::CreateUncleared(run.scratch_bytes()); };
  const std::optional<Allocation> scratch = allocate();
  if (!scratch) return NoScratchError(run.scratch_bytes(), "one workgroup needs");
  helpers.pool.Share(
      run.helpers(), [&] { run.Work(scratch->bytes().data()); },
      [&] {
        if (const auto own = allocate()) run.Work(own->bytes().data());
      },
      helpers.priority);
  return run.status();
}

}  // namespace davit::null
