#include <algorithm>
#include <memory>
#include <vector>

#include "backends/remote/client/calls.h"
#include "backends/remote/client/destruction.h"
#include "backends/remote/client/objects.h"
#include "backends/remote/client/process.h"

namespace davit::remote::client {

void OpenDevice(DavitBackend handle, const DavitDeviceDesc* desc, DavitDevice* result) {
  Backend& backend = As<Backend>(handle);
  const Session& session = backend.Connected();
  auto device = std::make_unique<Device>(backend, *session.connection);
  wire::Request request;
  wire::OpenDevice& open = *request.mutable_open_device();
  Encode(*desc, open);
  open.set_backend(session.id);
  const uint32_t swapped = session.info.default_device();
  if (desc->ordinal == 0 || desc->ordinal == swapped) open.set_ordinal(swapped - desc->ordinal);
  device->id = NewId(device->connection.Ask(request, backend.traffic), device->connection);
  Publish(std::move(device), result);
}

void CloseDevice(DavitDevice handle) {
  if (IsForkedChild()) return;
  const std::unique_ptr<Device> device(&As<Device>(handle));
  DestroyOnServer(device->id, device->connection, device->traffic, Ending::kAwaited);
}

void GetCounters(DavitDevice handle, DavitCounter* counters, uint32_t capacity, uint32_t* count) {
  Device& device = As<Device>(handle);
  wire::Request request;
  request.set_counters(device.id);
  // Reading the counters does not move them.
  const wire::Reply reply = device.connection.Ask(request, device.backend.traffic);
  std::vector<DavitCounter> all = {{"remote_round_trips", device.traffic.round_trips},
                                   {"remote_posts", device.traffic.posts},
                                   {"remote_bytes_sent", device.traffic.bytes_sent},
                                   {"remote_bytes_received", device.traffic.bytes_received},
                                   {"remote_programs_sent", device.traffic.programs_sent}};
  for (const wire::Counter& counter : reply.counters()) {
    // A server that is itself a client has these too.
    if (counter.name().starts_with("remote_")) continue;
    all.push_back({device.backend.KeepCounterName(counter.name()), counter.value()});
  }
  std::copy_n(all.begin(), std::min<size_t>(capacity, all.size()), counters);
  *count = static_cast<uint32_t>(all.size());
}

void GetBudget(DavitDevice handle, DavitMemoryBudget* result) {
  Device& device = As<Device>(handle);
  wire::Request request;
  request.set_budget(device.id);
  Fill(Decode(device.Ask(request).budget()), result);
}

void TrimDevice(DavitDevice handle) {
  Device& device = As<Device>(handle);
  wire::Request request;
  request.set_trim(device.id);
  device.Ask(request);
}

void TakeFindings(DavitDevice handle, void (*sink)(void*, const DavitCheckFinding*),
                  void* context) {
  Device& device = As<Device>(handle);
  wire::Request request;
  request.set_findings(device.id);
  const wire::Reply reply = device.Ask(request);
  for (const wire::CheckFinding& message : reply.findings()) {
    if (message.sites().empty()) device.connection.Distrust("a finding has no site");
    Arena arena;
    const DavitCheckFinding finding = Decode(message, arena);
    sink(context, &finding);
  }
}

void CreateBuffer(DavitDevice handle, const DavitBufferDesc* desc, DavitBuffer* result) {
  Device& device = As<Device>(handle);
  auto buffer = std::make_unique<Buffer>(device);
  wire::Request request;
  request.mutable_create_buffer()->set_device(device.id);
  request.mutable_create_buffer()->set_bytes(desc->bytes);
  const wire::Reply reply = device.Ask(request);
  buffer->id = NewId(reply, device.connection);
  buffer->info = {.bytes = desc->bytes, .address = reply.address()};
  Publish(std::move(buffer), result);
}

void DestroyBuffer(DavitBuffer handle) { DestroyChild<Buffer>(handle, Ending::kPosted); }

void GetBufferInfo(DavitBuffer handle, DavitBufferInfo* result) {
  Fill(As<Buffer>(handle).info, result);
}

}  // namespace davit::remote::client
