// The benchmarks. To add one, write a function in benchmarks.cc and give it a row in the table.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_BENCHMARKS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_BENCHMARKS_H_

#include <span>
#include <vector>

#include "davit/device.hpp"
#include "tools/davit/bench/measure.h"

namespace davit::cli {

struct Benchmark {
  const char* name;
  const char* summary;
  // Gives a row for each variant that the device has the capabilities for.
  std::vector<Measurement> (*run)(const Device& device, const char* name);
};

std::span<const Benchmark> AllBenchmarks();

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_BENCHMARKS_H_
