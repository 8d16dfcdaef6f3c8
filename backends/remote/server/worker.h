// The process that serves one connection.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_WORKER_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_WORKER_H_

#include <string>

#include "backends/remote/server/credentials.h"
#include "backends/remote/server/options.h"
#include "backends/remote/server/program_store.h"
#include "backends/remote/server/supervisor.h"

namespace davit::remote {

struct WorkerSetting {
  const ServeOptions& options;
  const Secrets& secrets;
  const std::string& backend;
  ProgramStore& programs;
};

// Ends the process when the connection ends, without waiting for the client's work.
[[noreturn]] void ServeConnection(const WorkerSetting& setting, Accepted accepted);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_WORKER_H_
