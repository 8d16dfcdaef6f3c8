// Backends, devices and buffers.

#include <algorithm>
#include <string_view>
#include <vector>

#include "backends/remote/server/call.h"
#include "backends/remote/server/policy.h"

namespace davit::remote {
namespace {

void DescribeDevices(DavitBackend backend, const ServeOptions& options,
                     wire::BackendInfo& message) {
  try {
    uint32_t count = 0;
    check(Libdavit().device_count(backend, &count));
    for (uint32_t ordinal = 0; ordinal < count; ++ordinal) {
      DavitDeviceInfo info = {.size = sizeof(info)};
      check(Libdavit().device_info(backend, ordinal, &info));
      wire::DeviceInfo& device = *message.add_devices();
      Encode(info, device);
      RestrictDevice(device, options);
    }
  } catch (const Error& error) {
    message.clear_devices();
    Encode(error, *message.mutable_no_devices());
  }
}

DavitDevice DeviceOf(Call& call, uint64_t id) {
  return call.session.objects.Find<ServedDevice>(id)->handle;
}

}  // namespace

void ServeOpenBackend(Call& call) {
  Session& session = call.session;
  const auto backend = session.Make<ServedBackend>(nullptr);
  check(Libdavit().backend_open(session.backend.c_str(), &backend->handle));
  DavitBackendInfo info = {.size = sizeof(info)};
  check(Libdavit().backend_info(backend->handle, &info));
  // A fill there would also hide reads of unwritten memory from the checker.
  backend->clears_buffers = std::string_view(info.name) == "null";
  wire::BackendInfo& message = *call.reply.mutable_backend();
  message.set_name(info.name);
  message.set_version(info.version);
  message.set_default_device(info.default_device);
  DescribeDevices(backend->handle, session.options, message);
  call.reply.set_id(session.objects.Add(backend));
}

void ServeOpenDevice(Call& call) {
  Session& session = call.session;
  const auto backend = session.objects.Find<ServedBackend>(call.request.open_device().backend());
  const DavitDeviceDesc desc = Decode(call.request.open_device(), call.arena);
  CheckOutputCacheBytes(desc.output_cache_bytes, session.options);
  const auto device = session.Make<ServedDevice>(backend);
  check(Libdavit().device_open(backend->handle, &desc, &device->handle));
  session.devices.Add(device);
  call.reply.set_id(session.objects.Add(device));
}

void ServeCreateBuffer(Call& call) {
  Session& session = call.session;
  const auto device = session.objects.Find<ServedDevice>(call.request.create_buffer().device());
  const DavitBufferDesc desc = {.size = sizeof(desc),
                                .bytes = call.request.create_buffer().bytes()};
  const auto buffer = session.Make<ServedBuffer>(device);
  buffer->bytes = desc.bytes;
  buffer->memory = session.TakeMemoryOn(*device, desc.bytes, "a buffer");
  check(Libdavit().buffer_create(device->handle, &desc, &buffer->handle));
  device->Clear(*buffer);
  if (session.options.allow_native) {
    DavitBufferInfo info = {.size = sizeof(info)};
    check(Libdavit().buffer_info(buffer->handle, &info));
    call.reply.set_address(info.address);
  }
  call.reply.set_id(session.objects.Add(buffer));
}

void ServeDestroy(Call& call) {
  check(call.session.objects.Remove(call.request.destroy())->Destroy());
}

void ServeCounters(Call& call) {
  DavitDevice device = DeviceOf(call, call.request.counters());
  std::vector<DavitCounter> counters;
  uint32_t count = 64;
  while (count > counters.size()) {
    counters.resize(count);
    check(Libdavit().device_counters(device, counters.data(), count, &count));
  }
  for (const DavitCounter& counter : std::span(counters).first(count)) {
    Encode(counter, *call.reply.add_counters());
  }
}

void ServeBudget(Call& call) {
  DavitMemoryBudget budget = {.size = sizeof(budget)};
  check(Libdavit().device_budget(DeviceOf(call, call.request.budget()), &budget));
  budget.total_bytes = std::min(budget.total_bytes, call.session.options.max_memory);
  budget.available_bytes = std::min(budget.available_bytes, call.session.AvailableMemory());
  budget.idle_bytes = std::min(budget.idle_bytes, budget.available_bytes);
  Encode(budget, *call.reply.mutable_budget());
}

void ServeTrim(Call& call) { check(Libdavit().device_trim(DeviceOf(call, call.request.trim()))); }

void ServeFindings(Call& call) {
  const auto add = [](void* reply, const DavitCheckFinding* finding) {
    Encode(*finding, *static_cast<wire::Reply*>(reply)->add_findings());
  };
  check(Libdavit().device_findings(DeviceOf(call, call.request.findings()), add, &call.reply));
}

}  // namespace davit::remote
