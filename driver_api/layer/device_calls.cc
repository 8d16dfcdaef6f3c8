#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"

namespace davit::driver {
namespace {

absl::Status CheckBufferDesc(const Device& device, const DavitBufferDesc& desc) {
  if (desc.memory == DAVIT_MEMORY_HOST) {
    DAVIT_RETURN_IF_ERROR(device.Require(DAVIT_CAP_HOST_MEMORY, "a buffer in host memory"));
  } else if (desc.memory != DAVIT_MEMORY_DEVICE) {
    return Invalid("DavitBufferDesc.memory is %d, which is no DavitMemory", desc.memory);
  }
  if (desc.bytes > device.info.max_buffer_bytes) {
    return PastLimit("a buffer of %d bytes is past the device's limit of %d", desc.bytes,
                     device.info.max_buffer_bytes);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status OpenDevice(DavitBackend handle, const DavitDeviceDesc* given, DavitDevice* result) {
  DAVIT_ACQUIRE(Backend, backend, handle);
  DavitDeviceDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitDeviceDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`device`"));
  if (desc.ordinal == DAVIT_DEFAULT_DEVICE) desc.ordinal = backend->default_device;
  DAVIT_ASSIGN_OR_RETURN(const DavitDeviceInfo* info, backend->DescribeDevice(desc.ordinal));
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

absl::Status CreateBuffer(DavitDevice handle, const DavitBufferDesc* given, DavitBuffer* result) {
  DAVIT_ACQUIRE(Device, device, handle);
  DAVIT_RETURN_IF_ERROR(device->Health());
  DavitBufferDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitBufferDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`buffer`"));
  DAVIT_RETURN_IF_ERROR(CheckBufferDesc(*device, desc));
  auto buffer = std::make_unique<Buffer>(*device);
  DAVIT_RETURN_IF_ERROR(device->Note(
      device->plugin.buffer_create(device->inner.get(), &desc, buffer->inner.receive())));
  DavitBufferInfo reported = {.size = sizeof(DavitBufferInfo)};
  if (desc.memory == DAVIT_MEMORY_HOST) {
    DAVIT_RETURN_IF_ERROR(device->Note(device->plugin.buffer_info(buffer->inner.get(), &reported)));
  }
  buffer->info = {
      .memory = desc.memory, .bytes = desc.bytes, .host_pointer = reported.host_pointer};
  return Publish(std::move(buffer), result);
}

absl::Status DestroyBuffer(DavitBuffer handle) { return Handles::Close(Kind::kBuffer, handle); }

absl::Status GetBufferInfo(DavitBuffer handle, DavitBufferInfo* result) {
  DAVIT_ACQUIRE(Buffer, buffer, handle);
  DAVIT_RETURN_IF_ERROR(CheckWritable(result, "DavitBufferInfo"));
  WriteDescriptor(buffer->info, result);
  return absl::OkStatus();
}

}  // namespace davit::driver
