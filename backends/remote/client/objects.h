// What the plugin's handles point to. libdavit destroys children before their parents.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_OBJECTS_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_OBJECTS_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/remote/client/connection.h"
#include "backends/remote/client/settings.h"
#include "backends/remote/protocol/convert.h"
#include "davit/abi.h"

namespace davit::remote::client {

struct Object {
  uint64_t id = 0;  // The server's.
};

// A backend on the server. Nothing in it changes, and `devices` points into the rest.
struct Session : Object {
  std::shared_ptr<Connection> connection;
  wire::BackendInfo info;  // With the server's default device first.
  Arena arena;
  std::vector<DavitDeviceInfo> devices;
};

struct Backend : Object {
  // Connects on first use. A failure to do so is not remembered, but a later loss is.
  Session& Connected();
  // Gives a copy that lives as long as this.
  const char* KeepCounterName(const std::string& name);

  std::optional<Settings> settings;  // None if no server was named.
  Traffic traffic;                   // Of the requests that belong to no device.

  std::mutex mutex;  // For the rest.
  std::unique_ptr<Session> session;
  std::set<std::string> counter_names;
};

struct Device : Object {
  Device(Backend& parent, Connection& way) : backend(parent), connection(way) {}

  wire::Reply Ask(wire::Request& request, std::span<const DavitBytes> payload = {}) {
    return connection.Ask(request, traffic, payload);
  }

  Backend& backend;
  Connection& connection;
  Traffic traffic;
};

struct Child : Object {
  explicit Child(Device& parent) : device(parent) {}

  Device& device;
};

struct Buffer : Child {
  using Child::Child;
  DavitBufferInfo info = {};
};

struct Pipeline : Child {
  using Child::Child;
  bool is_spirv = false;
  DavitPipelineInfo info = {};
};

struct Queue : Child {
  using Child::Child;
  std::mutex submitting;  // Tickets follow the order in which the server gets submissions.
  DavitTicket last = 0;
  std::atomic<DavitTicket> ended = 0;    // As far as is known.
  std::atomic<bool> has_failed = false;  // A call on it has, so it may be failed for good.
};

struct List : Child {
  using Child::Child;
};

// Every handle points to an Object.
template <typename T, typename Handle>
T& As(Handle handle) {
  return static_cast<T&>(*reinterpret_cast<Object*>(handle));
}

inline uint64_t IdOfHandle(const void* handle) { return static_cast<const Object*>(handle)->id; }

template <typename T, typename Handle>
void Publish(std::unique_ptr<T> object, Handle* handle) {
  *handle = reinterpret_cast<Handle>(static_cast<Object*>(object.release()));
}

// The id of what a request has made.
inline uint64_t NewId(const wire::Reply& reply, Connection& connection) {
  if (reply.id() == 0) connection.Distrust("a new object has no id");
  return reply.id();
}

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_OBJECTS_H_
