#include "tools/davit/bench/benchmarks.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "davit/davit.hpp"
#include "tools/davit/bench/chains.h"
#include "tools/davit/bench/contenders.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/memory.h"
#include "tools/davit/bench/raw_cuda.h"
#include "tools/davit/bench/speed/rival.h"
#include "tools/davit/bench/startup.h"
#include "tools/davit/bench/twin.h"
#include "tools/davit/bench/workload.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

constexpr uint32_t kKiB = 1 << 10;
constexpr uint32_t kMiB = 1 << 20;

uint32_t OrdinalOf(const Trial& trial) { return trial.device.info().ordinal; }

Measurement Race(const Trial& trial, const Workload& workload,
                 const std::unique_ptr<Contender>& davit,
                 const std::unique_ptr<Contender>& baseline) {
  return Compare(trial.name, workload, *davit, baseline.get(), trial.sampling);
}

// For rows in which a rate would say nothing.
Workload WithoutRate(Workload workload) {
  workload.amount = {};
  return workload;
}

Workload SaxpyOfBytes(uint32_t bytes) { return WithoutRate(SaxpyWorkload(bytes / sizeof(float))); }

enum class KernelKind : uint8_t { kSpirv, kNative };

// From a thread with no current context, like every row but the next.
template <Pattern kPattern, KernelKind kKind = KernelKind::kSpirv>
Measurement BareLaunch(const Trial& trial) {
  const Workload workload = SaxpyOfBytes(kKiB);
  return Race(trial, workload,
              kKind == KernelKind::kNative ? NativeContender(trial.device, workload, kPattern)
                                           : QueueContender(trial.device, workload, kPattern),
              trial.on_cuda() ? TwinContender(OrdinalOf(trial), workload, kPattern)
                              : LoopContender(workload));
}

// With the primary context current, as it is in a program that uses CUDA itself.
template <Pattern kPattern, KernelKind kKind = KernelKind::kSpirv>
Measurement LaunchInContext(const Trial& trial) {
  if (!trial.on_cuda()) return BareLaunch<kPattern, kKind>(trial);
  const RawDevice device(OrdinalOf(trial));
  const RawDevice::Scope scope(device);
  return BareLaunch<kPattern, kKind>(trial);
}

Measurement WaitAgainstVulkan(const Trial& trial) {
  const Workload workload = SaxpyOfBytes(kKiB);
  const auto davit = QueueContender(trial.device, workload, Pattern::kWaitEach);
  const Rival rival = FindRival(trial.device);
  if (!rival.info) {
    Measurement row = Race(trial, workload, davit, nullptr);
    row.missing = rival.absence;
    return row;
  }
  const Device vulkan = Device::open(rival.backend());
  return Race(trial, workload, davit,
              QueueContender(vulkan, workload, Pattern::kWaitEach, rival.info->name));
}

template <ChainStyle kStyle>
Measurement DependentLaunches(const Trial& trial) {
  const Chain chain = {.first_increment = 1013904223,
                       .stride = kStyle == ChainStyle::kRounds ? 0 : 7};
  const Workload workload = ChainWorkload(chain);
  return Race(trial, workload, DavitChainContender(trial.device, workload, chain, kStyle),
              trial.on_cuda() ? RawChainContender(OrdinalOf(trial), workload, chain, kStyle)
                              : LoopContender(workload));
}

Measurement AgainstTextbook(const Trial& trial, HostArrays& arrays, OutputCache mode) {
  return Race(trial, arrays.workload(), DispatchContender(trial.device, arrays, mode),
              trial.on_cuda() ? TextbookContender(OrdinalOf(trial), arrays)
                              : LoopContender(arrays.workload()));
}

template <uint32_t kBytes>
Measurement HostToHost(const Trial& trial) {
  const Workload workload = SaxpyOfBytes(kBytes);
  HostArrays arrays(workload);
  return AgainstTextbook(trial, arrays, OutputCache::kOff);
}

uint64_t CounterOf(const Trial& trial, const char* name) { return trial.device.counters()[name]; }

template <typename Measure>
Measurement WithoutHits(const Trial& trial, Measure measure) {
  const uint64_t hits = CounterOf(trial, "output_cache_hits");
  Measurement row = measure();
  if (CounterOf(trial, "output_cache_hits") != hits) throw Failure("a dispatch was not a miss");
  return row;
}

Measurement BatchOfMisses(const Trial& trial) {
  const Workload workload = SaxpyWorkload((trial.on_cuda() ? kMiB : 64 * kKiB) / sizeof(float), 64);
  HostArrays arrays(workload, 0);
  return WithoutHits(trial, [&] { return AgainstTextbook(trial, arrays, OutputCache::kAuto); });
}

Measurement MemoryRow(const Trial& trial, const Workload& workload, MemoryTask task) {
  return Race(trial, workload, DavitMemoryContender(trial.device, workload, task),
              trial.on_cuda() ? RawMemoryContender(OrdinalOf(trial), workload, task)
                              : HostMemoryContender(workload, task));
}

template <MemoryTask kTask>
Measurement Transfer(const Trial& trial) {
  return MemoryRow(trial, CopyWorkload(size_t{trial.on_cuda() ? 256U : 4U} * kMiB), kTask);
}

Measurement AllocateAndFree(const Trial& trial) {
  return MemoryRow(trial, WithoutRate(CopyWorkload(size_t{2} * kMiB)), MemoryTask::kAllocate);
}

Measurement PipelineFromDisk(const Trial& trial) {
  return CompareStartups(trial.name, trial.backend, trial.sampling);
}

Measurement CacheHits(const Trial& trial, const Workload& workload) {
  HostArrays arrays(workload);
  const auto davit = DispatchContender(trial.device, arrays, OutputCache::kAuto);
  davit->Run(1);
  const uint64_t hits = CounterOf(trial, "output_cache_hits");
  const uint64_t misses = CounterOf(trial, "output_cache_misses");
  Measurement row = Race(trial, workload, davit, CompareAndCopyContender(arrays));
  if (CounterOf(trial, "output_cache_hits") == hits ||
      CounterOf(trial, "output_cache_misses") != misses) {
    throw Failure("the output cache did not serve every timed dispatch");
  }
  return row;
}

Measurement MatmulHit(const Trial& trial) {
  return CacheHits(trial, WithoutRate(MatmulWorkload(128)));
}

template <uint32_t kBytes>
Measurement SaxpyHit(const Trial& trial) {
  return CacheHits(trial, SaxpyOfBytes(kBytes));
}

template <uint32_t kBytes, size_t kChangingWord = 0>
Measurement CacheMisses(const Trial& trial) {
  const Workload workload = SaxpyOfBytes(kBytes);
  HostArrays arrays(workload, kChangingWord);
  const auto automatic = DispatchContender(trial.device, arrays, OutputCache::kAuto);
  const auto off = DispatchContender(trial.device, arrays, OutputCache::kOff, "the cache off");
  // A cache that has backed off still stores an entry now and then. Every sample pays for one.
  const Sampling sampling = {.quick = trial.sampling.quick, .fewest_repeats = 256};
  return WithoutHits(
      trial, [&] { return Compare(trial.name, workload, *automatic, off.get(), sampling); });
}

using Reach = Benchmark::Reach;

constexpr Target kLaunchTarget = {1.15};
constexpr Target kDispatchTarget = {0.65};
constexpr Target kTransferTarget = {1 / 2.5};
constexpr Target kHitTarget = {1.2, 1e-6};
constexpr Target kMissTarget = {1.05};
// Near the end of a 1 MiB input, and in none of the runs that the output cache's hash samples.
constexpr size_t kUnsampledWord = kMiB / sizeof(float) - 1000;

constexpr auto kBenchmarks = std::to_array<Benchmark>({
    {"launch-queued", "a launch among many, with one wait after the last",
     LaunchInContext<Pattern::kQueued>, kLaunchTarget},
    {"launch-queued/no-context", "from a thread with no CUDA context", BareLaunch<Pattern::kQueued>,
     kLaunchTarget, nullptr, Reach::kOnlyCuda},
    {"launch-wait", "a launch and the wait for it", LaunchInContext<Pattern::kWaitEach>,
     kLaunchTarget},
    {"launch-wait/no-context", "from a thread with no CUDA context", BareLaunch<Pattern::kWaitEach>,
     kLaunchTarget, nullptr, Reach::kOnlyCuda},
    {"launch-wait/vulkan", "on null, against a Vulkan driver on the processor", WaitAgainstVulkan,
     Target{1 / 5.0}, nullptr, Reach::kOnlyNull},
    {"native-queued", "a launch of PTX among many, with one wait after the last",
     LaunchInContext<Pattern::kQueued, KernelKind::kNative>, kLaunchTarget, DAVIT_CAP_PTX},
    {"native-queued/no-context", "from a thread with no CUDA context",
     BareLaunch<Pattern::kQueued, KernelKind::kNative>, kLaunchTarget, DAVIT_CAP_PTX,
     Reach::kOnlyCuda},
    {"native-wait", "a launch of PTX and the wait for it",
     LaunchInContext<Pattern::kWaitEach, KernelKind::kNative>, kLaunchTarget, DAVIT_CAP_PTX},
    {"list", "a prepared list of 100 dependent dispatches",
     DependentLaunches<ChainStyle::kReplayed>, Target{1.1}},
    {"list/updated", "with new parameters for all of them",
     DependentLaunches<ChainStyle::kUpdated>},
    {"fixpoint",
     "100 rounds in one launch",
     DependentLaunches<ChainStyle::kRounds>,
     {},
     DAVIT_CAP_FIXPOINT},
    {"dispatch", "4 KiB buffers from host to host, with the output cache off", HostToHost<4 * kKiB>,
     kDispatchTarget},
    {"dispatch/64KiB", "with 64 KiB buffers", HostToHost<64 * kKiB>, kDispatchTarget},
    {"dispatch/1MiB", "with 1 MiB buffers", HostToHost<kMiB>},
    {"batch", "64 dispatches at once, none of which repeats", BatchOfMisses, Target{1 / 2.0}},
    {"upload", "pageable memory to a buffer", Transfer<MemoryTask::kUpload>, kTransferTarget},
    {"download", "a buffer to pageable memory", Transfer<MemoryTask::kDownload>, kTransferTarget},
    {"allocate", "creating and destroying a buffer", AllocateAndFree, Target{0.05}},
    {"pipeline-disk", "a pipeline from the disk cache, in a new process", PipelineFromDisk,
     Target{0.05}, DAVIT_CAP_DISK_CACHE},
    {"cache-hit", "a dispatch that the output cache serves", MatmulHit, kHitTarget,
     DAVIT_CAP_OUTPUT_CACHE, Reach::kTargetEverywhere},
    {"cache-hit/4KiB", "with 4 KiB buffers", SaxpyHit<4 * kKiB>, kHitTarget, DAVIT_CAP_OUTPUT_CACHE,
     Reach::kTargetEverywhere},
    {"cache-hit/2MiB", "with 2 MiB buffers", SaxpyHit<2 * kMiB>, kHitTarget, DAVIT_CAP_OUTPUT_CACHE,
     Reach::kTargetEverywhere},
    {"cache-miss", "4 KiB buffers that never repeat, with the output cache on and off",
     CacheMisses<4 * kKiB>, kMissTarget, DAVIT_CAP_OUTPUT_CACHE, Reach::kTargetEverywhere},
    {"cache-miss/1MiB", "with 1 MiB buffers", CacheMisses<kMiB>, kMissTarget,
     DAVIT_CAP_OUTPUT_CACHE, Reach::kTargetEverywhere},
    {"cache-miss/unsampled", "with 1 MiB buffers that differ only where the hash does not look",
     CacheMisses<kMiB, kUnsampledWord>, kMissTarget, DAVIT_CAP_OUTPUT_CACHE,
     Reach::kTargetEverywhere},
});

}  // namespace

std::span<const Benchmark> AllBenchmarks() { return kBenchmarks; }

}  // namespace davit::cli
