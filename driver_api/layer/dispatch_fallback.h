// `dispatch` for a plugin that has none, built on its buffers and queues.

#ifndef DAVIT_DRIVER_API_LAYER_DISPATCH_FALLBACK_H_
#define DAVIT_DRIVER_API_LAYER_DISPATCH_FALLBACK_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "davit/abi_work.h"
#include "driver_api/layer/objects.h"

namespace davit::driver {

// `items` are as a plugin would get them, and `pipelines` has the pipeline of each.
absl::Status DispatchOnQueue(Device& device, absl::Span<const DavitDispatch> items,
                             absl::Span<const Pipeline* const> pipelines);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_DISPATCH_FALLBACK_H_
