#include "backends/remote/tests/relay.h"

#include <linux/filter.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

namespace davit::remote {
namespace {

constexpr int kPollMilliseconds = 2;

sockaddr_in LoopbackSocketAddress(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void SendAtOnce(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

bool IsReadable(int socket) {
  pollfd wanted = {.fd = socket, .events = POLLIN};
  return poll(&wanted, 1, kPollMilliseconds) > 0;
}

}  // namespace

int ConnectToLoopback(int port) {
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = LoopbackSocketAddress(port);
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    throw std::system_error(errno, std::generic_category(), "connect");
  }
  SendAtOnce(connection);
  return connection;
}

Relay::Relay(int target_port) : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = LoopbackSocketAddress(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "listen");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread(&Relay::Run, this, target_port);
}

Relay::~Relay() {
  Cut();
  close(listener_);
}

bool Relay::Vanish() {
  StallAfter(0);
  sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
  const sock_fprog filter = {.len = 1, .filter = &drop};
  return setsockopt(to_server_, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) == 0;
}

void Relay::Cut() {
  is_cut_ = true;
  if (thread_.joinable()) thread_.join();
}

bool Relay::has_caller() const { return IsReadable(listener_); }

void Relay::Run(int target_port) {
  while (!IsReadable(listener_)) {
    if (is_cut_) return;
  }
  const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
  SendAtOnce(client);
  const int server = ConnectToLoopback(target_port);
  to_server_ = server;
  Carry(client, server);
  close(client);
  close(server);
}

void Relay::Carry(int client, int server) {
  std::array<pollfd, 2> sides = {
      {{.fd = client, .events = POLLIN}, {.fd = server, .events = POLLIN}}};
  std::vector<char> block(1 << 16);
  while (!is_cut_) {
    const nfds_t heard = is_stalled() ? 0 : sides.size();
    poll(sides.data(), heard, kPollMilliseconds);
    for (nfds_t side = 0; side < heard && !is_stalled(); ++side) {
      if (sides[side].revents == 0) continue;
      const ssize_t count = recv(sides[side].fd, block.data(), block.size(), 0);
      if (count <= 0) return;
      allowance_ -= count;
      if (sides[side].fd == client) bytes_to_server_ += count;
      if (send(sides[1 - side].fd, block.data(), count, MSG_NOSIGNAL) != count) return;
    }
  }
}

}  // namespace davit::remote
