// A fault in a kernel, and its text.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_FINDING_H_
#define DAVIT_BACKENDS_NULL_CHECKER_FINDING_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "backends/null/checker/options.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// As DavitCheckFinding.
struct Finding {
  struct Site {
    std::string file;
    uint32_t line = 0;
    std::string source;
    std::string instruction;
    const char* action = "";
    std::string deed;  // For people, such as "read by".
    std::array<uint32_t, 3> workgroup = {};
    std::array<uint32_t, 3> invocation = {};
  };

  std::string Message() const;

  Kind kind = Kind::kTrap;
  std::string kernel;
  std::string cause;
  std::string remedy;
  std::optional<Space> space;
  std::string variable;
  std::optional<int64_t> index;
  uint64_t count = 1;
  std::vector<Site> sites;  // One or two.
  std::string text;         // Set when it is taken from its session, since it gives the count.
};

// As in DavitCheckFinding.
const char* NameOfSpace(std::optional<Space> space);

// Is the same for sites on one line; or without lines, for those of one instruction.
std::string PlaceKey(const Finding::Site& site);

// Whether two findings of the kind are one if their sites are swapped.
inline bool IsSymmetric(Kind kind) {
  return kind == Kind::kRace || kind == Kind::kDivergentBarrier;
}

// Several lines, the last without an ending.
std::string TextOf(const Finding& finding);

// Says that faults were found beyond those that could be kept.
std::string LeftOutNote(uint64_t occurrences);

// What a launch with findings fails with.
absl::Status FailureOf(std::span<const Finding> findings, uint64_t left_out);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_FINDING_H_
