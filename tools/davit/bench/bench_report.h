// All that one run of `davit bench` measured.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_BENCH_REPORT_H_
#define DAVIT_TOOLS_DAVIT_BENCH_BENCH_REPORT_H_

#include <optional>
#include <vector>

#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/speed/results.h"

namespace davit::cli {

struct BenchReport {
  std::optional<SpeedReport> kernels;
  std::optional<CompileReport> compiles;
  std::optional<FirstResultReport> first_results;
  std::vector<Measurement> rows;
  std::vector<FailedRow> failures;
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_BENCH_REPORT_H_
