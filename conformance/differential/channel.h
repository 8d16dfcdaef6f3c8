// One end of a socket between two processes of the same program.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_CHANNEL_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_CHANNEL_H_

#include <poll.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "conformance/differential/job.h"

namespace davit::differential {

struct ChannelClosed : std::runtime_error {
  ChannelClosed() : std::runtime_error("the other process has gone") {}
};
struct ChannelSilent : std::runtime_error {
  ChannelSilent() : std::runtime_error("the other process does not answer") {}
};

// Carries plain structs, jobs, and strings and vectors of them.
class Channel {
 public:
  // Takes ownership. A negative `patience_ms` waits for ever.
  Channel(int socket, int patience_ms) : socket_(socket), patience_ms_(patience_ms) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(socket_); }

  int socket() const { return socket_; }

  template <typename T>
  void Send(T value) const {
    Pass(value, /*sending=*/true);
  }
  template <typename T>
  T Receive() const {
    T value{};
    Pass(value, /*sending=*/false);
    return value;
  }

 private:
  template <typename T>
  void Pass(T& value, bool sending) const {
    const auto each = [&](auto&... parts) { (Pass(parts, sending), ...); };
    if constexpr (std::is_trivially_copyable_v<T>) {
      PassBytes(std::as_writable_bytes(std::span(&value, 1)), sending);
    } else if constexpr (std::is_same_v<T, Job>) {
      each(value.source, value.settings, value.buffers);
    } else if constexpr (std::is_same_v<T, BoundBuffer>) {
      each(value.name, value.binding, value.uniform, value.offset, value.bytes, value.words);
    } else {
      size_t count = value.size();
      each(count);
      value.resize(count);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        PassBytes(std::as_writable_bytes(std::span(value)), sending);
      } else {
        for (auto& element : value) each(element);
      }
    }
  }

  void PassBytes(std::span<std::byte> bytes, bool sending) const {
    while (!bytes.empty()) {
      pollfd wanted = {.fd = socket_, .events = POLLIN, .revents = 0};
      if (!sending && poll(&wanted, 1, patience_ms_) == 0) throw ChannelSilent();
      const ssize_t count = sending ? send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                    : recv(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT);
      if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (count <= 0) throw ChannelClosed();
      bytes = bytes.subspan(static_cast<size_t>(count));
    }
  }

  int socket_;
  int patience_ms_;
};

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_CHANNEL_H_
