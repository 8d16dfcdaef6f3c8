// A `davit-serve` of the caller's own, on loopback.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_TEST_SERVER_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_TEST_SERVER_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "backends/remote/tests/process.h"

namespace davit::remote {

inline std::string LoopbackAddress(int port) { return "127.0.0.1:" + std::to_string(port); }

// Serves `null` on a port that the system picks. It is ready once constructed.
class TestServer {
 public:
  explicit TestServer(const Arguments& options = {}, const Arguments& environment = {});

  // The server's program, which is found from the running one.
  static std::string Path();

  int port() const { return port_; }
  std::string backend() const { return "remote:" + LoopbackAddress(port_); }
  Child& process() { return process_; }
  // One for each connection.
  std::vector<pid_t> workers() const { return ChildrenOf(process_.id()); }
  // Waits until there is exactly one.
  pid_t OnlyWorker() const;

 private:
  Child process_;
  int port_ = 0;
};

// A path from the folder of the running program.
std::string BesideThisProgram(const std::string& path);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_TEST_SERVER_H_
