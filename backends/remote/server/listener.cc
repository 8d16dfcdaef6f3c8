#include "backends/remote/server/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "backends/remote/protocol/address.h"
#include "davit/error.hpp"

namespace davit::remote {
namespace {

Address ListenAddressIn(const std::string& text) {
  try {
    return Address::Parse(text);
  } catch (const Error& error) {
    throw WrongCall(std::string("--listen ") + error.what());
  }
}

std::vector<SocketAddress> AddressesOf(const std::string& text) {
  const auto [host, number] = ListenAddressIn(text);
  const std::string port = std::to_string(number);
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &first)) {
    throw std::runtime_error("--listen " + text + ": cannot resolve " + host + ": " +
                             gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<SocketAddress> addresses;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    SocketAddress& address = addresses.emplace_back();
    address.size = each->ai_addrlen;
    std::memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
  }
  return addresses;
}

// Sets errno if it fails.
bool StartListening(int socket, const SocketAddress& address) {
  const int yes = 1;
  const int no = 0;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  if (address.storage.ss_family == AF_INET6) {
    setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
  }
  return bind(socket, address.get(), address.size) == 0 && listen(socket, SOMAXCONN) == 0;
}

}  // namespace

bool SocketAddress::IsLoopback() const {
  if (storage.ss_family == AF_INET) {
    sockaddr_in address;
    std::memcpy(&address, &storage, sizeof(address));
    return ntohl(address.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (storage.ss_family != AF_INET6) return false;
  sockaddr_in6 address;
  std::memcpy(&address, &storage, sizeof(address));
  const in6_addr& host = address.sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&host) ||
         (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

std::string SocketAddress::Text() const {
  std::array<char, NI_MAXHOST> host = {};
  std::array<char, NI_MAXSERV> port = {};
  getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string name = host.data();
  return (storage.ss_family == AF_INET6 ? "[" + name + "]" : name) + ":" + port.data();
}

std::vector<SocketAddress> AllowedAddresses(const ServeOptions& options, const Secrets& secrets) {
  std::vector<SocketAddress> addresses = AddressesOf(options.listen);
  if (options.insecure || std::ranges::all_of(addresses, &SocketAddress::IsLoopback)) {
    return addresses;
  }
  std::string missing;
  if (secrets.certificate.empty()) missing = "TLS (--tls-cert and --tls-key)";
  if (secrets.token.empty()) {
    missing += missing.empty() ? "" : " and ";
    missing += "a token (--token-file or DAVIT_REMOTE_TOKEN)";
  }
  if (missing.empty()) return addresses;
  throw WrongCall("--listen " + options.listen +
                  " is open to other machines, which needs TLS and a token. Add " + missing +
                  "; or pass --insecure, if you trust the whole network");
}

Listener Listen(std::span<const SocketAddress> addresses) {
  int error = 0;
  for (const SocketAddress& address : addresses) {
    Listener listener = {.socket =
                             FileDescriptor(socket(address.storage.ss_family,
                                                   SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0))};
    if (listener.socket && StartListening(listener.socket.get(), address) &&
        getsockname(listener.socket.get(), listener.address.get(), &listener.address.size) == 0) {
      return listener;
    }
    error = errno;
    if (error == EADDRINUSE) {
      throw std::runtime_error("cannot listen on " + address.Text() +
                               ": the port is already in use. Stop what has it, or choose another "
                               "with --listen; port 0 picks a free one");
    }
  }
  ThrowSystemError("cannot listen on " + addresses.front().Text(), error);
}

}  // namespace davit::remote
