// `dispatch` on host memory.

#ifndef DAVIT_BACKENDS_VULKAN_HOST_DISPATCH_H_
#define DAVIT_BACKENDS_VULKAN_HOST_DISPATCH_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/common/work.h"
#include "backends/vulkan/memory.h"
#include "backends/vulkan/queue.h"

namespace davit::vulkan {

// One submission: all the uploads, all the kernels, then all the downloads. If memory runs short or
// a limit is passed, nothing has run. See backend::Device::Dispatch.
absl::Status DispatchOnHostMemory(absl::Span<const backend::HostDispatch> batch,
                                  absl::FunctionRef<absl::Status()> deliver, Queue& queue,
                                  Memory& memory);

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_HOST_DISPATCH_H_
