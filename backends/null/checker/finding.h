// A fault in a kernel, and its text.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_FINDING_H_
#define DAVIT_BACKENDS_NULL_CHECKER_FINDING_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "backends/null/checker/options.h"
#include "base/check_finding.h"

namespace davit::null::check {

struct Finding {
  Kind kind = Kind::kTrap;
  std::string cause;
  std::string remedy;
  std::string entry_point;         // Of the first occurrence. May be empty.
  std::vector<std::string> deeds;  // By site, such as "read by". Empty if no invocation did it.
  // It has one or two sites. Its kind, message and text wait for Publish, as the count may grow.
  OwnedFinding facts;
};

OwnedFinding Publish(Finding finding);

// Is the same for sites on one line; or without lines, for those of one instruction.
std::string PlaceKey(const OwnedFinding::Site& site);

// Whether two findings of the kind are one if their sites are swapped.
inline bool IsSymmetric(Kind kind) {
  return kind == Kind::kRace || kind == Kind::kDivergentBarrier;
}

// Says that faults were found beyond those that could be kept.
std::string LeftOutNote(uint64_t occurrences);

// What a launch with findings fails with.
absl::Status FailureOf(std::span<const Finding> findings, uint64_t left_out);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_FINDING_H_
