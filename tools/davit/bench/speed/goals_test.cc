#include "tools/davit/bench/speed/goals.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "tools/davit/bench/speed/chart.h"
#include "tools/davit/bench/speed/results.h"

namespace davit::cli {
namespace {

using testing::DoubleEq;
using testing::Field;
using testing::HasSubstr;
using testing::Optional;

// The times are in the order of the columns.
KernelResult ResultOf(const char* name, Ceiling ceiling, std::initializer_list<double> times) {
  KernelResult result = {.name = name, .ceiling = ceiling, .work = 90};
  std::ranges::transform(times, result.timings.begin(),
                         [](double time) { return Timing::Of({time}); });
  return result;
}

SpeedReport FullReport() {
  return {.device = "A & B",
          .is_judged = true,
          .has_every_kernel = true,
          .copy_bytes_per_second = 100,
          .kernels = {ResultOf("saxpy", Ceiling::kBandwidth, {1, 1, 1, 8, 3, 2}),
                      ResultOf("gemm", Ceiling::kTensor, {10, 1, 1, 1, 20, 30, 5}),
                      ResultOf("slow", Ceiling::kFloat32, {4, 1, 0.5, 2, 4, 5})}};
}

template <typename Report>
Goal GoalNamed(const Report& report, const std::string& name) {
  const std::vector<Goal> goals = GoalsOf(report);
  return goals.at(std::ranges::find(goals, name, &Goal::name) - goals.begin());
}

template <typename Report>
void ExpectGoal(const Report& report, const std::string& name, double value,
                std::optional<bool> met) {
  const Goal goal = GoalNamed(report, name);
  EXPECT_THAT(goal.value, Optional(DoubleEq(value))) << name;
  EXPECT_EQ(goal.IsMet(), met) << name;
}

TEST(Timing, IsTheMedianAndTheDistanceBetweenTheQuartiles) {
  const Timing timing = Timing::Of({100, 9, 1, 11, 10});
  EXPECT_EQ(timing.seconds, 10);
  EXPECT_EQ(timing.spread, 0.2);
}

TEST(Goals, MeansAreGeometricAndLeaveOutTensorKernels) {
  const SpeedReport report = FullReport();
  ExpectGoal(report, "nvcc/mean", 2, true);
  ExpectGoal(report, "nvcc/least", 0.5, false);
  ExpectGoal(report, "checks/mean", 2, false);
  ExpectGoal(report, "saxpy/copy", 0.9, false);
  ExpectGoal(report, "gemm/vulkan", 2, true);
  ExpectGoal(report, "gemm/cublas", 0.5, std::nullopt);
  EXPECT_THAT(GoalNamed(report, "nvcc/least").summary, HasSubstr("slow"));
}

TEST(Goals, FastMathMeetsTheFasterOfVulkansColumns) {
  ExpectGoal(FullReport(), "vulkan/mean", 4, true);
  ExpectGoal(FullReport(), "vulkan/least", 2, true);
}

TEST(Goals, AMeanThatLacksAKernelHasNoVerdict) {
  SpeedReport report = FullReport();
  report.kernels[2][Column::kNvcc].state = Timing::State::kFailed;
  ExpectGoal(report, "nvcc/mean", 8, std::nullopt);
  ExpectGoal(report, "vulkan/mean", 4, true);
  report.has_every_kernel = false;
  ExpectGoal(report, "vulkan/mean", 4, std::nullopt);
}

TEST(Goals, OfCompilesAreTimesAgainstVulkanAndTheDriver) {
  const CompileReport report = {
      .is_judged = true,
      .has_every_kernel = true,
      .kernels = {{.name = "saxpy", .first = {CompileTiming{1, 0.8}, CompileTiming{2}}},
                  {.name = "other", .first = {CompileTiming{8, 2}, CompileTiming{1}}}}};
  ExpectGoal(report, "first/saxpy", 0.5, true);
  ExpectGoal(report, "first/mean", 2, false);
  ExpectGoal(report, "first/passes", 3, false);
  EXPECT_EQ(GoalNamed(report, "later/mean").value, std::nullopt);
}

// `null` takes 1 s with its defaults and on two threads. Without `vulkan`, Vulkan cannot run it.
KernelResult ResultOnNull(const char* name, Ceiling ceiling, std::optional<double> vulkan,
                          double one_thread) {
  KernelResult result = ResultOf(name, ceiling, {1, 0.25, 0.25});
  result.meets_vulkan = Column::kDavit;
  result[Column::kVulkanRobust] = vulkan ? Timing::Of({*vulkan}) : Timing{.reason = "no room"};
  result[Column::kOneThread] = Timing::Of({one_thread});
  result[Column::kTwoThreads] = Timing::Of({1});
  return result;
}

SpeedReport ReportOnNull() {
  return {.on_null = true,
          .is_judged = true,
          .has_every_kernel = true,
          .kernels = {ResultOnNull("saxpy", Ceiling::kBandwidth, 0.5, 1),
                      ResultOnNull("gemm", Ceiling::kTensor, 2, 1),
                      ResultOnNull("scan", Ceiling::kBandwidth, std::nullopt, 8)}};
}

TEST(Goals, OfNullAreOfTheKernelsThatVulkanCanRun) {
  const SpeedReport report = ReportOnNull();
  ExpectGoal(report, "vulkan/mean", 1, true);
  ExpectGoal(report, "saxpy/vulkan", 0.5, false);
  ExpectGoal(report, "threads/mean", 2, true);
  EXPECT_THAT(GoalNamed(report, "vulkan/mean").summary, HasSubstr("cannot run scan"));
  EXPECT_EQ(GoalNamed(report, "scan/vulkan").missing, "no room");
  EXPECT_THAT(GoalsOf(report),
              testing::ElementsAre(Field(&Goal::target, 0.7), Field(&Goal::target, 1),
                                   Field(&Goal::target, 1), Field(&Goal::target, 1.7)));
}

TEST(Goals, OfNullHaveNoVerdictIfEitherSideFailedAKernel) {
  for (const Column column : {Column::kDavit, Column::kVulkanRobust}) {
    SpeedReport report = ReportOnNull();
    report.kernels[0][column] = {Timing::State::kFailed, "its result is wrong"};
    ExpectGoal(report, "vulkan/mean", 2, std::nullopt);
  }
}

TEST(Goals, OfFirstResultsAreSpeedsWithAndWithoutOpeningTheDevice) {
  const auto times = [](double from_start, double once_open) {
    return FirstResultTiming{Timing::Of({from_start}), Timing::Of({once_open})};
  };
  const Timing absent = {.reason = "no driver"};
  FirstResultReport report = {.is_judged = true,
                              .kernels = {{"gemm", times(2, 1), {absent, absent}},
                                          {"saxpy", times(2, 1), times(8, 2)},
                                          {"scan", times(2, 1), times(32, 8)}}};
  ExpectGoal(report, "first-result/mean", 8, true);
  ExpectGoal(report, "first-result/once-open", 4, false);
  report.kernels.resize(1);
  EXPECT_EQ(GoalNamed(report, "first-result/mean").missing, "no driver");
  EXPECT_EQ(GoalNamed(report, "first-result/mean").IsMet(), std::nullopt);
}

TEST(Chart, ShowsWhatWasMeasured) {
  SpeedReport report = FullReport();
  EXPECT_THAT(DrawChart(report), testing::AllOf(HasSubstr("nvcc"), HasSubstr(">0.50×<"),
                                                HasSubstr(">4.00×<"), HasSubstr("A &amp; B")));
  report.kernels = {ResultOf("saxpy", Ceiling::kBandwidth, {1})};
  EXPECT_THAT(DrawChart(report),
              testing::AllOf(testing::Not(HasSubstr("nvcc")), HasSubstr(">0.90×<")));
}

}  // namespace
}  // namespace davit::cli
