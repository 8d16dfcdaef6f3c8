// The figures that sum up a run, each against its target.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_SPEED_GOALS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_SPEED_GOALS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/davit/bench/speed/results.h"

namespace davit::cli {

struct Goal {
  enum class Bound : uint8_t { kNone, kAtLeast, kAtMost };

  // Empty unless there is a value, a bound and `is_judged`.
  std::optional<bool> IsMet() const;

  std::string name;
  std::string summary;
  std::optional<double> value{};
  Bound bound = Bound::kNone;
  double target = 0;
  // False where the target is not meant for the run, or the value leaves out a kernel.
  bool is_judged = false;
  std::string missing{};  // Why there is no baseline, where that is why there is no value.
};

// Of the values that are there. Empty if none is.
std::optional<double> GeometricMean(std::span<const std::optional<double>> values);

// On a GPU, kernels on tensor cores stay out of the means and the minima. On `null`, those that
// Vulkan cannot run stay out of the means against it.
std::vector<Goal> GoalsOf(const SpeedReport& report);
std::vector<Goal> GoalsOf(const CompileReport& report);
std::vector<Goal> GoalsOf(const FirstResultReport& report);

void PrintGoals(std::span<const Goal> goals);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_SPEED_GOALS_H_
