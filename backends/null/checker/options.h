// The kinds of fault, and what a host may choose about them.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_OPTIONS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_OPTIONS_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "backends/common/check.h"

namespace davit::null::check {

enum class Kind : uint8_t {
  kOutOfBounds,
  kRace,
  kUninitialized,
  kDivergentBarrier,
  kDivisionByZero,
  kStepBudget,
  kTrap,
};
inline constexpr size_t kKindCount = static_cast<size_t>(Kind::kTrap) + 1;

// One of the DAVIT_CHECK_ literals.
const char* NameOfKind(Kind kind);

struct Options {
  static absl::StatusOr<Options> From(const backend::CheckOptions& asked);

  bool reports(Kind kind) const { return (ignored >> static_cast<int>(kind) & 1) == 0; }
  void Ignore(Kind kind) { ignored |= 1U << static_cast<int>(kind); }

  uint32_t ignored = 0;  // A bit for each kind.
  uint64_t step_budget = 100'000'000;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_OPTIONS_H_
