#include "backends/null/checker/wording.h"

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace davit::null::check {
namespace {

struct SpaceWords {
  const char* name;
  const char* place;
  const char* array;
  const char* first_write;  // How to initialise it.
};

const SpaceWords& WordsFor(Space space) {
  static constexpr std::array<SpaceWords, 4> kWords = {{
      {"buffer", "a buffer", "the buffer",
       "device memory starts uninitialised, so write or fill it before this launch reads it"},
      {"workgroup", "workgroup memory", "the workgroup array",
       "workgroup memory starts uninitialised, so write it and pass a barrier before reading it"},
      {"private", "private memory", "the private array",
       "give it a value on every path before it is read"},
      {"constant", "constant memory", "the constant array", "give it a value before it is read"},
  }};
  return kWords[static_cast<size_t>(space)];
}

struct ActionWords {
  const char* name;
  const char* access;
  const char* done;
};

const ActionWords& WordsFor(Action action) {
  static constexpr std::array<ActionWords, 3> kWords = {{
      {"read", "read of", "read"},
      {"write", "write to", "written"},
      {"atomic", "atomic on", "updated atomically"},
  }};
  return kWords[static_cast<size_t>(action)];
}

const char* DeedOf(Use use) {
  static constexpr std::array<const char*, 5> kDeeds = {"stored in a buffer by", "branched on by",
                                                        "used in an address by",
                                                        "used in an atomic by", "printed by"};
  return kDeeds[static_cast<size_t>(use)];
}

// "tile[3]", "total" or "element 3"; or empty.
std::string Spell(const Element& element) {
  if (!element.spelled.empty()) return element.spelled;
  if (!element.index) return element.variable;
  if (element.variable.empty()) return absl::StrCat("element ", *element.index);
  return absl::StrCat(element.variable, "[", *element.index, "]");
}

std::string SpellWithSpace(const Element& element) {
  const std::string name = Spell(element);
  return absl::StrCat(name, name.empty() ? "" : " in ", WordsFor(element.space).place);
}

OwnedFinding FactsOf(std::initializer_list<const char*> actions) {
  OwnedFinding facts = {.count = 1};
  for (const char* action : actions) facts.sites.push_back({.action = action});
  return facts;
}

OwnedFinding FactsOf(std::initializer_list<const char*> actions, const Element& element) {
  OwnedFinding facts = FactsOf(actions);
  facts.space = element.is_by_device_address ? "address" : WordsFor(element.space).name;
  facts.variable = element.variable;
  facts.index = element.index;
  return facts;
}

struct LackWords {
  const char* cause;
  const char* remedy;
};

const LackWords& WordsFor(Element::Lack lack) {
  static constexpr std::array<LackWords, 4> kWords = {{
      {},
      {"the pointer is null",
       "test the pointer before the access, or give it something to point to"},
      {"it has been freed", "free it only after its last use"},
      {"its function has returned",
       "declare it in the caller, since a pointer to a local variable must not outlive the call"},
  }};
  return kWords[static_cast<size_t>(lack)];
}

const char* RemedyForBounds(const Element& element) {
  if (element.stray_address) return "give the kernel the address of a buffer that still exists";
  if (element.lack != Element::Lack::kNone) return WordsFor(element.lack).remedy;
  const int64_t index = element.index.value_or(0);
  if (index < 0) return "the index is negative, so test it before the access";
  constexpr int64_t kWrap = int64_t{1} << 32;
  if (index >= kWrap - (1 << 20) && index < kWrap) {
    return "an unsigned index has probably wrapped below zero, so test it before subtracting";
  }
  return element.space == Space::kBuffer && !element.is_length_declared
             ? "test the index before the access, or give the kernel a larger buffer"
             : "test the index before the access, or make the array larger";
}

const char* RemedyForRace(const Race& race) {
  const Invocation& later = race.later.invocation;
  const Invocation& earlier = race.earlier.invocation;
  if (race.is_under_way || later == earlier) {
    return "wait for the asynchronous access to end before making the other";
  }
  if (race.later.action == Action::kAtomic && race.earlier.action == Action::kAtomic) {
    return "give both atomics a scope that covers both invocations";
  }
  if (later.workgroup != earlier.workgroup) {
    return "no barrier orders two workgroups, so make both accesses atomic, order them by release "
           "and acquire, or split the launch in two";
  }
  if (race.later.action == Action::kWrite && race.earlier.action == Action::kWrite) {
    return "let only one invocation write each element, or put a barrier between the two writes";
  }
  if (later.local / kLanes == earlier.local / kLanes) {
    return "put a barrier between the two accesses; even the lanes of one subgroup need not run in "
           "step";
  }
  return "put a barrier between the two accesses, or make both atomic";
}

}  // namespace

Finding DescribeOutOfBounds(Action action, const Element& element) {
  std::string cause = absl::StrCat("out of bounds ", WordsFor(action).access, " ");
  if (element.stray_address) {
    absl::StrAppend(&cause, Spell(element).empty() ? "memory" : Spell(element), ": its address, 0x",
                    absl::Hex(*element.stray_address), ", is in no buffer");
  } else if (element.lack != Element::Lack::kNone) {
    absl::StrAppend(&cause, element.variable.empty() ? "memory" : Spell(element), ": ",
                    WordsFor(element.lack).cause);
  } else if (element.length && !Spell(element).empty()) {
    const bool is_within_buffer = element.space == Space::kBuffer && element.is_length_declared;
    absl::StrAppend(&cause, Spell(element), ": ",
                    is_within_buffer ? "the array" : WordsFor(element.space).array, " has ",
                    *element.length, *element.length == 1 ? " element" : " elements");
  } else {
    cause += SpellWithSpace(element);
  }
  return {.kind = Kind::kOutOfBounds,
          .cause = std::move(cause),
          .remedy = RemedyForBounds(element),
          .deeds = {absl::StrCat(WordsFor(action).done, " by")},
          .facts = FactsOf({WordsFor(action).name}, element)};
}

Finding DescribeRace(const Race& race, const Element& element) {
  const ActionWords& later = WordsFor(race.later.action);
  const ActionWords& earlier = WordsFor(race.earlier.action);
  return {.kind = Kind::kRace,
          .cause = absl::StrCat("data race on ", SpellWithSpace(element)),
          .remedy = RemedyForRace(race),
          .deeds = {absl::StrCat(later.done, " by"), absl::StrCat(earlier.done, " earlier by")},
          .facts = FactsOf({later.name, earlier.name}, element)};
}

Finding DescribeUninitialized(const Element& element, Use use) {
  // A scalar of an invocation's own is seldom in memory.
  const bool is_scalar = element.space == Space::kPrivate && !element.index;
  std::string source = SpellWithSpace(element);
  if (is_scalar)
    source = element.variable.empty() ? "a variable" : "the variable " + Spell(element);
  return {.kind = Kind::kUninitialized,
          .cause = absl::StrCat("use of an uninitialised value from ", source),
          .remedy = WordsFor(element.space).first_write,
          .deeds = {"read, before anything wrote it, by", absl::StrCat("then ", DeedOf(use))},
          .facts = FactsOf({"read", "use"}, element)};
}

Finding DescribeUngiven(Use use) {
  return {.kind = Kind::kUninitialized,
          .cause = "use of a value that was shuffled from a lane which took no part",
          .remedy =
              "read only from lanes that are in the mask and run the shuffle, or discard what the "
              "others give",
          .deeds = {"shuffled by", absl::StrCat("then ", DeedOf(use))},
          .facts = FactsOf({"read", "use"}, {.space = Space::kPrivate})};
}

Finding DescribeDivergentBarrier(bool waits_elsewhere) {
  return {.kind = Kind::kDivergentBarrier,
          .cause = "a barrier that only some invocations reach",
          .remedy =
              "move the barrier out of any branch or loop in which invocations differ, and "
              "let none return before it",
          .deeds = {"reached by", waits_elsewhere ? "this one is reached instead by" : "missed by"},
          .facts = FactsOf({"barrier", "miss"})};
}

Finding DescribeOutsideMask(uint32_t lane, LaneMask mask) {
  return {.kind = Kind::kDivergentBarrier,
          .cause = absl::StrCat("lane ", lane, " joins a warp operation whose mask, 0x",
                                absl::Hex(mask, absl::kZeroPad8), ", leaves it out"),
          .remedy = "name in the mask every lane that comes here, or keep the others away",
          .deeds = {"reached by"},
          .facts = FactsOf({"barrier"})};
}

Finding DescribeUnmetMask(uint32_t lane) {
  return {.kind = Kind::kDivergentBarrier,
          .cause = absl::StrCat("a warp operation waits for lane ", lane,
                                ", which its mask names but which never joins it"),
          .remedy = "name in the mask only the lanes that come here, or move it out of the branch",
          .deeds = {"reached by", "this is reached instead by"},
          .facts = FactsOf({"barrier", "miss"})};
}

Finding DescribeDivisionByZero() {
  return {.kind = Kind::kDivisionByZero,
          .cause = "integer division by zero",
          .remedy = "test the divisor before dividing or taking a remainder",
          .deeds = {"the divisor is zero in"},
          .facts = FactsOf({"divide"})};
}

Finding DescribeOutOfSteps(uint64_t budget, HeldBack held_back) {
  return {.kind = Kind::kStepBudget,
          .cause = absl::StrCat("step budget spent: no workgroup has ended in ", budget, " steps"),
          .remedy = absl::StrCat(
              "see that this loop can end, or raise DAVIT_CHECK_STEPS if it is only long",
              held_back.own_workgroup ? "; to wait for another invocation of the workgroup, use a "
                                        "barrier, since none need run while this one loops"
                                      : "",
              held_back.later_workgroups ? "; to wait for a later workgroup, make the launch "
                                           "cooperative, since none need start while this one loops"
                                         : ""),
          .deeds = {"still being run by"},
          .facts = FactsOf({"run"})};
}

Finding DescribeTrap(absl::string_view what) {
  return {.kind = Kind::kTrap,
          .cause = absl::StrCat("trap: ", what),
          .remedy = "this ends a launch on a GPU as well, so keep the kernel from reaching it",
          .deeds = {"reached by"},
          .facts = FactsOf({"run"})};
}

Finding DescribeUnwrittenGrid(absl::string_view kernel, uint64_t axis) {
  OwnedFinding facts = FactsOf({"read", "use"}, {.index = static_cast<int64_t>(axis)});
  facts.kernel = std::string(kernel);
  for (OwnedFinding::Site& site : facts.sites) {
    site.file = facts.kernel;
    site.instruction = "indirect dispatch";
  }
  return {.kind = Kind::kUninitialized,
          .cause = absl::StrCat("the ", absl::string_view("xyz").substr(axis, 1),
                                " size of the indirect grid is uninitialised"),
          .remedy = "write all three words of the grid before the dispatch",
          .facts = std::move(facts)};
}

}  // namespace davit::null::check
