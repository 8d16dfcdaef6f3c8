#include <algorithm>
#include <memory>
#include <string_view>

#include "backends/remote/client/calls.h"
#include "backends/remote/client/destruction.h"
#include "backends/remote/client/objects.h"
#include "backends/remote/client/process.h"
#include "backends/remote/protocol/terms.h"

namespace davit::remote::client {
namespace {

bool IsLocal(std::string_view capability) {
  return std::ranges::count(kLocalCapabilities, capability) != 0;
}

// Whatever the server says, the host must not be promised pointers.
void Restrict(wire::DeviceInfo& device) {
  auto& names = *device.mutable_capabilities();
  names.erase(std::remove_if(names.begin(), names.end(),
                             [](const std::string& name) { return IsLocal(name.c_str()); }),
              names.end());
  if (device.kind() > DAVIT_DEVICE_GPU) device.set_kind(DAVIT_DEVICE_OTHER);
}

// A connection that other backends hold may have ended unseen, as when the server was restarted.
wire::Reply OpenOnServer(const Settings& settings, Traffic& traffic,
                         std::shared_ptr<Connection>& connection) {
  wire::Request request;
  request.set_open_backend(true);
  const Connection::Shared first = Connection::Share(settings);
  connection = first.connection;
  try {
    return connection->Ask(request, traffic);
  } catch (const Error&) {
    if (first.is_new || !connection->is_lost()) throw;
  }
  connection = Connection::Share(settings).connection;
  return connection->Ask(request, traffic);
}

std::unique_ptr<Session> OpenSession(const Settings& settings, Traffic& traffic) {
  auto session = std::make_unique<Session>();
  wire::Reply reply = OpenOnServer(settings, traffic, session->connection);
  session->id = NewId(reply, *session->connection);
  session->info.Swap(reply.mutable_backend());

  // libdavit asks for the default ordinal before there is a connection, so it is always zero.
  auto& devices = *session->info.mutable_devices();
  if (!devices.empty()) {
    const uint32_t first = session->info.default_device();
    if (first >= static_cast<uint32_t>(devices.size())) {
      session->connection->Distrust("its default device is none of its devices");
    }
    devices.SwapElements(0, static_cast<int>(first));
  }
  for (wire::DeviceInfo& device : devices) {
    Restrict(device);
    session->devices.push_back(Decode(device, session->arena));
  }
  return session;
}

}  // namespace

Session& Backend::Connected() {
  if (!settings) {
    throw Error(Code::kUnavailable,
                "remote: no server is named. Run `davit serve` on the machine with the device, and "
                "name the backend remote:HOST:PORT.");
  }
  StartNetworking();
  const std::scoped_lock lock(mutex);
  if (session == nullptr) session = OpenSession(*settings, traffic);
  return *session;
}

const char* Backend::KeepCounterName(const std::string& name) {
  constexpr size_t kMostNames = 4096;
  constexpr size_t kLongestName = 256;
  const std::scoped_lock lock(mutex);
  if (name.size() > kLongestName || counter_names.size() > kMostNames) {
    session->connection->Distrust("its counters' names are too many or too long");
  }
  return counter_names.insert(name).first->c_str();
}

void OpenBackend(const char* address, DavitBackend* result) {
  auto backend = std::make_unique<Backend>();
  if (*address != '\0') backend->settings = Settings::Read(address);
  Publish(std::move(backend), result);
}

void CloseBackend(DavitBackend handle) {
  if (IsForkedChild()) return;
  const std::unique_ptr<Backend> backend(&As<Backend>(handle));
  if (const Session* session = backend->session.get()) {
    DestroyOnServer(session->id, *session->connection, backend->traffic, Ending::kAwaited);
  }
}

void GetBackendInfo(DavitBackend /*handle*/, DavitBackendInfo* result) {
  Fill<DavitBackendInfo>({.name = "remote", .version = DAVIT_VERSION}, result);
}

void CountDevices(DavitBackend handle, uint32_t* result) {
  Backend& backend = As<Backend>(handle);
  const Session& session = backend.Connected();
  if (session.devices.empty()) {
    const std::string& reason = session.info.no_devices().message();
    throw Error(Code::kUnavailable, backend.settings->Name() + ": the server has no device" +
                                        (reason.empty() ? "" : ": " + reason));
  }
  *result = static_cast<uint32_t>(session.devices.size());
}

void GetDeviceInfo(DavitBackend handle, uint32_t ordinal, DavitDeviceInfo* result) {
  Fill(As<Backend>(handle).Connected().devices.at(ordinal), result);
}

void GetRemedy(DavitBackend handle, const char* capability, const char** result) {
  *result = IsLocal(capability) ? "it does not cross a network" : nullptr;
  for (const wire::DeviceInfo& device : As<Backend>(handle).Connected().info.devices()) {
    if (std::count(device.withheld().begin(), device.withheld().end(), capability) != 0) {
      *result = "the server has it, but offers it only with `davit serve --allow-native`";
    }
  }
}

}  // namespace davit::remote::client
