// Chooses the backend that workers open, and the settings that they open it with.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_BACKEND_CHOICE_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_BACKEND_CHOICE_H_

#include <string>

#include "backends/remote/server/options.h"

namespace davit::remote {

struct BackendChoice {
  std::string name;         // For backend_open. It is never `auto`.
  std::string description;  // For people.
};

// Tries the backend in a child, since a driver that has been started does not survive a fork, and
// throws if it cannot be served. Changes the environment, so no other thread may be running.
BackendChoice SettleBackend(const ServeOptions& options);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_BACKEND_CHOICE_H_
