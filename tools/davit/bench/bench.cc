// davit bench

#include <algorithm>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/benchmarks.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/twin.h"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/devices.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"

namespace davit::cli {
namespace {

std::vector<Benchmark> SelectBenchmarks(const std::vector<std::string>& names) {
  const std::span<const Benchmark> all = AllBenchmarks();
  if (names.empty()) return {all.begin(), all.end()};
  std::vector<Benchmark> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Benchmark::name);
    if (found == all.end()) {
      throw UsageError("there is no benchmark \"" + name + "\"; there are\n" +
                       DescribeBenchmarks());
    }
    chosen.push_back(*found);
  }
  return chosen;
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
          row.baseline};
}

void PrintMeasurements(const Device& device, const std::vector<Measurement>& measurements) {
  std::cout << device.backend().info().name << ": " << device.info().name << "\n\n";
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "WORK", "RATE", "DAVIT", "BASELINE", "SPEED", "TIME", "AGAINST"}};
  for (const Measurement& row : measurements) rows.push_back(MeasurementCells(row));
  PrintTable(rows);
}

}  // namespace

std::string DescribeBenchmarks() {
  std::string text;
  for (const Benchmark& benchmark : AllBenchmarks()) {
    absl::StrAppendFormat(&text, "%s  %-15s %s", text.empty() ? "" : "\n", benchmark.name,
                          benchmark.summary);
  }
  return text;
}

void BenchCommand(const BenchArguments& arguments) {
  const std::vector<Benchmark> benchmarks = SelectBenchmarks(arguments.names);
  const Device device = OpenDevice(arguments.backend);
  if (device.backend().info().name == "cuda" && !HasTwins()) {
    PrintNote("the CUDA baselines are missing, because this davit was built without nvcc");
  }
  std::vector<Measurement> measurements;
  int failures = 0;
  for (const Benchmark& benchmark : benchmarks) {
    try {
      const std::vector<Measurement> rows = benchmark.run(device, benchmark.name);
      measurements.insert(measurements.end(), rows.begin(), rows.end());
    } catch (const std::runtime_error& error) {
      PrintNote(absl::StrCat(benchmark.name, " failed: ", error.what()));
      ++failures;
    }
  }
  if (arguments.json) {
    PrintBenchJson(device, measurements);
  } else {
    PrintMeasurements(device, measurements);
  }
  if (failures != 0)
    throw Failure(absl::StrCat(failures, " of ", benchmarks.size(), " benchmarks failed"));
}

}  // namespace davit::cli
