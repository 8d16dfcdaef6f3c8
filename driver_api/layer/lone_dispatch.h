// A short cut for the commonest submission: one dispatch, with nothing to wait for.

#ifndef DAVIT_DRIVER_API_LAYER_LONE_DISPATCH_H_
#define DAVIT_DRIVER_API_LAYER_LONE_DISPATCH_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "davit/abi.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"

namespace davit::driver {

// Does what a Translation would, on the stack and in a third of the time. It never refuses a call:
// it declines whatever is wrong or unusual, and leaves the verdict to TranslateCommands.
class LoneDispatch {
 public:
  // Leaves the storage uninitialised.
  explicit LoneDispatch(const Device& device) : device_(device) {}
  LoneDispatch(const LoneDispatch&) = delete;
  LoneDispatch& operator=(const LoneDispatch&) = delete;
  ~LoneDispatch() {
    for (size_t index = 0; index < held_count_; ++index) Handles::Release(*held_[index]);
  }

  // Changes `submission` to what the plugin gets, which points into this; or else leaves it.
  bool Accept(DavitSubmission& submission);

 private:
  static constexpr uint32_t kMostBindings = 16;

  template <typename T>
  const T* Hold(typename T::Handle handle);
  bool Bind(const DavitBinding& binding, const DavitBufferRange& given, DavitBufferRange& range);

  const Device& device_;
  size_t held_count_ = 0;
  std::array<Object*, kMostBindings + 1> held_;
  DavitCommand command_;
  DavitLaunchPlan launch_;
  std::array<DavitBufferRange, kMostBindings> ranges_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_LONE_DISPATCH_H_
