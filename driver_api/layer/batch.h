// Checking and running a batch of dispatches on host memory.

#ifndef DAVIT_DRIVER_API_LAYER_BATCH_H_
#define DAVIT_DRIVER_API_LAYER_BATCH_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "davit/abi.h"
#include "driver_api/layer/objects.h"
#include "driver_api/layer/translation.h"

namespace davit::driver {

// Calls `use` with the device behind `handle`, or if that is null, with the first pipeline's.
absl::Status WithDeviceOfBatch(DavitDevice handle, const DavitDispatch* items, uint32_t count,
                               uint32_t stride, absl::FunctionRef<absl::Status(Device&)> use);

// Leaves the items in the storage of `translation`, as the plugin gets them.
absl::Status TranslateBatch(const DavitDispatch* items, uint32_t count, uint32_t stride,
                            Translation& translation);
absl::Status RunBatch(const Translation& translation);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_BATCH_H_
