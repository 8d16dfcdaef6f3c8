// The baselines' servers and their clients, written as gRPC's own guides advise.

#ifndef DAVIT_BACKENDS_REMOTE_BENCH_BARE_GRPC_H_
#define DAVIT_BACKENDS_REMOTE_BENCH_BARE_GRPC_H_

#include <cstdint>
#include <memory>
#include <span>

namespace davit::remote {

enum class Threading { kBlocking, kCompletionQueue };

// Prints a port of loopback, and serves on it for ever. A completion queue serves only `Call`, so
// that no other thread polls.
void ServeBareGrpc(Threading threading);

struct BareTransfer {
  bool uploads = false;
  bool delivers = false;  // See Order in bare.proto.
  uint64_t chunk_bytes = 0;
};

// Keeps its channel and its streams open. Failures throw.
class BareClient {
 public:
  explicit BareClient(int port);
  ~BareClient();

  void Call();
  void Echo();
  // Between `bytes` and the server's array. It is complete when it returns.
  void Move(const BareTransfer& transfer, std::span<char> bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_BENCH_BARE_GRPC_H_
