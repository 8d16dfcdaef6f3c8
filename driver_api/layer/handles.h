// The handles that hosts hold. Each names a slot and a generation, never an address, so one that is
// stale, of another kind or made up is an error. Using one takes no lock.

#ifndef DAVIT_DRIVER_API_LAYER_HANDLES_H_
#define DAVIT_DRIVER_API_LAYER_HANDLES_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace davit::driver {

enum class Kind : uint8_t { kBackend = 1, kDevice, kBuffer, kPipeline, kQueue, kList, kTask };

struct Slot;

// Lives while its handle is open, a call uses it, or a child of it lives.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  // Destroys the plugin's object, as the destructor otherwise would, and says how that went.
  virtual absl::Status Close() = 0;

 private:
  friend class Handles;
  Slot* slot_ = nullptr;
};

// A cache line each, so that threads with objects of their own share nothing.
struct alignas(64) Slot {
  // The tag of the slot's handle, whether that is open, and the number of references.
  std::atomic<uint64_t> state = 0;
  std::unique_ptr<Object> object;
  uint32_t index = 0;
  Slot* next_free = nullptr;
};

// One table for the process. It is never destroyed, so objects may be alive at exit.
class Handles {
 public:
  static absl::StatusOr<void*> Open(Kind kind, std::unique_ptr<Object> object);
  // Ends the object now, or else when its last reference goes.
  static absl::Status Close(Kind kind, const void* handle);

  // Takes a reference. Null unless `handle` is an open one of that kind.
  [[gnu::always_inline]] static Object* Acquire(Kind kind, const void* handle) {
    const auto bits = reinterpret_cast<uint64_t>(handle);
    Slot* slot = KindOf(bits) == kind ? Find(bits & kIndexMask) : nullptr;
    if (slot == nullptr) return nullptr;
    const uint64_t empty = (bits & ~kIndexMask) | kOpen;
    uint64_t state = slot->state.load(std::memory_order_relaxed);
    do {
      // One comparison covers the generation, the kind, being open, and room in the count.
      if (state - empty >= kCountMask) return nullptr;
    } while (!slot->state.compare_exchange_weak(state, state + 1, std::memory_order_acquire,
                                                std::memory_order_relaxed));
    return slot->object.get();
  }

  // For a caller that has a reference already.
  static void Retain(Object& object) {
    object.slot_->state.fetch_add(1, std::memory_order_relaxed);
  }

  [[gnu::always_inline]] static void Release(Object& object) {
    Slot& slot = *object.slot_;
    if ((slot.state.fetch_sub(1, std::memory_order_acq_rel) & kIndexMask) == 1) [[unlikely]] {
      Recycle(slot);
    }
  }

  // Why Acquire gave null.
  [[gnu::cold]] static absl::Status Refusal(Kind kind, const void* handle);

 private:
  // A handle is generation:32, kind:4, index:28. A state is generation:32, kind:4, open:1,
  // count:27.
  static constexpr int kKindShift = 28;
  static constexpr int kGenerationShift = 32;
  static constexpr uint64_t kIndexMask = (uint64_t{1} << kKindShift) - 1;
  static constexpr uint64_t kOpen = uint64_t{1} << (kKindShift - 1);
  static constexpr uint64_t kCountMask = kOpen - 1;
  static constexpr uint64_t kChunkSlots = 1024;
  static constexpr uint64_t kChunkCount = 16384;
  static_assert(sizeof(void*) == sizeof(uint64_t));

  static Kind KindOf(uint64_t bits) { return static_cast<Kind>(bits >> kKindShift & 15); }

  [[gnu::always_inline]] static Slot* Find(uint64_t index) {
    if (index >= kChunkSlots * kChunkCount) return nullptr;
    Slot* chunk = chunks_[index / kChunkSlots].load(std::memory_order_acquire);
    return chunk == nullptr ? nullptr : chunk + index % kChunkSlots;
  }

  static Slot* TakeFreeSlot();
  static void Recycle(Slot& slot);

  static std::array<std::atomic<Slot*>, kChunkCount> chunks_;
};

// One reference. T names its `kKind` and its `Handle` type.
template <typename T>
class Ref {
 public:
  // Empty unless the handle is good: see Handles::Refusal.
  explicit Ref(typename T::Handle handle)
      : object_(static_cast<T*>(Handles::Acquire(T::kKind, handle))) {}
  explicit Ref(T& object) : object_(&object) { Handles::Retain(object); }
  Ref(const Ref&) = delete;
  Ref& operator=(const Ref&) = delete;
  ~Ref() {
    if (object_ != nullptr) Handles::Release(*object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

 private:
  T* object_;
};

// Declares `name`, a reference to the T behind `handle`, or returns why there is none.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
#define DAVIT_ACQUIRE(T, name, handle) \
  const Ref<T> name(handle);           \
  if (name.get() == nullptr) return Handles::Refusal(T::kKind, handle)
// NOLINTEND(bugprone-macro-parentheses)

template <typename T>
absl::Status Publish(std::unique_ptr<T> object, typename T::Handle* handle) {
  const absl::StatusOr<void*> opened = Handles::Open(T::kKind, std::move(object));
  if (opened.ok()) *handle = static_cast<typename T::Handle>(*opened);
  return opened.status();
}

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_HANDLES_H_
