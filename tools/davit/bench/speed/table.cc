#include "tools/davit/bench/speed/table.h"

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/davit/bench/format.h"
#include "tools/davit/bench/speed/goals.h"
#include "tools/davit/console.h"

namespace davit::cli {
namespace {

std::string FormatRate(std::optional<double> per_second, Ceiling ceiling) {
  if (!per_second) return "-";
  return absl::StrFormat("%.1f %s", *per_second * 1e-9,
                         ceiling == Ceiling::kBandwidth ? "GB/s" : "GFLOP/s");
}

// `seconds` may be those of a better column than that of `timing`.
std::string TimeCell(const Timing& timing, std::optional<double> seconds) {
  const bool failed = !seconds && timing.state == Timing::State::kFailed;
  return failed ? "FAILED" : FormatSeconds(seconds);
}

struct HeadedCell {
  enum class Where : uint8_t { kEverywhere, kOnNull, kElsewhere };

  const char* heading;
  std::string text;
  Where where = Where::kEverywhere;
};

std::vector<HeadedCell> KernelCells(const SpeedReport& report, const KernelResult& kernel) {
  using Where = HeadedCell::Where;
  const auto time = [&](Column column) { return TimeCell(kernel[column], kernel.Seconds(column)); };
  const std::optional<double> seconds = kernel.Seconds(Column::kDavit);
  std::vector<HeadedCell> cells = {
      {"KERNEL", kernel.name},
      {"DAVIT", time(Column::kDavit)},
      {"GENERAL", time(Column::kGeneral), Where::kElsewhere},
      {"UNCHECKED", time(Column::kUnchecked)},
      {"FAST_MATH", time(Column::kFastMath)},
      {"ONE_THREAD", time(Column::kOneThread), Where::kOnNull},
      {"TWO_THREADS", time(Column::kTwoThreads), Where::kOnNull},
      {"NVCC", time(Column::kNvcc), Where::kElsewhere},
      {"VULKAN", TimeCell(kernel[Column::kVulkanRobust], kernel.VulkanSeconds())},
      {"VS_NVCC", FormatRatio(kernel.AgainstNvcc()), Where::kElsewhere},
      {"VS_VULKAN", FormatRatio(kernel.AgainstVulkan())},
      {"THREADS", FormatRatio(kernel.GainOfTwoThreads()), Where::kOnNull},
      {"CHECKS", FormatRatio(kernel.CostOfChecks())},
      {"RATE", FormatRate(Ratio(kernel.work, seconds), kernel.ceiling)},
      {"CEILING", FormatPercent(report.Share(kernel, seconds))},
      {"SPREAD", FormatPercent(std::ranges::max(kernel.timings, {}, &Timing::spread).spread)},
      {"WORK", kernel.description}};
  const Where hidden = report.on_null ? Where::kElsewhere : Where::kOnNull;
  std::erase_if(cells, [&](const HeadedCell& cell) { return cell.where == hidden; });
  return cells;
}

void PrintCeilings(const SpeedReport& report) {
  std::cout << "Ceilings: copy " << FormatRate(report.copy_bytes_per_second, Ceiling::kBandwidth)
            << ", f32 " << FormatRate(report.float32_operations_per_second, Ceiling::kFloat32);
  for (const KernelResult& kernel : report.kernels) {
    if (kernel.ceiling != Ceiling::kTensor) continue;
    const std::optional<double> rate = Ratio(kernel.work, kernel.Seconds(Column::kCublas));
    std::cout << ", cuBLAS " << (rate ? FormatRate(rate, kernel.ceiling) : "missing");
  }
  std::cout << "\nVulkan: " << (report.vulkan_device.empty() ? "missing" : report.vulkan_device)
            << "\n";
}

void AddCompileCells(const CompileRace& race, std::vector<std::string>& cells) {
  const std::optional<CompileTiming>& davit = race.davit;
  const auto time = [](const std::optional<CompileTiming>& timing, double CompileTiming::* part) {
    return timing ? FormatSeconds((*timing).*part) : "-";
  };
  cells.insert(
      cells.end(),
      {time(davit, &CompileTiming::seconds), davit ? FormatSeconds(davit->driver_seconds) : "-",
       time(race.vulkan, &CompileTiming::seconds), FormatRatio(race.TimeRatio()),
       time(davit, &CompileTiming::deferred_seconds),
       time(race.vulkan, &CompileTiming::deferred_seconds)});
}

}  // namespace

void PrintSpeedReport(const SpeedReport& report) {
  std::vector<std::vector<std::string>> rows(1);
  for (const HeadedCell& cell : KernelCells(report, {})) rows.front().emplace_back(cell.heading);
  for (const KernelResult& kernel : report.kernels) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const HeadedCell& cell : KernelCells(report, kernel)) row.push_back(cell.text);
  }
  PrintTable(rows);
  std::cout << '\n';
  PrintCeilings(report);
  std::cout << '\n';
  PrintGoals(GoalsOf(report));
}

void PrintCompileReport(const CompileReport& report) {
  std::vector<std::vector<std::string>> rows = {
      {"COMPILE", "WHEN", "DAVIT", "IN_DRIVER", "VULKAN", "TIME", "DEFERRED", "VULKAN_DEFERRED"}};
  for (const CompileResult& kernel : report.kernels) {
    AddCompileCells(kernel.first,
                    rows.emplace_back(std::vector<std::string>{kernel.name, "first"}));
  }
  for (const CompileResult& kernel : report.kernels) {
    AddCompileCells(kernel.later,
                    rows.emplace_back(std::vector<std::string>{kernel.name, "later"}));
  }
  PrintTable(rows);
  std::cout << '\n';
  PrintGoals(GoalsOf(report));
}

void PrintFirstResultReport(const FirstResultReport& report) {
  const auto time = [](const Timing& timing) { return TimeCell(timing, timing.Seconds()); };
  std::vector<std::vector<std::string>> rows = {{"FIRST_RESULT", "DAVIT", "VULKAN", "SPEED",
                                                 "DAVIT_OPEN", "VULKAN_OPEN", "SPEED_OPEN",
                                                 "NOTE"}};
  for (const FirstResult& kernel : report.kernels) {
    const std::string absence = kernel.VulkanAbsence();
    rows.push_back({kernel.name, time(kernel.davit.from_start), time(kernel.vulkan.from_start),
                    FormatRatio(kernel.SpeedFromStart()), time(kernel.davit.once_open),
                    time(kernel.vulkan.once_open), FormatRatio(kernel.SpeedOnceOpen()),
                    absence.empty() ? "-" : FormatMissing(absence)});
  }
  PrintTable(rows);
  std::cout << '\n';
  PrintGoals(GoalsOf(report));
}

void NoteAbsences(const SpeedReport& report) {
  struct Absent {
    std::set<std::string> columns;
    std::set<std::string> kernels;
  };
  std::map<std::string, Absent> by_reason;
  for (const KernelResult& kernel : report.kernels) {
    for (const Column column : kColumns) {
      const Timing& timing = kernel[column];
      if (timing.state != Timing::State::kAbsent || timing.reason.empty()) continue;
      by_reason[timing.reason].columns.insert(ColumnName(column));
      by_reason[timing.reason].kernels.insert(kernel.name);
    }
  }
  for (const auto& [reason, absent] : by_reason) {
    const bool is_general = absent.kernels.size() == report.kernels.size();
    PrintNote(absl::StrCat("no ", absl::StrJoin(absent.columns, ", "),
                           is_general ? "" : " for " + absl::StrJoin(absent.kernels, ", "), ": ",
                           reason));
  }
}

}  // namespace davit::cli
