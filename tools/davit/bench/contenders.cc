#include "tools/davit/bench/contenders.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "davit/davit.hpp"
#include "tools/davit/bench/embedded.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {
namespace {

LaunchPlan LaunchFor(const Pipeline& pipeline, const Workload& workload) {
  return {.grid = {workload.groups}, .parameters = pipeline.parameters(workload.parameters)};
}

// Keeps the compiler from merging the repeats of a loop.
void EndRepeat() { std::atomic_signal_fence(std::memory_order_seq_cst); }

class DavitOnDevice : public Contender {
 public:
  DavitOnDevice(const Device& device, const Workload& workload, Pipeline pipeline,
                const LaunchPlan& launch, Pattern pattern, std::string name = "Davit")
      : Contender(std::move(name)),
        pipeline_(std::move(pipeline)),
        queue_(device.create_queue()),
        waits_each_(pattern == Pattern::kWaitEach) {
    for (const Workload::Words& input : workload.inputs) Upload(device, input);
    Upload(device, workload.BlankOutput());
    const std::vector<BufferRange> bindings(buffers_.begin(), buffers_.end());
    commands_.dispatch(pipeline_, launch, bindings);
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
  DavitOnHost(const Device& device, HostArrays& arrays, OutputCache mode, std::string name)
      : Contender(std::move(name)),
        arrays_(&arrays),
        pipeline_(PipelineFor(device, arrays.workload(), {.output_cache = mode})) {
    for (size_t item = 0; item < arrays.workload().items; ++item) {
      Dispatch& dispatch =
          batch_.emplace_back(Dispatch{.pipeline = &pipeline_,
                                       .launch = LaunchFor(pipeline_, arrays.workload()),
                                       .outputs = {arrays.output(item)}});
      for (size_t index = 0; index < arrays.inputs().size(); ++index) {
        dispatch.inputs.emplace_back(arrays.input(index, item));
      }
    }
  }

  void Run(uint32_t repeats) override {
    const Dispatch& first = batch_.front();
    for (uint32_t i = 0; i < repeats; ++i) {
      arrays_->BeginRun();
      if (batch_.size() == 1) {
        dispatch_into(pipeline_, first.launch, first.inputs, first.outputs);
      } else {
        dispatch_into(batch_);
      }
    }
  }

  Workload::Words ReadOutput() override { return arrays_->Rerun(*this); }

 private:
  HostArrays* arrays_;
  Pipeline pipeline_;
  std::vector<Dispatch> batch_;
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
  explicit CompareAndCopy(HostArrays& arrays)
      : Contender("memcmp and memcpy"),
        arrays_(&arrays),
        kept_inputs_(arrays.inputs()),
        kept_output_(arrays.output()) {
    arrays.workload().loop(kept_inputs_, kept_output_);
  }

  void Run(uint32_t repeats) override {
    const auto same = [](std::span<const uint32_t> kept, std::span<const uint32_t> given) {
      return std::memcmp(kept.data(), given.data(), kept.size_bytes()) == 0;
    };
    const std::span<uint32_t> output = arrays_->output();
    for (uint32_t i = 0; i < repeats; ++i) {
      if (std::ranges::equal(kept_inputs_, arrays_->inputs(), same)) {
        std::memcpy(output.data(), kept_output_.data(), output.size_bytes());
      }
      EndRepeat();
    }
  }

  Workload::Words ReadOutput() override { return arrays_->Rerun(*this); }

 private:
  HostArrays* arrays_;
  std::vector<Workload::Words> kept_inputs_;
  Workload::Words kept_output_;
};

}  // namespace

HostArrays::HostArrays(const Workload& workload, std::optional<size_t> changing_word)
    : workload_(&workload),
      changing_word_(changing_word),
      inputs_(workload.inputs),
      output_(workload.BlankOutput()) {}

void HostArrays::BeginRun() {
  if (!changing_word_) return;
  const uint32_t word = AsWord(2) + runs_++;  // Above any of the random floats.
  for (size_t item = 0; item < workload_->items; ++item) input(0, item)[*changing_word_] = word;
}

Workload::Words HostArrays::Rerun(Contender& contender) {
  changing_word_.reset();
  std::ranges::copy(workload_->inputs[0], inputs_[0].begin());
  std::ranges::fill(output_, UINT32_MAX);
  contender.Run(1);
  return output_;
}

std::span<uint32_t> HostArrays::Slice(Workload::Words& words, size_t item) const {
  const size_t length = words.size() / workload_->items;
  return std::span(words).subspan(item * length, length);
}

Pipeline PipelineFor(const Device& device, const Workload& workload,
                     const PipelineOptions& options) {
  const std::string file = workload.kernel + ".comp";
  return device.create_pipeline(Program::from_source(EmbeddedFile(file), file), options);
}

std::unique_ptr<Contender> QueueContender(const Device& device, const Workload& workload,
                                          Pattern pattern, std::string name) {
  Pipeline pipeline = PipelineFor(device, workload);
  const LaunchPlan launch = LaunchFor(pipeline, workload);
  return std::make_unique<DavitOnDevice>(device, workload, std::move(pipeline), launch, pattern,
                                         std::move(name));
}

std::unique_ptr<Contender> NativeContender(const Device& device, const Workload& workload,
                                           Pattern pattern) {
  constexpr const char* kFile = "small_twins.ptx";
  Pipeline pipeline = device.create_pipeline(Program::from_source(EmbeddedFile(kFile), kFile),
                                             {.entry_point = workload.kernel});
  LaunchPlan launch = {.grid = {workload.groups}, .workgroup_size = {workload.group_size, 1, 1}};
  const auto scalars = std::as_bytes(std::span(workload.twin_arguments));
  launch.parameters.bytes.assign(scalars.begin(), scalars.end());
  return std::make_unique<DavitOnDevice>(device, workload, std::move(pipeline), launch, pattern);
}

std::unique_ptr<Contender> DispatchContender(const Device& device, HostArrays& arrays,
                                             OutputCache mode, std::string name) {
  return std::make_unique<DavitOnHost>(device, arrays, mode, std::move(name));
}

std::unique_ptr<Contender> LoopContender(const Workload& workload) {
  return std::make_unique<HostLoop>(workload);
}

std::unique_ptr<Contender> CompareAndCopyContender(HostArrays& arrays) {
  return std::make_unique<CompareAndCopy>(arrays);
}

}  // namespace davit::cli
