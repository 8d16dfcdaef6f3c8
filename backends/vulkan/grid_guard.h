// The kernel that runs before each indirect dispatch. Vulkan leaves a grid past the device's limit
// undefined, and Davit promises that it runs nothing.

#ifndef DAVIT_BACKENDS_VULKAN_GRID_GUARD_H_
#define DAVIT_BACKENDS_VULKAN_GRID_GUARD_H_

#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/executable.h"

namespace davit::vulkan {

// Its one binding is a grid, and its parameters are the limits. It zeroes each axis that is past
// its limit. Compiled on first use.
class GridGuard {
 public:
  explicit GridGuard(Context& context) : context_(context) {}

  absl::StatusOr<const Executable*> Get();

 private:
  Context& context_;
  absl::Mutex mutex_;
  std::shared_ptr<Executable> executable_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_GRID_GUARD_H_
