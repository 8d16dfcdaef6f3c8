#include "backends/cuda/device.h"

#include <cstdint>
#include <list>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/counter.h"
#include "backends/cuda/block_pool.h"
#include "backends/cuda/clock.h"
#include "backends/cuda/executable.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/memory.h"
#include "backends/cuda/queue.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

constexpr uint64_t kIdlePinnedBytes = 512 << 20;

// How much freed device memory is kept from other users of the GPU.
uint64_t IdleDeviceBytes(const Properties& properties) { return properties.memory_bytes / 16; }

class Device final : public backend::Device {
 public:
  Device(Context& context, std::unique_ptr<MemorySource> source)
      : context_(context),
        device_memory_(std::move(source), IdleDeviceBytes(context.properties()), queues_),
        pinned_memory_(MakePinnedSource(context), kIdlePinnedBytes, queues_),
        clock_(context) {}

  absl::StatusOr<std::shared_ptr<backend::Buffer>> CreateBuffer(DavitMemory memory,
                                                                uint64_t size) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    BlockPool& pool = memory == DAVIT_MEMORY_HOST ? pinned_memory_ : device_memory_;
    DAVIT_ASSIGN_OR_RETURN(Block block, pool.Take(size));
    return std::make_shared<Buffer>(memory, size, std::move(block));
  }

  absl::StatusOr<std::unique_ptr<backend::Queue>> CreateQueue() override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Stream> stream, Stream::Create(context_));
    return std::make_unique<Queue>(std::move(stream), queues_, pinned_memory_, clock_);
  }

  absl::StatusOr<std::shared_ptr<backend::Executable>> Compile(
      const backend::Program& program) override {
    DAVIT_ASSIGN_OR_RETURN(ir::Module module, backend::Lower(program));
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    auto executable = Executable::Create(context_, std::move(module), variant_compiles_);
    if (!executable.ok()) return At(program.name(), executable.status());
    return *std::move(executable);
  }

  absl::Status Dispatch(absl::Span<const backend::HostDispatch> batch,
                        absl::FunctionRef<absl::Status()> deliver) override {
    const CurrentContext current(context_);
    DAVIT_RETURN_IF_ERROR(current.status());
    std::list<Lane> taken = TakeIdleLane();
    if (taken.empty()) {
      DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Stream> stream, Stream::Create(context_));
      taken.emplace_back(std::move(stream), device_memory_, pinned_memory_, lane_counters_);
    }
    const absl::Cleanup give_back = [&] { ReturnLane(taken); };
    return taken.front().Run(batch, deliver);
  }

  absl::Status Health() const override { return context_.Health(); }

  void AppendCounters(std::vector<DavitCounter>& counters) const override {
    counters.insert(counters.end(),
                    {{.name = "variant_compiles", .value = variant_compiles_.value()},
                     {.name = "mapped_bindings", .value = lane_counters_.mapped_bindings.value()},
                     {.name = "staged_bindings", .value = lane_counters_.staged_bindings.value()},
                     {.name = "device_allocations", .value = device_memory_.allocations()},
                     {.name = "device_bytes", .value = device_memory_.reserved_bytes()},
                     {.name = "pinned_allocations", .value = pinned_memory_.allocations()},
                     {.name = "pinned_bytes", .value = pinned_memory_.reserved_bytes()}});
  }

 private:
  // Lanes travel as the nodes of lists, so neither of these allocates or fails.
  std::list<Lane> TakeIdleLane() {
    std::list<Lane> taken;
    const absl::MutexLock lock(&mutex_);
    if (!idle_lanes_.empty()) taken.splice(taken.begin(), idle_lanes_, idle_lanes_.begin());
    return taken;
  }

  void ReturnLane(std::list<Lane>& taken) {
    const absl::MutexLock lock(&mutex_);
    idle_lanes_.splice(idle_lanes_.begin(), taken);
  }

  Context& context_;
  QueueSet queues_;
  BlockPool device_memory_;
  BlockPool pinned_memory_;
  Clock clock_;
  backend::Counter variant_compiles_;
  Lane::Counters lane_counters_;
  absl::Mutex mutex_;
  std::list<Lane> idle_lanes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<backend::Device>> CreateDevice(Context& context) {
  const CurrentContext current(context);
  DAVIT_RETURN_IF_ERROR(current.status());
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<MemorySource> source,
                         MakeDeviceSource(context, IdleDeviceBytes(context.properties())));
  return std::make_unique<Device>(context, std::move(source));
}

}  // namespace davit::cuda
