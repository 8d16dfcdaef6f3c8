#include "tools/davit/bench/speed/goals.h"

#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/davit/bench/format.h"
#include "tools/davit/console.h"

namespace davit::cli {
namespace {

using Bound = Goal::Bound;

// One figure of each kernel.
class Figures {
 public:
  explicit Figures(bool is_judged) : is_judged_(is_judged) {}

  void Add(const std::string& kernel, std::optional<double> value) {
    values_.push_back(value);
    is_judged_ = is_judged_ && value.has_value();
    if (value) ranked_.emplace(*value, kernel);
  }

  Goal Mean(std::string name, std::string summary, Bound bound, double target) const {
    return {std::move(name), std::move(summary), GeometricMean(values_), bound, target, is_judged_};
  }

  // Of the kernel that does worst.
  Goal Worst(std::string name, std::string summary, Bound bound, double target) const {
    Goal goal = Mean(std::move(name), std::move(summary), bound, target);
    if (ranked_.empty()) return goal;
    const auto& [value, kernel] = bound == Bound::kAtLeast ? *ranked_.begin() : *ranked_.rbegin();
    goal.value = value;
    absl::StrAppend(&goal.summary, ": ", kernel);
    return goal;
  }

 private:
  bool is_judged_;
  std::vector<std::optional<double>> values_;
  std::multimap<double, std::string> ranked_;
};

Figures FiguresOf(const SpeedReport& report,
                  std::optional<double> (KernelResult::*figure)() const) {
  Figures figures(report.is_judged && report.has_every_kernel);
  for (const KernelResult& kernel : report.kernels) {
    if (report.IsInMeans(kernel)) figures.Add(kernel.name, (kernel.*figure)());
  }
  return figures;
}

void AddGoalsOfCompiles(const CompileReport& report, const std::string& when,
                        CompileRace CompileResult::* race, std::vector<Goal>& goals) {
  Figures times(report.is_judged && report.has_every_kernel);
  Figures passes = times;
  for (const CompileResult& kernel : report.kernels) {
    const std::optional<double> ratio = (kernel.*race).TimeRatio();
    times.Add(kernel.name, ratio);
    passes.Add(kernel.name, (kernel.*race).PassesAgainstDriver());
    if (kernel.name != kHeadlineKernel) continue;
    goals.push_back({when + "/" + kernel.name, "its time against Vulkan", ratio, Bound::kAtMost,
                     0.8, report.is_judged});
  }
  goals.push_back(times.Mean(when + "/mean", "time against Vulkan", Bound::kAtMost, 1));
  goals.push_back(passes.Worst(when + "/passes", "Davit's own time against the driver's, at most",
                               Bound::kAtMost, 1));
}

void AddGoalsOfKernel(const SpeedReport& report, const KernelResult& kernel,
                      std::vector<Goal>& goals) {
  const std::optional<double> seconds = kernel.Seconds(Column::kDavit);
  if (kernel.name == kHeadlineKernel) {
    goals.push_back({kernel.name + "/copy", "its share of the copy bandwidth",
                     report.Share(kernel, seconds), Bound::kAtLeast, 0.92, report.is_judged});
  }
  if (kernel.ceiling == Ceiling::kTensor) {
    goals.push_back({kernel.name + "/vulkan", "speed with default options against Vulkan",
                     Ratio(kernel.VulkanSeconds(), seconds), Bound::kAtLeast, 1, report.is_judged});
    goals.push_back(
        {kernel.name + "/cublas", "its share of cuBLAS's rate", report.Share(kernel, seconds)});
  }
}

// Completes `goal` with the mean speed of the kernels that Vulkan can run, and names the others.
template <typename Result>
Goal MeanWhereVulkanRuns(const std::vector<Result>& kernels,
                         std::optional<double> (Result::*speed)() const, Goal goal) {
  Figures figures(goal.is_judged);
  std::vector<std::string> left_out;
  for (const Result& kernel : kernels) {
    if (kernel.VulkanAbsence().empty()) {
      figures.Add(kernel.name, (kernel.*speed)());
    } else {
      left_out.push_back(kernel.name);
    }
  }
  goal = figures.Mean(goal.name, goal.summary, goal.bound, goal.target);
  if (left_out.empty()) return goal;
  if (left_out.size() == kernels.size()) {
    goal.missing = kernels.front().VulkanAbsence();
  } else {
    absl::StrAppend(&goal.summary, "; Vulkan cannot run ", absl::StrJoin(left_out, ", "));
  }
  return goal;
}

std::vector<Goal> GoalsOfNull(const SpeedReport& report) {
  std::vector<Goal> goals = {
      MeanWhereVulkanRuns(report.kernels, &KernelResult::AgainstVulkan,
                          {"vulkan/mean", "speed with default options against Vulkan", std::nullopt,
                           Bound::kAtLeast, 0.7, report.is_judged && report.has_every_kernel})};
  for (const KernelResult& kernel : report.kernels) {
    if (kernel.ceiling != Ceiling::kBandwidth) continue;
    goals.push_back({kernel.name + "/vulkan", "the same, for a kernel that memory limits",
                     kernel.AgainstVulkan(), Bound::kAtLeast, 1, report.is_judged,
                     kernel.VulkanAbsence()});
  }
  const Figures threads = FiguresOf(report, &KernelResult::GainOfTwoThreads);
  goals.push_back(
      threads.Mean("threads/mean", "speed on two threads against one", Bound::kAtLeast, 1.7));
  return goals;
}

std::string FormatBound(const Goal& goal) {
  if (goal.bound == Bound::kNone) return "-";
  return absl::StrFormat("%s %gx", goal.bound == Bound::kAtLeast ? ">=" : "<=", goal.target);
}

}  // namespace

std::optional<bool> Goal::IsMet() const {
  if (!is_judged || !value || bound == Bound::kNone) return std::nullopt;
  return bound == Bound::kAtLeast ? *value >= target : *value <= target;
}

std::optional<double> GeometricMean(std::span<const std::optional<double>> values) {
  double sum = 0;
  double count = 0;
  for (const std::optional<double>& value : values) {
    if (!value) continue;
    sum += std::log(*value);
    ++count;
  }
  if (count == 0) return std::nullopt;
  return std::exp(sum / count);
}

std::vector<Goal> GoalsOf(const SpeedReport& report) {
  if (report.on_null) return GoalsOfNull(report);
  const Figures nvcc = FiguresOf(report, &KernelResult::AgainstNvcc);
  const Figures checks = FiguresOf(report, &KernelResult::CostOfChecks);
  const Figures vulkan = FiguresOf(report, &KernelResult::AgainstVulkan);
  std::vector<Goal> goals = {
      nvcc.Mean("nvcc/mean", "speed with default options against nvcc", Bound::kAtLeast, 1),
      nvcc.Worst("nvcc/least", "the least of those", Bound::kAtLeast, 0.9),
      checks.Mean("checks/mean", "time with bounds checks against unchecked", Bound::kAtMost, 1.03),
      vulkan.Mean("vulkan/mean", "speed with fast_math against Vulkan", Bound::kAtLeast, 1.1),
      vulkan.Worst("vulkan/least", "the least of those", Bound::kAtLeast, 0.95)};
  for (const KernelResult& kernel : report.kernels) AddGoalsOfKernel(report, kernel, goals);
  return goals;
}

std::vector<Goal> GoalsOf(const CompileReport& report) {
  std::vector<Goal> goals;
  AddGoalsOfCompiles(report, "first", &CompileResult::first, goals);
  AddGoalsOfCompiles(report, "later", &CompileResult::later, goals);
  return goals;
}

std::vector<Goal> GoalsOf(const FirstResultReport& report) {
  const auto mean = [&](const char* name, const char* summary, auto speed) {
    return MeanWhereVulkanRuns(report.kernels, speed,
                               {name, summary, std::nullopt, Bound::kAtLeast, 5, report.is_judged});
  };
  return {mean("first-result/mean", "speed to the first result against Vulkan",
               &FirstResult::SpeedFromStart),
          mean("first-result/once-open", "the same, without opening the device",
               &FirstResult::SpeedOnceOpen)};
}

void PrintGoals(std::span<const Goal> goals) {
  std::vector<std::vector<std::string>> rows = {{"GOAL", "VALUE", "TARGET", "MET", "MEANING"}};
  for (const Goal& goal : goals) {
    rows.push_back({goal.name, FormatRatio(goal.value), FormatBound(goal),
                    FormatVerdict(goal.IsMet()),
                    goal.missing.empty() ? goal.summary : FormatMissing(goal.missing)});
  }
  PrintTable(rows);
}

}  // namespace davit::cli
