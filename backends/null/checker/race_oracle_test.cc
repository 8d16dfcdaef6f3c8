// Compares the detector, on random programs, with an oracle that keeps every access and gives each
// invocation the whole set of those that it follows.

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "backends/null/checker/races.h"
#include "backends/null/checker/terms.h"
#include "gtest/gtest.h"

namespace davit::null::check {
namespace {

constexpr uint32_t kOracleGroups = 3;
constexpr uint32_t kOracleLocals = kLanes + 3;
constexpr size_t kMostEvents = 256;
constexpr std::array kWideningScopes = {Scope::kSubgroup, Scope::kWorkgroup, Scope::kDevice};

// Invocations are numbered across workgroups.
using Team = std::vector<uint32_t>;

// Names the subgroup, the workgroup or the device that holds an invocation.
std::pair<Scope, uint32_t> InstanceOf(Scope scope, uint32_t who) {
  const uint32_t group = who / kOracleLocals;
  if (scope == Scope::kSubgroup) return {scope, 2 * group + who % kOracleLocals / kLanes};
  return {scope, scope == Scope::kWorkgroup ? group : 0};
}

struct Event {
  uint32_t who = 0;
  uint64_t position = 0;  // Each workgroup's memory has its own range.
  Accesses how;

  Scope scope() const { return how.is_volatile ? Scope::kDevice : how.scope; }
};

class Oracle {
 public:
  struct Verdict {
    std::vector<Event> rivals;  // A report must name one of these.
    bool must_report = false;
  };

  Verdict Access(const Event& event) {
    if (event.scope() != Scope::kNone && event.how.action != Action::kWrite) ReadFlag(event);
    Events& known = minds_[event.who].known;
    Verdict verdict;
    for (size_t i = 0; i < events_.size(); ++i) {
      if (known[i] || !Conflict(events_[i], event)) continue;
      verdict.rivals.push_back(events_[i]);
      if (event.scope() != Scope::kNone || !known[kMostEvents + i]) verdict.must_report = true;
    }
    known.set(events_.size());
    if (event.scope() != Scope::kNone && event.how.action != Action::kRead) WriteFlag(event);
    events_.push_back(event);
    return verdict;
  }

  void Fence(uint32_t who, Scope scope, Order order) {
    Mind& mind = minds_[who];
    for (size_t i = 0; i < 3 && kWideningScopes[i] <= scope && order != Order::kRelease; ++i) {
      mind.known |= mind.awaited[i];
    }
    for (size_t i = 0; i < 3 && kWideningScopes[i] <= scope && order != Order::kAcquire; ++i) {
      mind.fenced[i] = mind.known;
      mind.has_fenced[i] = true;
    }
  }

  void Arrive(const Team& team, uint32_t barrier) {
    for (const uint32_t who : team) arrivals_[barrier].Add(minds_[who]);
  }

  void Meet(const Team& team, uint32_t barrier) {
    Arrive(team, barrier);
    for (const uint32_t who : team) {
      minds_[who] = arrivals_[barrier];
      if (team.size() == kOracleLocals) minds_[who].has_fenced &= 0b100;
    }
    arrivals_.erase(barrier);
  }

  size_t size() const { return events_.size(); }

 private:
  // The upper half marks atomic writes that were only seen, which may excuse a plain access.
  using Events = std::bitset<2 * kMostEvents>;

  struct Mind {
    void Add(const Mind& other) {
      known |= other.known;
      has_fenced |= other.has_fenced;
      for (size_t i = 0; i < 3; ++i) {
        fenced[i] |= other.fenced[i];
        awaited[i] |= other.awaited[i];
      }
    }

    Events known;
    std::bitset<3> has_fenced;
    std::array<Events, 3> fenced;  // By scope.
    std::array<Events, 3> awaited;
  };

  struct Word {
    std::map<std::pair<Scope, uint32_t>, Events> released;
    Events writes;
    uint32_t releaser = ~0U;
  };

  static bool Conflict(const Event& a, const Event& b) {
    if (a.position + a.how.bytes <= b.position || b.position + b.how.bytes <= a.position) {
      return false;
    }
    if (a.how.action == Action::kRead && b.how.action == Action::kRead) return false;
    const auto share = [&](Scope scope) {
      return scope != Scope::kNone && InstanceOf(scope, a.who) == InstanceOf(scope, b.who);
    };
    if (a.how.is_volatile && b.how.is_volatile && a.how.space == Space::kWorkgroup) {
      return share(Scope::kSubgroup);
    }
    return !share(a.scope()) || !share(b.scope());
  }

  static bool Reaches(const Event& event, Scope scope) {
    return scope <= event.scope() && (event.how.space == Space::kBuffer || scope < Scope::kDevice);
  }

  void ReadFlag(const Event& event) {
    Mind& mind = minds_[event.who];
    Word& word = words_[event.position];
    const bool acquires =
        event.how.order == Order::kAcquire || event.how.order == Order::kAcquireRelease;
    for (size_t i = 0; i < 3 && Reaches(event, kWideningScopes[i]); ++i) {
      (acquires ? mind.known : mind.awaited[i]) |=
          word.released[InstanceOf(kWideningScopes[i], event.who)];
    }
    if (any_release_) mind.known |= word.writes;
  }

  void WriteFlag(const Event& event) {
    const Mind& mind = minds_[event.who];
    Word& word = words_[event.position];
    word.writes.set(kMostEvents + events_.size());
    if (event.how.action == Action::kWrite && word.releaser != event.who) word.released.clear();
    const bool releases = event.how.order >= Order::kRelease;
    for (size_t i = 0; i < 3 && Reaches(event, kWideningScopes[i]); ++i) {
      if (!releases && !mind.has_fenced[i]) continue;
      word.released[InstanceOf(kWideningScopes[i], event.who)] |=
          releases ? mind.known : mind.fenced[i];
      word.releaser = event.who;
      any_release_ = true;
    }
  }

  std::vector<Event> events_;
  std::vector<Mind> minds_ = std::vector<Mind>(size_t{kOracleGroups} * kOracleLocals);
  std::map<uint32_t, Mind> arrivals_;
  std::map<uint64_t, Word> words_;
  bool any_release_ = false;
};

struct Dialect {
  bool nested = false;  // Only whole barriers give order.
  bool exact = false;   // Every access that races must be reported.
  // By workgroup and subgroup, the lanes that access memory.
  std::array<std::array<LaneMask, 2>, kOracleGroups> actors = {};
};

class RandomProgram {
 public:
  RandomProgram(const Dialect& dialect, uint32_t seed) : dialect_(dialect), random_(seed) {
    for (uint32_t group = 0; group < kOracleGroups; ++group) {
      groups_[group] = &detector_.Start(group);
    }
    // A partial barrier that orders nothing, so that the detector keeps its most witnesses.
    if (!dialect.nested) detector_.SubgroupBarrier(*groups_[0], 0, 1);
  }

  void Run() {
    while (oracle_.size() + kLanes < kMostEvents && steps_ < 100) {
      ++steps_;
      if (Below(4) == 0) group_ = Below(kOracleGroups);
      subgroup_ = Below(2);
      const uint32_t choice = Below(dialect_.nested ? 10 : 16);
      if (choice < 7) {
        Access(/*atomic=*/choice >= 5);
      } else if (choice < 10) {
        WholeBarrier(/*of_subgroup=*/choice > 7);
      } else if (choice < 12) {
        Access(/*atomic=*/true);
      } else if (choice < 14) {
        Fence();
      } else {
        PartialBarrier();
      }
    }
  }

  int racing = 0;
  int clean = 0;

 private:
  static constexpr std::array<LaneMask, 2> kEveryone = {~0U, 0b111};
  static constexpr uint32_t kOwnBarrier = 100;

  uint32_t Below(uint32_t limit) { return random_() % limit; }
  Scope AnyScope() { return Below(2) == 0 ? Scope::kDevice : kWideningScopes[Below(3)]; }
  LaneMask SomeActors(uint32_t subgroup) { return dialect_.actors[group_][subgroup] & random_(); }
  Team TeamOf(uint32_t subgroup, LaneMask lanes, Team team = {}) const {
    for (; lanes != 0; lanes &= lanes - 1) {
      team.push_back(group_ * kOracleLocals + subgroup * kLanes + std::countr_zero(lanes));
    }
    return team;
  }

  void Access(bool atomic) {
    PerLane<uint64_t> positions = {};
    Accesses how = {.site = steps_,
                    .space = Below(3) == 0 ? Space::kWorkgroup : Space::kBuffer,
                    .action = static_cast<Action>(atomic ? Below(3) : Below(4) / 3),
                    .bytes = atomic ? 4 : 1U << Below(4),
                    .subgroup = subgroup_,
                    .lanes = SomeActors(subgroup_),
                    .positions = positions.data()};
    if (atomic && !dialect_.nested && how.action != Action::kAtomic && Below(3) == 0) {
      how.is_volatile = true;
    } else if (atomic) {
      how.scope = AnyScope();
      if (!dialect_.nested) how.order = static_cast<Order>(Below(4));
    }
    // They lie around the end of a page.
    for (uint64_t& position : positions) position = atomic ? 1012 + 4 * Below(2) : 1012 + Below(24);
    std::vector<Race> races;
    detector_.Access(*groups_[group_], how, [&](const Race& race) { races.push_back(race); });
    for (const uint32_t who : TeamOf(subgroup_, how.lanes)) {
      const uint64_t base = how.space == Space::kWorkgroup ? (group_ + 1) * uint64_t{4096} : 0;
      const uint32_t local = who % kOracleLocals;
      Judge(oracle_.Access({who, base + positions[local % kLanes], how}), local, races);
    }
  }

  void Judge(const Oracle::Verdict& verdict, uint32_t local, const std::vector<Race>& races) {
    bool reported = false;
    for (const Race& race : races) {
      if (race.later.invocation.local != local) continue;
      reported = true;
      const Invocation earlier = race.earlier.invocation;
      const auto is_named = [&](const Event& rival) {
        return rival.how.site == race.earlier.site && rival.how.action == race.earlier.action &&
               rival.who == earlier.workgroup * kOracleLocals + earlier.local &&
               race.position - rival.position % 4096 < rival.how.bytes;
      };
      EXPECT_TRUE(std::ranges::any_of(verdict.rivals, is_named)) << "false alarm at " << steps_;
    }
    EXPECT_FALSE(dialect_.exact && verdict.must_report && !reported) << "missed at " << steps_;
    ++(reported ? racing : clean);
  }

  void WholeBarrier(bool of_subgroup) {
    if (of_subgroup) {
      detector_.SubgroupBarrier(*groups_[group_], subgroup_, kEveryone[subgroup_]);
      oracle_.Meet(TeamOf(subgroup_, kEveryone[subgroup_]), kOwnBarrier);
    } else {
      detector_.Barrier(*groups_[group_], kEveryone, kEveryone);
      oracle_.Meet(TeamOf(1, kEveryone[1], TeamOf(0, kEveryone[0])), kOwnBarrier);
    }
  }

  void PartialBarrier() {
    const std::array<LaneMask, 2> lanes = {SomeActors(0), SomeActors(1)};
    const Team team = TeamOf(subgroup_, lanes[subgroup_]);
    if (const uint32_t choice = Below(3); choice == 0) {
      detector_.SubgroupBarrier(*groups_[group_], subgroup_, lanes[subgroup_]);
      oracle_.Meet(team, kOwnBarrier);
    } else if (choice == 1) {
      detector_.Arrive(*groups_[group_], 1, subgroup_, lanes[subgroup_]);
      oracle_.Arrive(team, group_);
    } else {
      detector_.Barrier(*groups_[group_], lanes, lanes, 1);
      oracle_.Meet(TeamOf(1, lanes[1], TeamOf(0, lanes[0])), group_);
    }
  }

  void Fence() {
    const LaneMask lanes = SomeActors(subgroup_);
    const Scope scope = AnyScope();
    const auto order = static_cast<Order>(1 + Below(3));
    detector_.Fence(*groups_[group_], subgroup_, lanes, scope, order);
    for (const uint32_t who : TeamOf(subgroup_, lanes)) oracle_.Fence(who, scope, order);
  }

  const Dialect dialect_;
  std::mt19937 random_;
  RaceDetector detector_{kOracleLocals};
  std::array<RaceDetector::Group*, kOracleGroups> groups_ = {};
  Oracle oracle_;
  uint32_t steps_ = 0;
  uint32_t group_ = 0;
  uint32_t subgroup_ = 0;
};

// --gtest_repeat with --gtest_shuffle tries other seeds.
void CompareWithOracle(const Dialect& dialect) {
  constexpr uint32_t kPrograms = 100;
  const uint32_t first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * kPrograms : 0;
  int racing = 0;
  int clean = 0;
  for (uint32_t seed = first; seed < first + kPrograms && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram program(dialect, seed);
    program.Run();
    racing += program.racing;
    clean += program.clean;
  }
  EXPECT_GT(racing, clean / 10);
  EXPECT_GT(clean, racing / 10);
}

TEST(RaceOracle, WholeBarriersLeaveNoRaceUnseen) {
  CompareWithOracle(
      {.nested = true, .exact = true, .actors = {{{0xf1, 0b111}, {0b111, 0b11}, {1, 1}}}});
}

TEST(RaceOracle, AnyOrderAmongEightInvocationsLeavesNoRaceUnseen) {
  CompareWithOracle({.exact = true, .actors = {{{0x80000003, 1}, {0b11, 0b10}, {1, 0}}}});
}

TEST(RaceOracle, AnyOrderAmongManyGivesNoFalseAlarm) {
  CompareWithOracle({.actors = {{{0xc00000ff, 0b111}, {0x3f, 0b111}, {0xf, 1}}}});
}

}  // namespace
}  // namespace davit::null::check
