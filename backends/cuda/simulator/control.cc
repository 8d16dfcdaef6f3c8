#include "backends/cuda/simulator/control.h"

#include <mutex>
#include <utility>

#include "backends/cuda/simulator/machine.h"
#include "backends/cuda/simulator/schedule.h"

namespace davit::cuda::simulator {
namespace {

template <typename Body>
auto Locked(const Body& body) {
  Machine& machine = Machine::Get();
  const std::lock_guard lock(machine.mutex);
  return body(machine);
}

}  // namespace

void Configure(const Options& options) {
  Locked([&](Machine& machine) { machine.options = options; });
}

void Fail(const Failure& failure) {
  Locked([&](Machine& machine) {
    machine.failure = failure;
    machine.failed_call.clear();
  });
}

std::string FailedCall() {
  return Locked([](Machine& machine) { return machine.failed_call; });
}

void Recover() {
  Locked([](Machine& machine) {
    machine.failure.reset();
    for (const auto& context : machine.contexts) context->fault = CUDA_SUCCESS;
  });
}

void Hold(CUstream stream) {
  Locked([&](Machine& machine) {
    dynamic_cast<Stream&>(*machine.objects.at(reinterpret_cast<uint64_t>(stream))).held = true;
  });
}

void HoldAll() {
  Locked([](Machine& machine) { machine.all_held = true; });
}

void ReleaseAll() {
  Locked([](Machine& machine) {
    machine.all_held = false;
    for (const auto& [handle, stream] : machine.busy_streams) stream->held = false;
    for (const auto& [handle, object] : machine.objects) {
      if (auto* stream = dynamic_cast<Stream*>(object.get())) stream->held = false;
    }
    machine.progress.notify_all();
  });
}

void RunAll() {
  Locked([](Machine& machine) {
    for (const Point& end : PendingEnds(machine, nullptr)) RunTo(machine, end);
  });
}

void SetExecutor(Executor executor) {
  Locked([&](Machine& machine) { machine.executor = std::move(executor); });
}

uint64_t CallCount(const std::string& call) { return CallCounts()[call]; }

std::map<std::string, uint64_t> CallCounts() {
  return Locked([](Machine& machine) {
    std::map<std::string, uint64_t> counts;
    for (const auto& [name, count] : machine.call_counts) counts[std::string("cu") + name] += count;
    return counts;
  });
}

std::vector<Launch> Launches() {
  return Locked([](Machine& machine) {
    return std::vector<Launch>(machine.launches.begin(), machine.launches.end());
  });
}

std::vector<std::string> Violations() {
  return Locked([](Machine& machine) { return machine.violations; });
}

void ClearRecords() {
  Locked([](Machine& machine) {
    machine.call_counts.clear();
    machine.launches.clear();
    machine.violations.clear();
  });
}

std::map<std::string, uint64_t> LiveObjects() {
  return Locked([](Machine& machine) {
    constexpr std::array kMemoryNames = {"device memory", "pinned memory", "managed memory"};
    std::map<std::string, uint64_t> counts;
    for (const auto& [handle, object] : machine.objects) {
      if (object->kind != nullptr) ++counts[object->kind];
    }
    for (const auto& [address, allocation] : machine.allocations) {
      if (!allocation->freeing) ++counts[kMemoryNames[static_cast<size_t>(allocation->kind)]];
    }
    return counts;
  });
}

int PrimaryContextReferences(int device) {
  return Locked([&](Machine& machine) { return machine.contexts.at(device)->references; });
}

uint64_t UsedBytes(int device) {
  return Locked([&](Machine& machine) { return machine.used_bytes.at(device); });
}

void ShutDown() {
  Locked([](Machine& machine) {
    machine.shut_down = true;
    machine.progress.notify_all();
  });
}

}  // namespace davit::cuda::simulator
