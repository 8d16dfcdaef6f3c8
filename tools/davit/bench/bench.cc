// davit bench

#include <algorithm>
#include <cstddef>
#include <exception>
#include <iostream>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/benchmarks.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/startup.h"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/devices.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"

namespace davit::cli {
namespace {

// A group's name takes its variants too.
std::vector<Benchmark> SelectBenchmarks(const std::vector<std::string>& names) {
  const std::span<const Benchmark> all = AllBenchmarks();
  if (names.empty()) return {all.begin(), all.end()};
  std::vector<Benchmark> chosen;
  for (const std::string& name : names) {
    const size_t before = chosen.size();
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Benchmark& benchmark) {
      return benchmark.name == name || std::string_view(benchmark.name).starts_with(name + "/");
    });
    if (chosen.size() == before) {
      throw UsageError("there is no benchmark \"" + name + "\"; there are\n" +
                       DescribeBenchmarks());
    }
  }
  return chosen;
}

// Gives nothing for a row that the device does not have.
std::optional<Measurement> RunBenchmark(const Benchmark& benchmark, const Trial& trial) {
  if (benchmark.reach == Benchmark::Reach::kOnlyCuda && !trial.on_cuda()) return std::nullopt;
  if (benchmark.capability != nullptr && !trial.device.has(benchmark.capability)) {
    PrintNote(absl::StrCat(benchmark.name, " is skipped: the device lacks \"", benchmark.capability,
                           "\""));
    return std::nullopt;
  }
  Measurement row = benchmark.run(trial);
  if (!row.baseline_seconds) {
    PrintNote(row.name + " has no baseline, because this davit was built without nvcc");
  }
  const bool has_target = trial.on_cuda() || benchmark.reach == Benchmark::Reach::kTargetEverywhere;
  if (has_target) row.target = benchmark.target;
  return row;
}

std::string FormatTarget(const Target& target) {
  std::string text = absl::StrFormat("<= %gx", target.time_ratio);
  if (target.plus_seconds != 0) absl::StrAppendFormat(&text, " + %g us", target.plus_seconds * 1e6);
  return text;
}

const char* FormatVerdict(std::optional<bool> met) {
  if (!met) return "-";
  return *met ? "yes" : "NO";
}

std::string FormatSeconds(double seconds) {
  return seconds < 1e-3 ? absl::StrFormat("%.2f us", seconds * 1e6)
                        : absl::StrFormat("%.3f ms", seconds * 1e3);
}

std::vector<std::string> MeasurementCells(const Measurement& row) {
  const auto& base = row.baseline_seconds;
  return {row.name,
          row.work,
          row.amount.unit == nullptr
              ? "-"
              : absl::StrFormat("%.1f %s", row.amount.value / row.seconds, row.amount.unit),
          FormatSeconds(row.seconds),
          base ? FormatSeconds(*base) : "-",
          base ? absl::StrFormat("%.3fx", *base / row.seconds) : "-",
          base ? absl::StrFormat("%.3fx", row.seconds / *base) : "-",
          row.target ? FormatTarget(*row.target) : "-",
          FormatVerdict(row.MeetsTarget()),
          row.baseline};
}

void PrintMeasurements(const Device& device, const std::vector<Measurement>& measurements) {
  std::cout << device.backend().info().name << ": " << device.info().name << "\n\n";
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "WORK", "RATE", "DAVIT", "BASELINE", "SPEED", "TIME", "TARGET", "MET", "AGAINST"}};
  for (const Measurement& row : measurements) rows.push_back(MeasurementCells(row));
  PrintTable(rows);
}

}  // namespace

std::string DescribeBenchmarks() {
  std::string text;
  for (const Benchmark& benchmark : AllBenchmarks()) {
    absl::StrAppendFormat(&text, "%s  %-25s %s", text.empty() ? "" : "\n", benchmark.name,
                          benchmark.summary);
  }
  return text;
}

void BenchCommand(const BenchArguments& arguments) {
  if (!arguments.startup_child.empty()) {
    RunStartupChild(arguments.backend, arguments.startup_child);
    return;
  }
  const std::vector<Benchmark> benchmarks = SelectBenchmarks(arguments.names);
  const Device device = OpenDevice(arguments.backend);
  // Another process must not make a choice of its own.
  const BackendInfo& info = device.backend().info();
  const std::string& backend = info.choice.empty() ? arguments.backend : info.name;
  std::vector<Measurement> measurements;
  std::vector<FailedRow> failures;
  for (const Benchmark& benchmark : benchmarks) {
    const Trial trial = {device, backend, benchmark.name, {.quick = arguments.quick}};
    try {
      if (auto row = RunBenchmark(benchmark, trial)) measurements.push_back(*std::move(row));
    } catch (const std::exception& error) {
      PrintNote(absl::StrCat(benchmark.name, " failed: ", error.what()));
      failures.push_back({benchmark.name, error.what()});
    }
  }
  if (arguments.json) {
    PrintBenchJson(device, measurements, failures);
  } else {
    PrintMeasurements(device, measurements);
  }
  if (!failures.empty()) {
    throw Failure(absl::StrCat(failures.size(), " of ", failures.size() + measurements.size(),
                               " benchmarks failed"));
  }
}

}  // namespace davit::cli
