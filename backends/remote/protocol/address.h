// HOST:PORT, as a user writes it.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_ADDRESS_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_ADDRESS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace davit::remote {

struct Address {
  // Takes a name, an IPv4 address or an IPv6 one in brackets, then a colon and a port, which may be
  // zero. Throws kInvalidArgument, with a message that starts with the quoted text.
  static Address Parse(std::string_view text);

  std::string ToString() const;
  bool IsIpv4() const;
  bool IsIpv6() const;
  // By its text alone: "localhost", 127.0.0.0/8 or ::1.
  bool IsLoopback() const;

  std::string host;  // Without brackets.
  uint16_t port = 0;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_ADDRESS_H_
