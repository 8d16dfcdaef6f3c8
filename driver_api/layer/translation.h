// The state of one call that passes work on: the objects that it uses, and its arguments in the
// plugin's handles.

#ifndef DAVIT_DRIVER_API_LAYER_TRANSLATION_H_
#define DAVIT_DRIVER_API_LAYER_TRANSLATION_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "davit/abi.h"
#include "driver_api/errors.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"

namespace davit::driver {

// Each thread uses its storage again, so a call no larger than an earlier one allocates nothing.
struct TranslationStorage {
  struct Held {
    const void* handle;
    Object* object;
    Kind kind;
  };
  struct Extent {
    uintptr_t start;
    uint64_t size;
    const DavitBinding* binding;
  };

  std::vector<Held> held;
  std::vector<DavitCommand> commands;
  std::vector<DavitDispatch> items;
  std::vector<const Pipeline*> pipelines;  // By item.
  std::vector<DavitLaunchPlan> launches;
  std::vector<DavitBufferRange> ranges;
  std::vector<DavitWait> waits;
  std::vector<Extent> outputs;
  std::vector<std::shared_ptr<const void>> owned;  // Whatever else the rest points into.
};

// Two ranges whose buffers are both the host's handles, or both the plugin's.
inline bool Overlap(const DavitBufferRange& left, const DavitBufferRange& right) {
  return left.buffer != nullptr && left.buffer == right.buffer &&
         std::max(left.offset, right.offset) <
             std::min(left.offset + left.size, right.offset + right.size);
}

// For messages. `start` is from Translation::Translate.
std::string DescribeOffset(const DavitBufferRange& range, uint64_t start);

// Which devices an object may belong to.
enum class Reach : uint8_t { kOwnDevice, kPeers };

// Keeps every object that it finds alive until it ends, whatever other threads destroy.
class Translation {
 public:
  explicit Translation(Device& device);
  Translation(const Translation&) = delete;
  Translation& operator=(const Translation&) = delete;
  ~Translation();

  Device& device() const { return device_; }
  // Empty at first.
  TranslationStorage& storage() const { return *storage_; }

  // Null unless it is a live object within reach: see Refusal.
  template <typename T>
  T* Find(typename T::Handle handle, Reach reach = Reach::kOwnDevice) {
    T* object = static_cast<T*>(Hold(T::kKind, handle));
    if (object == nullptr || object->device.get() == &device_) return object;
    return reach == Reach::kPeers && IsPeer(*object->device) ? object : nullptr;
  }

  template <typename T>
  [[gnu::cold]] absl::Status Refusal(typename T::Handle handle, const char* noun,
                                     Reach reach = Reach::kOwnDevice) const {
    DAVIT_ACQUIRE(T, object, handle);
    if (reach == Reach::kPeers) return WhyNoPeer(*object->device, noun);
    return Invalid("the %s belongs to another device", noun);
  }

  // Checks that `range` lies in a buffer within reach, and puts the plugin's handle in it. Sets
  // `start` to a number that is as aligned as the range is.
  absl::Status Translate(DavitBufferRange& range, uint64_t& start, Reach reach = Reach::kOwnDevice);
  // The same for a range of each binding, which must be aligned too. Appends them to `ranges`.
  absl::Status TranslateBindings(absl::Span<const DavitBinding* const> bindings,
                                 const DavitBufferRange* given);

  // Also finds the objects that `lender` holds, though the host may have destroyed their handles.
  void BorrowFrom(const Translation* lender) { lender_ = lender; }
  // Lets it outlive the call: copies all that it points to, but the memory of inputs and outputs.
  void CopyBorrowed();

 private:
  // A long list mostly repeats a few objects, and looking back over this many costs less than two
  // atomic operations.
  static constexpr size_t kLookBack = 8;

  [[gnu::always_inline]] Object* Hold(Kind kind, const void* handle) {
    std::vector<TranslationStorage::Held>& held = storage_->held;
    if (held.size() >= kLookBack) {
      if (Object* object = FindHeld(kind, handle)) return object;
    }
    // Room first: a reference must not be lost to a failed allocation.
    Object*& object = held.emplace_back(handle, nullptr, kind).object;
    object = Handles::Acquire(kind, handle);
    if (object == nullptr && lender_ != nullptr) [[unlikely]] {
      object = Borrow(kind, handle);
    }
    return object;
  }
  Object* FindHeld(Kind kind, const void* handle) const;
  Object* Borrow(Kind kind, const void* handle) const;
  bool IsPeer(const Device& other) const;
  absl::Status WhyNoPeer(const Device& other, const char* noun) const;

  Device& device_;
  const Translation* lender_ = nullptr;
  std::unique_ptr<TranslationStorage> storage_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_TRANSLATION_H_
