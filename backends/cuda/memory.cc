#include "backends/cuda/memory.h"

#include <cstddef>
#include <vector>

#include "backends/cuda/foreign_memory.h"
#include "backends/cuda/memory_source.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// How much freed memory is kept from other users of the machine.
constexpr uint64_t kIdlePinnedBytes = 512 << 20;
constexpr uint64_t kIdleManagedBytes = 64 << 20;
uint64_t IdleDeviceBytes(const Context& context) { return context.properties().memory_bytes / 16; }

}  // namespace

absl::StatusOr<std::shared_ptr<Memory>> Memory::Create(Context& context) {
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<MemorySource> source,
                         MakeDeviceSource(context, IdleDeviceBytes(context)));
  auto memory = std::make_shared<Memory>(context, std::move(source));
  context.AddHoarder(memory);
  return memory;
}

Memory::Memory(Context& context, std::unique_ptr<MemorySource> device_source)
    : context_(context),
      device_(std::move(device_source), IdleDeviceBytes(context), *this),
      pinned_(MakePinnedSource(context), kIdlePinnedBytes, *this),
      managed_(MakeManagedSource(context), kIdleManagedBytes, *this) {}

absl::StatusOr<std::shared_ptr<backend::Buffer>> Memory::Allocate(DavitMemory kind, uint64_t size) {
  DAVIT_ASSIGN_OR_RETURN(Block block, PoolOf(kind).Take(size));
  const uint64_t address = block.address();
  return std::make_shared<Buffer>(shared_from_this(), kind, address, size, std::move(block));
}

absl::StatusOr<std::shared_ptr<backend::Buffer>> Memory::Import(DavitMemory kind, uint64_t address,
                                                                uint64_t size) {
  if (size != 0) DAVIT_RETURN_IF_ERROR(CheckImportable(context_, kind, address, size));
  return std::make_shared<Buffer>(shared_from_this(), kind, address, size, Block());
}

absl::StatusOr<DavitMemoryBudget> Memory::Budget() {
  ReturnBlocks();
  size_t free = 0;
  size_t total = 0;
  DAVIT_RETURN_IF_ERROR(
      context_.Check(context_.driver().MemGetInfo(&free, &total), "ask for free memory"));
  const BlockPool::Usage usage = device_.usage();
  DAVIT_ASSIGN_OR_RETURN(const uint64_t kept, device_.source().KeptBytes());
  return DavitMemoryBudget{.total_bytes = total,
                           .available_bytes = free + usage.idle_bytes + kept,
                           .used_bytes = usage.used_bytes,
                           .idle_bytes = usage.idle_bytes + kept};
}

void Memory::Trim() {
  ReturnBlocks();
  for (BlockPool* pool : {&device_, &pinned_, &managed_}) pool->Trim();
}

void Memory::ShareWith(Context& peer) {
  const CUdevice device = peer.properties().device;
  const absl::MutexLock lock(&peers_mutex_);
  if (!peers_.insert(device).second) return;
  int can = 0;
  if (context_.driver().DeviceCanAccessPeer(&can, device, context_.properties().device) ==
          CUDA_SUCCESS &&
      can != 0) {
    device_.source().ShareWith(device);
  }
}

void Memory::Watch(Timeline& timeline) {
  const absl::MutexLock lock(&timelines_mutex_);
  timelines_.insert(&timeline);
}

void Memory::Forget(Timeline& timeline) {
  const absl::MutexLock lock(&timelines_mutex_);
  timelines_.erase(&timeline);
}

// In these two, a fault is sticky, so the call that follows reports it.

void Memory::ReturnBlocks() {
  const absl::MutexLock lock(&timelines_mutex_);
  for (Timeline* timeline : timelines_) timeline->Collect().IgnoreError();
}

void Memory::GiveUpMemory() {
  std::vector<std::shared_ptr<const Event>> ends;
  {
    const absl::MutexLock lock(&timelines_mutex_);
    for (Timeline* timeline : timelines_) {
      ends.push_back(timeline->EventFor(timeline->newest()).value_or(nullptr));
    }
  }
  // Outside the lock, so that other threads may allocate, and make queues, meanwhile.
  for (const std::shared_ptr<const Event>& end : ends) {
    if (end != nullptr) end->Synchronize().IgnoreError();
  }
  ends.clear();
  Trim();
}

BlockPool& Memory::PoolOf(DavitMemory kind) {
  if (kind == DAVIT_MEMORY_DEVICE) return device_;
  return kind == DAVIT_MEMORY_HOST ? pinned_ : managed_;
}

}  // namespace davit::cuda
