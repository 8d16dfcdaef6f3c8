// Threads for what libdavit does on a host's behalf: tasks and callbacks.

#ifndef DAVIT_DRIVER_API_LAYER_BACKGROUND_H_
#define DAVIT_DRIVER_API_LAYER_BACKGROUND_H_

#include <functional>

#include "absl/status/status.h"

namespace davit::driver {

// Starts `job` at once, on an idle thread or a new one, so jobs may wait for each other. It may not
// throw. Fails only if the system has no thread to give.
absl::Status RunInBackground(std::function<void()> job);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_BACKGROUND_H_
