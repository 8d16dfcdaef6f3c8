#include "tools/davit/bench/benchmarks.h"

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/contenders.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/twin.h"
#include "tools/davit/bench/workload.h"
#include "tools/davit/console.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

using Measurements = std::vector<Measurement>;

bool IsCuda(const Device& device) { return device.backend().info().name == "cuda"; }

// Says so where it does not.
bool Supports(const Device& device, const char* capability, const std::string& name) {
  if (device.has(capability)) return true;
  PrintNote(absl::StrCat(name, " is skipped: the device lacks \"", capability, "\""));
  return false;
}

// Against the workload's twin on cuda, and against its loop elsewhere.
Measurement AgainstBaseline(const Device& device, const std::string& name, const Workload& workload,
                            Pattern pattern, bool unchecked = false) {
  std::unique_ptr<Contender> baseline;
  if (!IsCuda(device)) {
    baseline = LoopContender(workload);
  } else if (HasTwins()) {
    baseline = TwinContender(device.info().ordinal, workload, pattern);
  }
  const auto davit = DavitContender(device, workload, pattern,
                                    {.unchecked = unchecked, .output_cache = OutputCache::kOff});
  return Compare(name, workload, *davit, baseline.get());
}

Measurements KernelSpeed(const Device& device, const std::string& name, const Workload& workload) {
  Measurements rows = {AgainstBaseline(device, name, workload, Pattern::kQueued)};
  const std::string unchecked = name + "/unchecked";
  if (Supports(device, DAVIT_CAP_UNCHECKED, unchecked)) {
    rows.push_back(AgainstBaseline(device, unchecked, workload, Pattern::kQueued, true));
  }
  return rows;
}

// The kernel is so small that a rate would say nothing.
Measurements Overhead(const Device& device, const char* name, uint32_t count, Pattern pattern) {
  Workload workload = SaxpyWorkload(count);
  workload.amount = {};
  return {AgainstBaseline(device, name, workload, pattern)};
}

Measurements Saxpy(const Device& device, const char* name) {
  // On a GPU, each buffer is several times the size of the L2 cache.
  return KernelSpeed(device, name, SaxpyWorkload(IsCuda(device) ? 1 << 26 : 1 << 20));
}

Measurements Matmul(const Device& device, const char* name) {
  return KernelSpeed(device, name, MatmulWorkload(IsCuda(device) ? 4096 : 256));
}

Measurements LaunchQueued(const Device& device, const char* name) {
  return Overhead(device, name, 256, Pattern::kQueued);
}

Measurements LaunchAndWait(const Device& device, const char* name) {
  return Overhead(device, name, 256, Pattern::kWaitEach);
}

Measurements HostToHost(const Device& device, const char* name) {
  return Overhead(device, name, 1024, Pattern::kHostToHost);
}

Measurements CacheHit(const Device& device, const char* name) {
  if (!Supports(device, DAVIT_CAP_OUTPUT_CACHE, name)) return {};
  Workload workload = MatmulWorkload(128);
  workload.amount = {};
  const auto davit = DavitContender(device, workload, Pattern::kHostToHost, {});
  davit->Run(1);
  Counters before = device.counters();
  const Measurement row = Compare(name, workload, *davit, CompareAndCopyContender(workload).get());
  Counters after = device.counters();
  if (after["output_cache_hits"] == before["output_cache_hits"] ||
      after["output_cache_misses"] != before["output_cache_misses"]) {
    throw Failure("the output cache did not serve every timed dispatch");
  }
  return {row};
}

constexpr auto kBenchmarks = std::to_array<Benchmark>({
    {"saxpy", "memory bandwidth, with bounds checks and without", Saxpy},
    {"matmul", "a tiled matrix product, with bounds checks and without", Matmul},
    {"launch-queued", "a launch among many, with one wait after the last", LaunchQueued},
    {"launch-wait", "a launch and the wait for it", LaunchAndWait},
    {"dispatch", "4 KiB buffers from host to host, with the output cache off", HostToHost},
    {"cache-hit", "a dispatch that the output cache serves", CacheHit},
});

}  // namespace

std::span<const Benchmark> AllBenchmarks() { return kBenchmarks; }

}  // namespace davit::cli
