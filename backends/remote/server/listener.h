// The socket that clients connect to, and where it may be.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_LISTENER_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_LISTENER_H_

#include <sys/socket.h>

#include <span>
#include <string>
#include <vector>

#include "backends/remote/server/credentials.h"
#include "backends/remote/server/options.h"
#include "backends/remote/server/system.h"

namespace davit::remote {

struct SocketAddress {
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  bool IsLoopback() const;
  // "127.0.0.1:7341", "[::1]:7341".
  std::string Text() const;

  sockaddr_storage storage = {};
  socklen_t size = sizeof(storage);
};

// All that --listen stands for. Throws WrongCall if other machines could reach one of them, and
// neither the secrets nor --insecure allow that.
std::vector<SocketAddress> AllowedAddresses(const ServeOptions& options, const Secrets& secrets);

struct Listener {
  FileDescriptor socket;  // Does not block.
  SocketAddress address;  // With the port that the system picked.
};

// On the first of them that this machine has.
Listener Listen(std::span<const SocketAddress> addresses);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_LISTENER_H_
