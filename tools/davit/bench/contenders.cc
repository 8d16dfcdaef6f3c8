#include "tools/davit/bench/contenders.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "davit/davit.hpp"
#include "tools/davit/bench/embedded.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {
namespace {

Pipeline PipelineFor(const Device& device, const Workload& workload,
                     const PipelineOptions& options) {
  const std::string file = workload.kernel + ".comp";
  return device.create_pipeline(Program::from_source(EmbeddedFile(file), file), options);
}

LaunchPlan LaunchFor(const Pipeline& pipeline, const Workload& workload) {
  return {.grid = {workload.groups}, .parameters = pipeline.parameters(workload.parameters)};
}

// Keeps the compiler from merging the repeats of a loop.
void EndRepeat() { std::atomic_signal_fence(std::memory_order_seq_cst); }

class DavitOnDevice : public Contender {
 public:
  DavitOnDevice(const Device& device, const Workload& workload, const PipelineOptions& options,
                bool waits_each)
      : Contender("Davit"),
        pipeline_(PipelineFor(device, workload, options)),
        queue_(device.create_queue()),
        waits_each_(waits_each) {
    for (const Workload::Words& input : workload.inputs) Upload(device, input);
    Upload(device, workload.BlankOutput());
    const std::vector<BufferRange> bindings(buffers_.begin(), buffers_.end());
    commands_.dispatch(pipeline_, LaunchFor(pipeline_, workload), bindings);
  }

  void Run(uint32_t repeats) override {
    for (uint32_t left = repeats; left > 0; --left) {
      const Ticket ticket = queue_.submit(commands_);
      if (waits_each_ || left == 1) ticket.wait();
    }
  }

  Workload::Words ReadOutput() override { return queue_.read<uint32_t>(buffers_.back()); }

 private:
  void Upload(const Device& device, Bytes bytes) {
    queue_.write(buffers_.emplace_back(device.create_buffer(bytes.size)), bytes);
  }

  Pipeline pipeline_;
  Queue queue_;
  bool waits_each_;
  std::vector<Buffer> buffers_;
  CommandList commands_;
};

class DavitOnHost : public Contender {
 public:
  DavitOnHost(const Device& device, const Workload& workload, const PipelineOptions& options)
      : Contender("Davit"),
        pipeline_(PipelineFor(device, workload, options)),
        launch_(LaunchFor(pipeline_, workload)),
        inputs_(workload.inputs.begin(), workload.inputs.end()),
        output_(workload.BlankOutput()) {}

  void Run(uint32_t repeats) override {
    for (uint32_t i = 0; i < repeats; ++i) dispatch_into(pipeline_, launch_, inputs_, {output_});
  }

  // Runs once more into a blank, since the first run may have taken another path than the timed
  // ones.
  Workload::Words ReadOutput() override {
    std::ranges::fill(output_, UINT32_MAX);
    Run(1);
    return output_;
  }

 private:
  Pipeline pipeline_;
  LaunchPlan launch_;
  std::vector<Bytes> inputs_;
  Workload::Words output_;
};

class HostLoop : public Contender {
 public:
  explicit HostLoop(const Workload& workload)
      : Contender("a C++ loop"), workload_(&workload), output_(workload.BlankOutput()) {}

  void Run(uint32_t repeats) override {
    for (uint32_t i = 0; i < repeats; ++i) {
      workload_->loop(workload_->inputs, output_);
      EndRepeat();
    }
  }

  Workload::Words ReadOutput() override { return output_; }

 private:
  const Workload* workload_;
  Workload::Words output_;
};

class CompareAndCopy : public Contender {
 public:
  explicit CompareAndCopy(const Workload& workload)
      : Contender("memcmp and memcpy"),
        workload_(&workload),
        kept_inputs_(workload.inputs),
        kept_output_(workload.BlankOutput()),
        output_(workload.BlankOutput()) {
    workload.loop(kept_inputs_, kept_output_);
  }

  void Run(uint32_t repeats) override {
    for (uint32_t i = 0; i < repeats; ++i) {
      if (kept_inputs_ == workload_->inputs) output_ = kept_output_;
      EndRepeat();
    }
  }

  Workload::Words ReadOutput() override { return output_; }

 private:
  const Workload* workload_;
  std::vector<Workload::Words> kept_inputs_;
  Workload::Words kept_output_;
  Workload::Words output_;
};

}  // namespace

std::unique_ptr<Contender> DavitContender(const Device& device, const Workload& workload,
                                          Pattern pattern, const PipelineOptions& options) {
  if (pattern == Pattern::kHostToHost)
    return std::make_unique<DavitOnHost>(device, workload, options);
  return std::make_unique<DavitOnDevice>(device, workload, options, pattern == Pattern::kWaitEach);
}

std::unique_ptr<Contender> LoopContender(const Workload& workload) {
  return std::make_unique<HostLoop>(workload);
}

std::unique_ptr<Contender> CompareAndCopyContender(const Workload& workload) {
  return std::make_unique<CompareAndCopy>(workload);
}

}  // namespace davit::cli
