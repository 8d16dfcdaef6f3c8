// The findings of one launch.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_LEDGER_H_
#define DAVIT_BACKENDS_NULL_CHECKER_LEDGER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/finding.h"
#include "backends/null/checker/options.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// Faults of one kind at the same lines are one finding, and only the first is put into words.
class Ledger {
 public:
  // For each kind, so that a flood of one cannot hide another.
  static constexpr uint32_t kMostOfAKind = 100;

  struct Witness {
    SiteId site = 0;
    Invocation invocation;
  };

  Ledger(Session& session, const LaunchFacts& launch, const Namer& namer)
      : session_(session), launch_(launch), namer_(namer) {}

  // A finding with one site has one witness twice. `describe` is one of wording.h.
  void Add(Kind kind, const Witness& first, const Witness& second,
           absl::FunctionRef<Finding()> describe);

  // As in Checker.
  void NoteGuess(SiteId site) { guesses_.insert(PlaceOf(site)); }
  absl::Status Finish();

 private:
  using Place = uint32_t;  // Numbers a PlaceKey, from one.
  using Key = std::tuple<Kind, Place, Place>;

  Place PlaceOf(SiteId site);
  void Locate(SiteId site, OwnedFinding::Site& located) const;
  void DropRacesOfGuesses();
  void DropEchoesOfRaces();

  Session& session_;
  const LaunchFacts launch_;
  const Namer& namer_;
  std::vector<Place> place_of_site_;  // Zero until it is asked for.
  absl::flat_hash_map<std::string, Place> places_;
  absl::flat_hash_map<Key, size_t> numbers_;  // In `findings_`.
  absl::flat_hash_set<Place> guesses_;
  std::vector<Finding> findings_;
  std::array<uint32_t, kKindCount> kept_ = {};
  uint64_t left_out_ = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_LEDGER_H_
