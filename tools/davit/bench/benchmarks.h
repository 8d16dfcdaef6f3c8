// The benchmarks. To add a row, write a function in benchmarks.cc and list it in the table.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_BENCHMARKS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_BENCHMARKS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "davit/device.hpp"
#include "tools/davit/bench/measure.h"

namespace davit::cli {

// What a row is given.
struct Trial {
  bool on_cuda() const { return device.backend().info().name == "cuda"; }
  bool on_null() const { return device.backend().info().name == "null"; }

  const Device& device;
  std::string backend;  // Opens the same device in another process.
  std::string name;
  Sampling sampling;
};

struct Benchmark {
  enum class Reach : uint8_t {
    kTargetOnCuda,      // Elsewhere the row has another baseline, and no target.
    kTargetEverywhere,  // Its baseline is the same on every backend.
    kOnlyCuda,          // Elsewhere there is no such row.
    kOnlyNull,          // Likewise.
  };

  const char* name;  // "GROUP", or "GROUP/VARIANT".
  const char* summary;
  Measurement (*run)(const Trial& trial);
  std::optional<Target> target{};
  const char* capability = nullptr;  // That the device needs.
  Reach reach = Reach::kTargetOnCuda;
};

std::span<const Benchmark> AllBenchmarks();

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_BENCHMARKS_H_
