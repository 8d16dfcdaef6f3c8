#include "driver_api/layer/handles.h"

#include <cstddef>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "driver_api/errors.h"

namespace davit::driver {
namespace {

// Generations start here, so that a small integer or a real address is never a handle.
constexpr uint64_t kFirstGeneration = 0x1da71700;

struct FreeSlots {
  absl::Mutex mutex;
  Slot* first ABSL_GUARDED_BY(mutex) = nullptr;
  uint32_t used ABSL_GUARDED_BY(mutex) = 0;  // Slots from here on have never been handed out.
};

FreeSlots& TheFreeSlots() {
  static auto* const slots = std::make_unique<FreeSlots>().release();
  return *slots;
}

const char* NameOfKind(Kind kind) {
  constexpr std::array<const char*, 7> kNames = {"backend", "device", "buffer", "pipeline",
                                                 "queue",   "list",   "task"};
  return kNames[static_cast<size_t>(kind) - 1];
}

}  // namespace

std::array<std::atomic<Slot*>, Handles::kChunkCount> Handles::chunks_;

Slot* Handles::TakeFreeSlot() {
  FreeSlots& free = TheFreeSlots();
  const absl::MutexLock lock(&free.mutex);
  if (free.first != nullptr) return std::exchange(free.first, free.first->next_free);
  if (free.used == kChunkSlots * kChunkCount) return nullptr;
  if (free.used % kChunkSlots == 0) {
    Slot* chunk = std::make_unique<std::array<Slot, kChunkSlots>>().release()->data();
    chunks_[free.used / kChunkSlots].store(chunk, std::memory_order_release);
  }
  Slot* slot = Find(free.used);
  slot->index = free.used++;
  slot->state.store((kFirstGeneration - 1) << kGenerationShift, std::memory_order_relaxed);
  return slot;
}

absl::StatusOr<void*> Handles::Open(Kind kind, std::unique_ptr<Object> object) {
  Slot* slot = TakeFreeSlot();
  if (slot == nullptr) {
    return PastLimit("%d objects are alive, which is the limit; destroy some",
                     kChunkSlots * kChunkCount);
  }
  object->slot_ = slot;
  slot->object = std::move(object);
  const uint64_t generation = (slot->state.load(std::memory_order_relaxed) >> kGenerationShift) + 1;
  const uint64_t tag = generation << kGenerationShift | static_cast<uint64_t>(kind) << kKindShift;
  slot->state.store(tag | kOpen, std::memory_order_release);
  return reinterpret_cast<void*>(tag | slot->index);  // NOLINT(performance-no-int-to-ptr)
}

absl::Status Handles::Close(Kind kind, const void* handle) {
  if (handle == nullptr) return absl::OkStatus();
  Object* object = Acquire(kind, handle);
  if (object == nullptr) return Refusal(kind, handle);
  const uint64_t before = object->slot_->state.fetch_and(~kOpen, std::memory_order_acq_rel);
  absl::Status status;
  if ((before & kOpen) == 0) {
    status = Refusal(kind, handle);  // Another thread closed it first.
  } else if ((before & kCountMask) == 1) {
    status = object->Close();
  }
  Release(*object);
  return status;
}

void Handles::Recycle(Slot& slot) {
  slot.object.reset();
  // A slot that has used up its generations is retired, so no handle ever comes back to life.
  if (slot.state.load(std::memory_order_relaxed) >> kGenerationShift == UINT32_MAX) return;
  FreeSlots& free = TheFreeSlots();
  const absl::MutexLock lock(&free.mutex);
  slot.next_free = std::exchange(free.first, &slot);
}

absl::Status Handles::Refusal(Kind kind, const void* handle) {
  const char* wanted = NameOfKind(kind);
  if (handle == nullptr) return Invalid("the %s handle is null", wanted);
  const auto bits = reinterpret_cast<uint64_t>(handle);
  const Slot* slot = Find(bits & kIndexMask);
  const Kind given = KindOf(bits);
  const uint64_t generation = bits >> kGenerationShift;
  if (slot == nullptr || given < Kind::kBackend || given > Kind::kTask ||
      generation < kFirstGeneration ||
      generation > slot->state.load(std::memory_order_relaxed) >> kGenerationShift) {
    return Invalid("0x%x is not a %s handle that libdavit gave out", bits, wanted);
  }
  if (given != kind)
    return Invalid("a %s handle was given in place of a %s handle", NameOfKind(given), wanted);
  return Invalid("the %s handle is stale: the %s has been destroyed", wanted, wanted);
}

}  // namespace davit::driver
