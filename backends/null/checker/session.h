// What the checker keeps for one device.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SESSION_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SESSION_H_

#include <cstdint>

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

struct Options {
  bool reports(Kind kind) const { return (ignored >> static_cast<int>(kind) & 1) == 0; }
  void Ignore(Kind kind) { ignored |= 1U << static_cast<int>(kind); }

  uint32_t ignored = 0;  // A bit for each kind.
  uint64_t step_budget = 100'000'000;
};

// Any thread may use it.
class Session {
 public:
  explicit Session(const Options& options = {});

  const Options& options() const { return options_; }

 private:
  const Options options_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SESSION_H_
