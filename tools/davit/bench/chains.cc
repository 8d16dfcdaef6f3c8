#include "tools/davit/bench/chains.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "davit/davit.hpp"
#include "tools/davit/bench/contenders.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/raw_cuda.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {
namespace {

// An updated chain has other increments at every run, and the workload's only when it is checked.
class ChainContender : public Contender {
 protected:
  ChainContender(std::string name, const Chain& chain, ChainStyle style)
      : Contender(std::move(name)), style_(style), checked_(chain), chain_(chain) {
    if (style == ChainStyle::kUpdated) ++chain_.first_increment;
  }

  ChainStyle style() const { return style_; }
  const Chain& chain() const { return chain_; }
  void ChangeIncrements() { ++chain_.first_increment; }
  void RunCheckedChain() {
    if (style_ == ChainStyle::kUpdated) chain_.first_increment = checked_.first_increment - 1;
    Run(1);
  }

 private:
  ChainStyle style_;
  Chain checked_;
  Chain chain_;
};

class DavitChain : public ChainContender {
 public:
  DavitChain(const Device& device, const Workload& workload, const Chain& steps, ChainStyle how)
      : ChainContender("Davit", steps, how),
        workload_(&workload),
        pipeline_(PipelineFor(device, workload)),
        queue_(device.create_queue()),
        state_(device.create_buffer(Bytes(workload.inputs[0]).size)) {
    queue_.write(state_, workload.inputs[0]);
    if (how == ChainStyle::kRounds) {
      LaunchPlan launch = LaunchOf(0);
      launch.fixpoint_iterations = Chain::kSteps;
      commands_.dispatch(pipeline_, launch, {state_});
      return;
    }
    for (uint32_t step = 0; step < Chain::kSteps; ++step) {
      commands_.dispatch(pipeline_, LaunchOf(step), {state_});
      updates_.push_back({.index = step, .launch = LaunchOf(step)});
    }
    list_ = device.prepare(commands_);
  }

  void Run(uint32_t repeats) override {
    for (uint32_t i = 0; i < repeats; ++i) {
      if (!list_) {
        queue_.run(commands_);
        continue;
      }
      if (style() == ChainStyle::kUpdated) Update(*list_);
      queue_.run(*list_);
    }
  }

  Workload::Words ReadOutput() override {
    queue_.write(state_, workload_->inputs[0]);
    RunCheckedChain();
    return queue_.read<uint32_t>(state_);
  }

 private:
  LaunchPlan LaunchOf(uint32_t step) const {
    return {.grid = {workload_->groups}, .parameters = Parameters::of(chain().Increment(step))};
  }

  void Update(PreparedList& list) {
    ChangeIncrements();
    for (ListUpdate& update : updates_) {
      const uint32_t increment = chain().Increment(update.index);
      if (!update.launch) continue;
      std::memcpy(update.launch->parameters.bytes.data(), &increment, sizeof(increment));
    }
    list.update(updates_);
  }

  const Workload* workload_;
  Pipeline pipeline_;
  Queue queue_;
  Buffer state_;
  CommandList commands_;
  std::optional<PreparedList> list_;
  std::vector<ListUpdate> updates_;
};

const char* RawChainName(ChainStyle style) {
  if (style == ChainStyle::kRounds) return "raw launches";
  return style == ChainStyle::kUpdated ? "raw graph, updated" : "raw graph";
}

class RawChain : public ChainContender {
 public:
  RawChain(uint32_t ordinal, const Workload& workload, const Chain& steps, ChainStyle how)
      : ChainContender(RawChainName(how), steps, how),
        workload_(&workload),
        device_(ordinal),
        count_(static_cast<uint32_t>(workload.output_words)) {
    const RawDevice::Scope scope(device_);
    kernel_ = {.function = device_.LoadKernel("small_twins.ptx", workload.kernel),
               .grid = {workload.groups, 1, 1},
               .block = {workload.group_size, 1, 1},
               .arguments = arguments_.data()};
    state_ = device_.CreateBuffer(workload.inputs[0]);
    if (how != ChainStyle::kRounds) BuildGraph(graphs_.emplace());
  }

  void Run(uint32_t repeats) override {
    const RawDevice::Scope scope(device_);
    for (uint32_t i = 0; i < repeats; ++i) {
      if (graphs_) {
        if (style() == ChainStyle::kUpdated) Update(*graphs_);
        graphs_->launch(executable_, device_.stream());
      } else {
        LaunchEach();
      }
      device_.synchronize(device_.stream());
    }
  }

  Workload::Words ReadOutput() override {
    const RawDevice::Scope scope(device_);
    Workload::Words words = workload_->inputs[0];
    device_.upload(state_, words.data(), std::span(words).size_bytes(), device_.stream());
    RunCheckedChain();
    device_.download(words.data(), state_, std::span(words).size_bytes(), device_.stream());
    device_.synchronize(device_.stream());
    return words;
  }

 private:
  // The driver copies the arguments at each call that takes them.
  void BuildGraph(const RawGraphs& graphs) {
    RawCuda::Handle graph = nullptr;
    graphs.create(&graph, 0);
    device_.Own(graphs.destroy.Later(graph));
    for (uint32_t step = 0; step < Chain::kSteps; ++step) {
      increment_ = chain().Increment(step);
      const RawCuda::Handle* previous = step == 0 ? nullptr : &nodes_[step - 1];
      graphs.add_kernel(&nodes_[step], graph, previous, step == 0 ? 0 : 1, &kernel_);
    }
    graphs.instantiate(&executable_, graph, 0);
    device_.Own(graphs.destroy_executable.Later(executable_));
  }

  void Update(const RawGraphs& graphs) {
    ChangeIncrements();
    for (uint32_t step = 0; step < Chain::kSteps; ++step) {
      increment_ = chain().Increment(step);
      graphs.set_kernel(executable_, nodes_[step], &kernel_);
    }
  }

  void LaunchEach() {
    for (uint32_t step = 0; step < Chain::kSteps; ++step) {
      increment_ = chain().Increment(step);
      device_.launch(kernel_.function, kernel_.grid[0], 1, 1, kernel_.block[0], 1, 1, 0,
                     device_.stream(), kernel_.arguments, nullptr);
    }
  }

  const Workload* workload_;
  RawDevice device_;
  std::optional<RawGraphs> graphs_;
  RawCuda::Address state_ = 0;
  uint32_t increment_ = 0;
  uint32_t count_;
  std::array<void*, 3> arguments_ = {&state_, &increment_, &count_};
  RawCuda::KernelNode kernel_;
  std::array<RawCuda::Handle, Chain::kSteps> nodes_{};
  RawCuda::Handle executable_ = nullptr;
};

}  // namespace

std::unique_ptr<Contender> DavitChainContender(const Device& device, const Workload& workload,
                                               const Chain& chain, ChainStyle style) {
  return std::make_unique<DavitChain>(device, workload, chain, style);
}

std::unique_ptr<Contender> RawChainContender(uint32_t ordinal, const Workload& workload,
                                             const Chain& chain, ChainStyle style) {
  return std::make_unique<RawChain>(ordinal, workload, chain, style);
}

}  // namespace davit::cli
