// davit bench

#include <algorithm>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/bench_report.h"
#include "tools/davit/bench/benchmarks.h"
#include "tools/davit/bench/format.h"
#include "tools/davit/bench/kernel_case.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/speed/chart.h"
#include "tools/davit/bench/speed/compile_time.h"
#include "tools/davit/bench/speed/first_result.h"
#include "tools/davit/bench/speed/suite.h"
#include "tools/davit/bench/speed/table.h"
#include "tools/davit/bench/startup.h"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/data/output_file.h"
#include "tools/davit/devices.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"

namespace davit::cli {
namespace {

constexpr const char* kKernelsGroup = "kernels";
constexpr const char* kCompileGroup = "compile";
constexpr const char* kFirstResultGroup = "first-result";

struct Selection {
  std::vector<BenchKernel> kernels;
  std::vector<BenchKernel> compiles;
  std::vector<BenchKernel> first_results;
  std::vector<Benchmark> rows;
};

// A group's name takes its variants too.
bool Selects(const std::string& name, std::string_view benchmark) {
  return benchmark == name || benchmark.starts_with(name + "/");
}

// Says whether the name is known. Nothing is selected twice.
template <typename Item, typename Predicate>
bool SelectFrom(std::span<const Item> all, Predicate is_named, std::vector<Item>& chosen) {
  for (const Item& item : all) {
    if (is_named(item) && std::ranges::count(chosen, item.name, &Item::name) == 0)
      chosen.push_back(item);
  }
  return std::ranges::any_of(all, is_named);
}

Selection Select(const std::vector<std::string>& names) {
  const std::span<const BenchKernel> kernels = AllBenchKernels();
  const std::span<const Benchmark> rows = AllBenchmarks();
  if (names.empty()) {
    return {{kernels.begin(), kernels.end()},
            {kernels.begin(), kernels.end()},
            {kernels.begin(), kernels.end()},
            {rows.begin(), rows.end()}};
  }
  Selection chosen;
  for (const std::string& name : names) {
    const auto is_kernel = [&](const BenchKernel& kernel) {
      return name == kKernelsGroup || name == kernel.name;
    };
    const auto is_in = [&](const char* group) {
      return [&name, group](const BenchKernel& kernel) {
        return Selects(name, absl::StrCat(group, "/", kernel.name));
      };
    };
    const auto is_row = [&](const Benchmark& row) { return Selects(name, row.name); };
    if (!SelectFrom(kernels, is_kernel, chosen.kernels) &&
        !SelectFrom(kernels, is_in(kCompileGroup), chosen.compiles) &&
        !SelectFrom(kernels, is_in(kFirstResultGroup), chosen.first_results) &&
        !SelectFrom(rows, is_row, chosen.rows)) {
      throw UsageError("there is no benchmark \"" + name + "\"; there are\n" +
                       DescribeBenchmarks());
    }
  }
  return chosen;
}

// Says so if it is not.
bool IsCapable(const Device& device, const char* benchmark, const char* capability) {
  if (capability == nullptr || device.has(capability)) return true;
  PrintNote(absl::StrCat(benchmark, " is skipped: the device lacks \"", capability, "\""));
  return false;
}

// Gives nothing for a row that the device does not have.
std::optional<Measurement> RunBenchmark(const Benchmark& benchmark, const Trial& trial) {
  if (benchmark.reach == Benchmark::Reach::kOnlyCuda && !trial.on_cuda()) return std::nullopt;
  if (benchmark.reach == Benchmark::Reach::kOnlyNull && !trial.on_null()) return std::nullopt;
  if (!IsCapable(trial.device, benchmark.name, benchmark.capability)) return std::nullopt;
  Measurement row = benchmark.run(trial);
  const bool has_target = trial.on_cuda() || benchmark.reach != Benchmark::Reach::kTargetOnCuda;
  if (has_target) row.target = benchmark.target;
  return row;
}

std::string FormatTarget(const Target& target) {
  std::string text = absl::StrFormat("<= %gx", target.time_ratio);
  if (target.plus_seconds != 0) absl::StrAppendFormat(&text, " + %g us", target.plus_seconds * 1e6);
  return text;
}

std::vector<std::string> MeasurementCells(const Measurement& row) {
  const auto& base = row.baseline_seconds;
  return {row.name,
          row.work,
          row.amount.unit == nullptr
              ? "-"
              : absl::StrFormat("%.1f %s", row.amount.value / row.seconds, row.amount.unit),
          FormatSeconds(row.seconds),
          FormatSeconds(base),
          FormatRatio(Ratio(base, row.seconds)),
          FormatRatio(Ratio(row.seconds, base)),
          row.target ? FormatTarget(*row.target) : "-",
          FormatVerdict(row.MeetsTarget()),
          row.missing.empty() ? row.baseline : FormatMissing(row.missing)};
}

void PrintMeasurements(const std::vector<Measurement>& measurements) {
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "WORK", "RATE", "DAVIT", "BASELINE", "SPEED", "TIME", "TARGET", "MET", "AGAINST"}};
  for (const Measurement& row : measurements) rows.push_back(MeasurementCells(row));
  PrintTable(rows);
}

BenchReport RunSelection(const Device& device, const Selection& chosen,
                         const BenchArguments& arguments) {
  // Another process must not make a choice of its own.
  const BackendInfo& info = device.backend().info();
  const std::string& backend = info.choice.empty() ? arguments.backend : info.name;
  BenchReport report;
  std::vector<FailedRow>& failures = report.failures;
  if (!chosen.kernels.empty() && IsCapable(device, kKernelsGroup, DAVIT_CAP_TIMESTAMPS)) {
    report.kernels = MeasureKernels(device, chosen.kernels, arguments.quick, failures);
    NoteAbsences(*report.kernels);
  }
  if (!chosen.compiles.empty() && IsCapable(device, kCompileGroup, DAVIT_CAP_TIMESTAMPS)) {
    NoteFailure(kCompileGroup, failures, [&] {
      report.compiles =
          MeasureCompiles(device, backend, chosen.compiles, arguments.quick, failures);
    });
  }
  if (!chosen.first_results.empty() && info.name == "null") {
    NoteFailure(kFirstResultGroup, failures, [&] {
      report.first_results =
          MeasureFirstResults(device, backend, chosen.first_results, arguments.quick, failures);
    });
  } else if (!chosen.first_results.empty() && !arguments.names.empty()) {
    PrintNote(absl::StrCat(kFirstResultGroup, " is skipped: it needs --backend null"));
  }
  for (const Benchmark& benchmark : chosen.rows) {
    const Trial trial = {device, backend, benchmark.name, {.quick = arguments.quick}};
    NoteFailure(benchmark.name, failures, [&] {
      if (auto row = RunBenchmark(benchmark, trial)) report.rows.push_back(*std::move(row));
    });
  }
  return report;
}

void PrintBenchTables(const Device& device, const BenchReport& report) {
  std::cout << device.backend().info().name << ": " << device.info().name << '\n';
  if (report.kernels) {
    std::cout << '\n';
    PrintSpeedReport(*report.kernels);
  }
  if (report.compiles) {
    std::cout << '\n';
    PrintCompileReport(*report.compiles);
  }
  if (report.first_results) {
    std::cout << '\n';
    PrintFirstResultReport(*report.first_results);
  }
  if (!report.rows.empty()) {
    std::cout << '\n';
    PrintMeasurements(report.rows);
  }
}

void WriteChart(const BenchReport& report, OutputFile& file) {
  if (!report.kernels) throw Failure("--chart: no kernel was run");
  const std::string svg = DrawChart(*report.kernels);
  const OutputFile::Contents contents = {&file, "", std::as_bytes(std::span(svg))};
  OutputFile::WriteAll({&contents, 1});
}

}  // namespace

std::string DescribeBenchmarks() {
  std::vector<std::string> lines;
  const auto add = [&](const char* name, const char* summary) {
    lines.push_back(absl::StrFormat("  %-25s %s", name, summary));
  };
  add(kKernelsGroup, "each of these kernels, against nvcc and Vulkan");
  for (const BenchKernel& kernel : AllBenchKernels()) add(kernel.name, kernel.summary);
  add(kCompileGroup, "compiling them with every cache off; compile/KERNEL takes one");
  add(kFirstResultGroup, "on null, their first result in a new process; first-result/KERNEL too");
  for (const Benchmark& benchmark : AllBenchmarks()) add(benchmark.name, benchmark.summary);
  return absl::StrJoin(lines, "\n");
}

void BenchCommand(const BenchArguments& arguments) {
  if (!arguments.startup_child.empty()) {
    RunStartupChild(arguments.backend, arguments.startup_child);
    return;
  }
  if (!arguments.compile_child.empty()) {
    RunCompileChild(arguments.backend, arguments.compile_child);
    return;
  }
  if (!arguments.first_result_child.empty()) {
    RunFirstResultChild(arguments.backend, arguments.first_result_child);
    return;
  }
  const Selection chosen = Select(arguments.names);
  std::optional<OutputFile> chart;
  if (arguments.chart) {
    if (chosen.kernels.empty())
      throw UsageError("--chart shows kernels; name `kernels` or one of them");
    if (chart.emplace(*arguments.chart).CollidesWithStandardOutput()) {
      throw UsageError("--chart " + *arguments.chart + ": the results go there; name a file");
    }
  }
  const Device device = OpenDevice(arguments.backend);
  const BenchReport report = RunSelection(device, chosen, arguments);
  if (arguments.json) {
    PrintBenchJson(device, report);
  } else {
    PrintBenchTables(device, report);
  }
  if (chart) WriteChart(report, *chart);
  if (!report.failures.empty()) {
    throw Failure(absl::StrCat(report.failures.size(), " of the benchmarks failed"));
  }
}

}  // namespace davit::cli
