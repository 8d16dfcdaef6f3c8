#include "backends/remote/client/process.h"

#include <grpc/grpc.h>
#include <openssl/crypto.h>
#include <pthread.h>

#include <atomic>

#include "davit/error.hpp"

namespace davit::remote::client {
namespace {

std::atomic<bool> has_started = false;
std::atomic<bool> was_forked = false;

}  // namespace

void WatchForForks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { was_forked = has_started.load(); });
}

void StartNetworking() {
  RefuseInForkedChild();
  has_started = true;
  [[maybe_unused]] static const bool started = [] {
    // A host's static objects may still use a connection while the process exits.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    grpc_init();
    return true;
  }();
}

bool IsForkedChild() { return was_forked.load(std::memory_order_relaxed); }

void RefuseInForkedChild() {
  if (!IsForkedChild()) return;
  throw Error(Code::kFailedPrecondition,
              "remote: this process was forked after its parent had connected, and gRPC does not "
              "survive that. Fork before the first use, or start a new program (in Python, the "
              "\"spawn\" start method).");
}

}  // namespace davit::remote::client
