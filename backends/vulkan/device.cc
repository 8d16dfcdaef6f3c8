#include "backends/vulkan/device.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/executable.h"
#include "backends/vulkan/grid_guard.h"
#include "backends/vulkan/host_dispatch.h"
#include "backends/vulkan/list.h"
#include "backends/vulkan/memory.h"
#include "backends/vulkan/queue.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

class Device final : public backend::Device {
 public:
  Device(std::unique_ptr<Context> context, std::unique_ptr<Memory> memory)
      : context_(std::move(context)), memory_(std::move(memory)) {}

  absl::StatusOr<std::shared_ptr<backend::Buffer>> CreateBuffer(DavitMemory memory,
                                                                uint64_t size) override {
    absl::StatusOr<std::shared_ptr<Buffer>> buffer = memory_->Allocate(memory, size);
    if (!absl::IsResourceExhausted(buffer.status())) return buffer;
    // Running work may hold buffers that the host has destroyed.
    queues_.Retire(absl::InfiniteDuration());
    memory_->Trim();
    return memory_->Allocate(memory, size);
  }

  absl::StatusOr<DavitMemoryBudget> Budget() override {
    DAVIT_RETURN_IF_ERROR(Health());
    queues_.Retire(absl::ZeroDuration());
    return memory_->Budget();
  }

  absl::Status Trim() override {
    queues_.Retire(absl::ZeroDuration());
    {
      const absl::MutexLock lock(&mutex_);
      idle_lanes_.clear();
    }
    memory_->Trim();
    return Health();
  }

  absl::StatusOr<std::unique_ptr<backend::Queue>> CreateQueue(
      const DavitQueueDesc& /*desc*/) override {
    return Queue::Create(workshop_, queues_);
  }

  absl::StatusOr<std::unique_ptr<backend::List>> Prepare(
      absl::Span<const backend::Command> commands) override {
    return List::Create(workshop_, commands);
  }

  absl::StatusOr<std::shared_ptr<backend::Executable>> Compile(
      const backend::Program& program) override {
    return Executable::Create(*context_, program);
  }

  absl::Status Dispatch(absl::Span<const backend::HostDispatch> batch,
                        absl::FunctionRef<absl::Status()> deliver) override {
    DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Queue> lane, TakeLane());
    // A lane that fails is dropped, and with it the buffers that it holds.
    DAVIT_RETURN_IF_ERROR(DispatchOnHostMemory(batch, deliver, *lane, *memory_));
    const absl::MutexLock lock(&mutex_);
    idle_lanes_.push_back(std::move(lane));
    return absl::OkStatus();
  }

  absl::Status Health() const override { return context_->Health(); }

  void AppendCounters(std::vector<DavitCounter>& counters) const override {
    memory_->AppendCounters(counters);
  }

 private:
  // A queue for one `dispatch` at a time.
  absl::StatusOr<std::unique_ptr<Queue>> TakeLane() {
    const absl::MutexLock lock(&mutex_);
    if (idle_lanes_.empty()) return Queue::Create(workshop_, queues_);
    std::unique_ptr<Queue> lane = std::move(idle_lanes_.back());
    idle_lanes_.pop_back();
    return lane;
  }

  const std::unique_ptr<Context> context_;
  const std::unique_ptr<Memory> memory_;
  GridGuard grid_guard_{*context_};
  absl::Mutex replaying_;
  const Workshop workshop_ = {*context_, *memory_, grid_guard_, replaying_};
  OpenQueues queues_;
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Queue>> idle_lanes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<backend::Device>> CreateDevice(const Driver& driver,
                                                              const Properties& properties) {
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Context> context, Context::Open(driver, properties));
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Memory> memory, Memory::Create(*context));
  return std::make_unique<Device>(std::move(context), std::move(memory));
}

}  // namespace davit::vulkan
