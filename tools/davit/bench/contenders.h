// The ways in which Davit and the host's processor do a workload. Each borrows the workload.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_CONTENDERS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_CONTENDERS_H_

#include <cstdint>
#include <memory>

#include "davit/device.hpp"
#include "davit/pipeline.hpp"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {

enum class Pattern : uint8_t {
  kQueued,      // On device memory: one launch a call, and one wait after the last.
  kWaitEach,    // On device memory, with a wait after every launch.
  kHostToHost,  // From pageable host memory, and back to it.
};

std::unique_ptr<Contender> DavitContender(const Device& device, const Workload& workload,
                                          Pattern pattern, const PipelineOptions& options);

// The workload's own loop, on one thread.
std::unique_ptr<Contender> LoopContender(const Workload& workload);

// The least that a cache which confirms its hits can do: compare the inputs, and copy the output.
std::unique_ptr<Contender> CompareAndCopyContender(const Workload& workload);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_CONTENDERS_H_
