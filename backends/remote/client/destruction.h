// Ending objects. It is quiet once the connection is lost, since the server's have gone with it.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_DESTRUCTION_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_DESTRUCTION_H_

#include <memory>

#include "backends/remote/client/objects.h"
#include "backends/remote/client/process.h"

namespace davit::remote::client {

enum class Ending {
  kPosted,
  kAwaited,  // For what may take time, which would hold up every later post; or may fail.
};

inline void DestroyOnServer(uint64_t id, Connection& connection, Traffic& traffic, Ending ending) {
  wire::Request request;
  request.set_destroy(id);
  try {
    if (ending == Ending::kPosted) return connection.Post(request, traffic);
    connection.Ask(request, traffic);
  } catch (const Error&) {
    if (!connection.is_lost()) throw;
  }
}

// In a forked child, the object is still the parent's.
template <typename T, typename Handle>
void DestroyChild(Handle handle, Ending ending) {
  if (IsForkedChild()) return;
  const std::unique_ptr<T> child(&As<T>(handle));
  DestroyOnServer(child->id, child->device.connection, child->device.traffic, ending);
}

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_DESTRUCTION_H_
