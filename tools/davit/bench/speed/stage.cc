#include "tools/davit/bench/speed/stage.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <thread>

#include "base/checked.h"

namespace davit::cli {
namespace {

using BufferRole = CaseBuffer::Role;

// After so many launches of one shape, `cuda` compiles code for it. See docs/caches.md.
constexpr uint32_t kLaunchesUntilHot = 128;
constexpr const char* kPendingCounter = "shape_compiles_pending";

uint64_t BytesOf(const CaseBuffer& buffer) { return buffer.words * sizeof(uint32_t); }

// No device asks more of a binding's offset.
uint64_t StrideOf(const CaseBuffer& accumulator) { return RoundUp(BytesOf(accumulator), 256); }

class Idler final : public Launcher {
 public:
  void Launch(const Queue& /*queue*/, CommandList& /*pending*/,
              const Operands& /*operands*/) override {}
};

}  // namespace

Stage::Stage(const Device& device, const KernelCase& problem)
    : device_(&device),
      problem_(&problem),
      seconds_per_tick_(device.info().timestamp_period_ns * 1e-9),
      queue_(device.create_queue()),
      timestamps_(device.create_buffer(2 * sizeof(uint64_t))) {
  for (const CaseBuffer& buffer : problem.buffers) {
    buffers_.push_back(device.create_buffer(buffer.role == BufferRole::kAccumulator
                                                ? StrideOf(buffer) * (kMostLaunches + 1)
                                                : BytesOf(buffer)));
  }
  UploadInputs();
}

void Stage::UploadInputs() const {
  for (size_t index = 0; index < buffers_.size(); ++index) {
    const CaseBuffer& buffer = problem_->buffers[index];
    if (buffer.role == BufferRole::kInput) queue_.write(buffers_[index], buffer.contents);
  }
}

void Stage::AddPoison(CommandList& commands) const {
  for (size_t index = 0; index < buffers_.size(); ++index) {
    if (problem_->buffers[index].role != BufferRole::kOutput) continue;
    commands.fill(buffers_[index], UINT32_MAX);
  }
}

void Stage::AddZeroing(CommandList& commands, uint32_t launches) const {
  for (size_t index = 0; index < buffers_.size(); ++index) {
    const CaseBuffer& buffer = problem_->buffers[index];
    if (buffer.role != BufferRole::kAccumulator) continue;
    commands.fill(buffers_[index].range(0, StrideOf(buffer) * launches), uint32_t{0});
  }
}

void Stage::Poison() const {
  CommandList commands;
  AddPoison(commands);
  queue_.run(commands);
}

void Stage::LaunchOnce(Launcher& launcher) {
  CommandList pending;
  AddPoison(pending);
  AddZeroing(pending, 1);
  launcher.Launch(queue_, pending, OperandsOf(0));
  queue_.run(pending);
  last_launch_ = 0;
}

double Stage::Time(Launcher& launcher, uint32_t launches) {
  CommandList pending;
  AddZeroing(pending, launches + 1);
  launcher.Launch(queue_, pending, OperandsOf(0));
  pending.timestamp(timestamps_.range(0, sizeof(uint64_t)));
  for (uint32_t launch = 1; launch <= launches; ++launch) {
    launcher.Launch(queue_, pending, OperandsOf(launch));
  }
  queue_.run(pending.timestamp(timestamps_.range(sizeof(uint64_t))));
  last_launch_ = launches;
  const std::vector<uint64_t> clock = queue_.read<uint64_t>(timestamps_);
  const uint64_t ticks = std::max<uint64_t>(clock[1] - clock[0], 1);
  return static_cast<double>(ticks) * seconds_per_tick_ / launches;
}

void Stage::Rehearse() {
  Idler idler;
  Poison();
  Time(idler, 1);
}

void Stage::ReachSteadyState(Launcher& launcher) {
  if (!device_->counters().contains(kPendingCounter)) return;
  for (uint32_t done = 0; done < kLaunchesUntilHot; done += kMostLaunches) {
    Time(launcher, kMostLaunches);
  }
  while (device_->counters().at(kPendingCounter) != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::vector<Workload::Words> Stage::ReadResults() const {
  const Operands last = OperandsOf(last_launch_);
  std::vector<Workload::Words> results(buffers_.size());
  for (size_t index = 0; index < buffers_.size(); ++index) {
    if (problem_->buffers[index].role == BufferRole::kInput) continue;
    results[index] = queue_.read<uint32_t>(last.ranges[index]);
  }
  return results;
}

Operands Stage::OperandsOf(uint32_t launch) const {
  Operands operands;
  for (size_t index = 0; index < buffers_.size(); ++index) {
    const CaseBuffer& buffer = problem_->buffers[index];
    const uint64_t offset = buffer.role == BufferRole::kAccumulator ? StrideOf(buffer) * launch : 0;
    operands.ranges.push_back(buffers_[index].range(offset, BytesOf(buffer)));
    operands.addresses.push_back(buffers_[index].address() + offset);
  }
  return operands;
}

bool IsRight(const KernelCase& problem, std::span<const Workload::Words> results) {
  std::vector<std::span<const uint32_t>> buffers;
  buffers.reserve(results.size());
  for (size_t index = 0; index < results.size(); ++index) {
    const CaseBuffer& buffer = problem.buffers[index];
    buffers.emplace_back(buffer.role == BufferRole::kInput ? buffer.contents : results[index]);
  }
  return problem.is_right(buffers);
}

}  // namespace davit::cli
