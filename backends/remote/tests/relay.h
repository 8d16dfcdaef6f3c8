// A network that fails on demand.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_RELAY_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_RELAY_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

#include "backends/remote/tests/test_server.h"

namespace davit::remote {

// A connected socket, which the caller closes.
int ConnectToLoopback(int port);

// Carries one connection to a port of loopback. Later ones are left unanswered.
class Relay {
 public:
  explicit Relay(int target_port);
  ~Relay();

  std::string backend() const { return "remote:" + LoopbackAddress(port_); }

  // Once about that many more bytes have passed, either way, both sides hear nothing.
  void StallAfter(uint64_t bytes) { allowance_ = static_cast<int64_t>(bytes); }
  bool is_stalled() const { return allowance_ <= 0; }
  // Stalls, and drops the server's packets unanswered, as when a client's machine loses power.
  // False if the system cannot.
  bool Vanish();
  // Closes both sides.
  void Cut();

  uint64_t bytes_to_server() const { return bytes_to_server_; }
  // Whether a second connection has been tried.
  bool has_caller() const;

 private:
  void Run(int target_port);
  void Carry(int client, int server);

  int listener_;
  int port_ = 0;
  std::atomic<int64_t> allowance_ = INT64_MAX;
  std::atomic<uint64_t> bytes_to_server_ = 0;
  std::atomic<int> to_server_ = -1;
  std::atomic<bool> is_cut_ = false;
  std::thread thread_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_RELAY_H_
