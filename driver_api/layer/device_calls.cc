#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/descriptor.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"
#include "driver_api/trace/span.h"

namespace davit::driver {

absl::Status OpenDevice(DavitBackend handle, const DavitDeviceDesc* given, DavitDevice* result) {
  DAVIT_ACQUIRE(Backend, backend, handle);
  DavitDeviceDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitDeviceDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`device`"));
  if (desc.ordinal == DAVIT_DEFAULT_DEVICE) desc.ordinal = backend->default_device;
  DAVIT_ASSIGN_OR_RETURN(const DavitDeviceInfo* info, backend->DescribeDevice(desc.ordinal));
  if (trace::Span* span = trace::Span::Current()) {
    span->details().Add("backend", backend->name).Add("device", info->name);
  }
  auto device = std::make_unique<Device>(*backend, *info);
  if (desc.pipeline_cache_entries != 0) {
    DAVIT_RETURN_IF_ERROR(device->Require(DAVIT_CAP_PIPELINE_CACHE, "pipeline_cache_entries"));
  }
  if (desc.output_cache_bytes != 0) {
    DAVIT_RETURN_IF_ERROR(device->Require(DAVIT_CAP_OUTPUT_CACHE, "output_cache_bytes"));
  }
  DAVIT_RETURN_IF_ERROR(
      TakeError(backend->plugin.device_open(backend->inner.get(), &desc, device->inner.receive())));
  return Publish(std::move(device), result);
}

absl::Status CloseDevice(DavitDevice handle) { return Handles::Close(Kind::kDevice, handle); }

absl::Status GetCounters(DavitDevice handle, DavitCounter* counters, uint32_t capacity,
                         uint32_t* count) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(CheckArray(counters, capacity, "`counters`"));
  DAVIT_RETURN_IF_ERROR(CheckGiven(count, "`count`"));
  if (device->plugin.device_counters == nullptr) {
    *count = 0;
    return absl::OkStatus();
  }
  return device->Note(
      device->plugin.device_counters(device->inner.get(), counters, capacity, count));
}

absl::Status GetBudget(DavitDevice handle, DavitMemoryBudget* result) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  DAVIT_RETURN_IF_ERROR(CheckWritable(result, "DavitMemoryBudget"));
  DAVIT_RETURN_IF_ERROR(device->Require(DAVIT_CAP_MEMORY_BUDGET, "a memory budget"));
  DavitMemoryBudget budget = {.size = sizeof(DavitMemoryBudget)};
  DAVIT_RETURN_IF_ERROR(device->Note(device->plugin.device_budget(device->inner.get(), &budget)));
  WriteDescriptor(budget, result);
  return absl::OkStatus();
}

absl::Status TrimDevice(DavitDevice handle) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  if (device->plugin.device_trim == nullptr) return absl::OkStatus();
  return device->Note(device->plugin.device_trim(device->inner.get()));
}

}  // namespace davit::driver
