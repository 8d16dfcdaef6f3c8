// The ways in which Davit and the host's processor do a workload. Each borrows its arguments.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_CONTENDERS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_CONTENDERS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "davit/device.hpp"
#include "davit/pipeline.hpp"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {

// Of launches on device memory.
enum class Pattern : uint8_t {
  kQueued,    // One launch a call, and one wait after the last.
  kWaitEach,  // A wait after every launch.
};

// A workload in pageable memory. Both sides of a row share one, so that neither gains by where its
// arrays lie.
class HostArrays {
 public:
  // With `changing_word`, that word of each item's first input is new at every run.
  explicit HostArrays(const Workload& workload, std::optional<size_t> changing_word = {});

  const Workload& workload() const { return *workload_; }
  const std::vector<Workload::Words>& inputs() const { return inputs_; }
  Workload::Words& output() { return output_; }
  std::span<uint32_t> input(size_t index, size_t item) { return Slice(inputs_[index], item); }
  std::span<uint32_t> output(size_t item) { return Slice(output_, item); }

  void BeginRun();
  // Runs `contender` once more, on the workload's own inputs and into a blank output, since its
  // first run may have taken another path than the timed ones. The inputs change no more.
  Workload::Words Rerun(Contender& contender);

 private:
  std::span<uint32_t> Slice(Workload::Words& words, size_t item) const;

  const Workload* workload_;
  std::optional<size_t> changing_word_;
  uint32_t runs_ = 0;
  std::vector<Workload::Words> inputs_;
  Workload::Words output_;
};

Pipeline PipelineFor(const Device& device, const Workload& workload,
                     const PipelineOptions& options = {});

std::unique_ptr<Contender> QueueContender(const Device& device, const Workload& workload,
                                          Pattern pattern, std::string name = "Davit");
// Davit runs the workload's kernel from small_twins.ptx.
std::unique_ptr<Contender> NativeContender(const Device& device, const Workload& workload,
                                           Pattern pattern);
// `dispatch_into`, singly or as a batch.
std::unique_ptr<Contender> DispatchContender(const Device& device, HostArrays& arrays,
                                             OutputCache mode, std::string name = "Davit");

// The workload's own loop, on one thread.
std::unique_ptr<Contender> LoopContender(const Workload& workload);

// The least that a cache which confirms its hits can do: compare the inputs, and copy the output.
std::unique_ptr<Contender> CompareAndCopyContender(HostArrays& arrays);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_CONTENDERS_H_
