// Serves a batch on host memory from the output cache and the device.

#ifndef DAVIT_BACKENDS_COMMON_DISPATCH_H_
#define DAVIT_BACKENDS_COMMON_DISPATCH_H_

#include <cstdint>

#include "absl/status/status.h"
#include "backends/common/handles.h"
#include "davit/abi_work.h"

namespace davit::backend {

// Writes the outputs last, when nothing can fail and no input will be read again. A single dispatch
// allocates nothing but its new cache entry.
absl::Status Dispatch(DavitDeviceObject& device, const DavitDispatch* items, uint32_t count,
                      uint32_t stride);

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_DISPATCH_H_
