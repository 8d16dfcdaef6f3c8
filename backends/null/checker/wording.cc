#include "backends/null/checker/wording.h"

#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace davit::null::check {
namespace {

struct SpaceWords {
  const char* place;
  const char* array;
  const char* first_write;  // How to initialise it.
};

const SpaceWords& WordsFor(Space space) {
  static constexpr std::array<SpaceWords, 4> kWords = {{
      {"a buffer", "the buffer",
       "device memory starts uninitialised, so write or fill it before this launch reads it"},
      {"workgroup memory", "the workgroup array",
       "workgroup memory starts uninitialised, so write it and pass a barrier before reading it"},
      {"private memory", "the private array", "give it a value on every path before it is read"},
      {"constant memory", "the constant array", "give it a value before it is read"},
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
  if (!element.index) return element.variable;
  if (element.variable.empty()) return absl::StrCat("element ", *element.index);
  return absl::StrCat(element.variable, "[", *element.index, "]");
}

std::string SpellWithSpace(const Element& element) {
  const std::string name = Spell(element);
  return absl::StrCat(name, name.empty() ? "" : " in ", WordsFor(element.space).place);
}

Finding About(const Element& element, Finding finding) {
  finding.space = element.space;
  finding.variable = element.variable;
  finding.index = element.index;
  return finding;
}

Finding::Site SiteOfAccess(Action action, absl::string_view when = "") {
  return {.action = WordsFor(action).name,
          .deed = absl::StrCat(WordsFor(action).done, when, " by")};
}

const char* RemedyForBounds(const Element& element) {
  if (element.index && *element.index < 0) {
    return "the index is negative, or has wrapped around; test it before the access";
  }
  return element.space == Space::kBuffer
             ? "test the index before the access, or give the kernel a larger buffer"
             : "test the index before the access, or make the array larger";
}

const char* RemedyForRace(const Race& race) {
  const Invocation& later = race.later.invocation;
  const Invocation& earlier = race.earlier.invocation;
  if (later == earlier) return "wait for the asynchronous access to end before making the other";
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
  if (element.length && !Spell(element).empty()) {
    absl::StrAppend(&cause, Spell(element), ": ", WordsFor(element.space).array, " has ",
                    *element.length, *element.length == 1 ? " element" : " elements");
  } else {
    cause += SpellWithSpace(element);
  }
  return About(element, {.kind = Kind::kOutOfBounds,
                         .cause = std::move(cause),
                         .remedy = RemedyForBounds(element),
                         .sites = {SiteOfAccess(action)}});
}

Finding DescribeRace(const Race& race, const Element& element) {
  return About(element, {.kind = Kind::kRace,
                         .cause = absl::StrCat("data race on ", SpellWithSpace(element)),
                         .remedy = RemedyForRace(race),
                         .sites = {SiteOfAccess(race.later.action),
                                   SiteOfAccess(race.earlier.action, " earlier")}});
}

Finding DescribeUninitialized(const Element& element, bool is_register, Use use) {
  std::string cause = absl::StrCat("use of an uninitialised value from ", SpellWithSpace(element));
  if (is_register) {
    cause = element.variable.empty() ? "use of an uninitialised variable"
                                     : "use of the uninitialised variable " + element.variable;
  }
  return About(element, {.kind = Kind::kUninitialized,
                         .cause = std::move(cause),
                         .remedy = WordsFor(element.space).first_write,
                         .sites = {{.action = "read", .deed = "read, before anything wrote it, by"},
                                   {.action = "use", .deed = absl::StrCat("then ", DeedOf(use))}}});
}

Finding DescribeDivergentBarrier(bool waits_elsewhere) {
  return {.kind = Kind::kDivergentBarrier,
          .cause = "a barrier that only some invocations reach",
          .remedy =
              "move the barrier out of the branch or loop in which invocations differ, and "
              "let none return before it",
          .sites = {{.action = "barrier", .deed = "reached by"},
                    {.action = "miss",
                     .deed = waits_elsewhere ? "this one is reached instead by" : "missed by"}}};
}

Finding DescribeDivisionByZero() {
  return {.kind = Kind::kDivisionByZero,
          .cause = "integer division by zero",
          .remedy = "test the divisor before dividing or taking a remainder",
          .sites = {{.action = "divide", .deed = "divided by zero in"}}};
}

Finding DescribeOutOfSteps(uint64_t budget) {
  return {.kind = Kind::kStepBudget,
          .cause = absl::StrCat("step budget spent: no workgroup has ended in ", budget, " steps"),
          .remedy = "see that this loop can end; if the kernel is only long, raise the step budget",
          .sites = {{.action = "run", .deed = "still being run by"}}};
}

Finding DescribeTrap(absl::string_view what) {
  return {.kind = Kind::kTrap,
          .cause = absl::StrCat("trap: ", what),
          .remedy = "this ends a launch on a GPU as well, so keep the kernel from reaching it",
          .sites = {{.action = "run", .deed = "reached by"}}};
}

Finding DescribeUnwrittenGrid(absl::string_view kernel, uint64_t axis) {
  const Finding::Site read = {
      .file = std::string(kernel), .instruction = "indirect dispatch", .action = "read"};
  Finding::Site use = read;
  use.action = "use";
  return About({.index = static_cast<int64_t>(axis)},
               {.kind = Kind::kUninitialized,
                .kernel = std::string(kernel),
                .cause = absl::StrCat("the ", absl::string_view("xyz").substr(axis, 1),
                                      " size of the indirect grid is uninitialised"),
                .remedy = "write all three words of the grid before the dispatch",
                .sites = {read, use}});
}

}  // namespace davit::null::check
