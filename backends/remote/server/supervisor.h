// Gives each connection a process of its own, and keeps those processes within the limits.
//
// So a client's fault, crash or endless kernel harms no other client, and all that it held goes
// with its process. The supervisor starts no thread, no driver and no gRPC, so it can fork.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_SUPERVISOR_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_SUPERVISOR_H_

#include <cstdint>
#include <functional>
#include <string>

#include "backends/remote/server/options.h"
#include "backends/remote/server/system.h"

namespace davit::remote {

// What a worker starts with.
struct Accepted {
  // Until this gives true, the worker holds none of --max-connections, and has --timeout to live.
  // Call it once, when the client has logged in.
  bool TakePlace() const;

  FileDescriptor socket;
  FileDescriptor supervisor;
  std::string name;  // For the log.
};

// Past this much private resident memory, a worker is ended. The allowance is for what its quota
// cannot see: compilers, caches, the checker, and the backend's copies of a dispatch.
inline uint64_t ResidentLimit(const ServeOptions& options) {
  return 2 * options.max_memory + (uint64_t{1} << 30);
}

// Calls `ready`, and then `work` in a new process for each connection. Returns after SIGTERM or
// SIGINT, once all of those have ended.
void Supervise(FileDescriptor listener, const ServeOptions& options,
               const std::function<void()>& ready, const std::function<void(Accepted)>& work);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_SUPERVISOR_H_
