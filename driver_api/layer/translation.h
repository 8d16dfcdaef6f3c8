// The state of one call that passes work on: the objects that it uses, and its arguments in the
// plugin's handles.

#ifndef DAVIT_DRIVER_API_LAYER_TRANSLATION_H_
#define DAVIT_DRIVER_API_LAYER_TRANSLATION_H_

#include <cstdint>
#include <memory>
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
};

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

  // Null unless it is a live object of this device: see Refusal.
  template <typename T>
  T* Find(typename T::Handle handle) {
    T* object = static_cast<T*>(Hold(T::kKind, handle));
    return object != nullptr && object->device.get() == &device_ ? object : nullptr;
  }

  template <typename T>
  [[gnu::cold]] absl::Status Refusal(typename T::Handle handle, const char* noun) const {
    DAVIT_ACQUIRE(T, object, handle);
    return Invalid("the %s belongs to another device", noun);
  }

  // Checks that `range` lies in a buffer of this device, and puts the plugin's handle in it.
  absl::Status Translate(DavitBufferRange& range);
  // The same for a range of each binding, which must be aligned too. Appends them to `ranges`.
  absl::Status TranslateBindings(absl::Span<const DavitBinding* const> bindings,
                                 const DavitBufferRange* given);

 private:
  Object* Hold(Kind kind, const void* handle);

  Device& device_;
  std::unique_ptr<TranslationStorage> storage_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_TRANSLATION_H_
