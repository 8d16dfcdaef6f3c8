// One gRPC call, whose I/O is done by the thread that waits for it.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_CALL_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_CALL_H_

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "davit/error.hpp"

struct grpc_channel;

namespace davit::remote::client {

using Clock = std::chrono::steady_clock;

// It is on gRPC's C API, where nothing blocks without a deadline and a call can be abandoned. For
// one thread at a time.
class Call {
 public:
  enum Operation { kSend, kReceive, kEnd };

  // `method` is a literal.
  Call(grpc_channel* channel, const char* method, const std::string& token);
  // Cancels it, and waits a moment at most.
  ~Call();

  // Copies the next message, which may be done while the last is still being sent.
  void Stage(std::span<const std::string_view> pieces);
  // Each needs the last of its kind to have ended. The first two end a kSend.
  void StartSend();
  void StartClose();
  void StartReceive();
  // For a unary call: all of the above. Wait for kReceive and kEnd.
  void StartUnary(std::string_view request);

  // Whether the operation has ended by then.
  bool Await(Operation operation, Clock::time_point deadline);

  bool send_failed() const;
  // After kReceive: appends the message, which lives until the next. False if there was none.
  bool Received(std::vector<std::string_view>& pieces) const;
  // After kEnd. The code is zero for success.
  Error status() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_CALL_H_
