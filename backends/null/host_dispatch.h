// `dispatch` on host memory.

#ifndef DAVIT_BACKENDS_NULL_HOST_DISPATCH_H_
#define DAVIT_BACKENDS_NULL_HOST_DISPATCH_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/common/work.h"
#include "base/thread_pool.h"

namespace davit::null {

// As backend::Device::Dispatch.
absl::Status DispatchOnHostMemory(absl::Span<const backend::HostDispatch> batch,
                                  absl::FunctionRef<absl::Status()> deliver, ThreadPool& pool);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_HOST_DISPATCH_H_
