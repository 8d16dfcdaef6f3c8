#include "backends/remote/protocol/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <charconv>

#include "davit/error.hpp"

namespace davit::remote {
namespace {

bool BelongsInHostName(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '-' || letter == '.' || letter == '_';
}

}  // namespace

Address Address::Parse(std::string_view text) {
  const auto refusal = [&](const char* reason) {
    return Error(Code::kInvalidArgument,
                 "\"" + std::string(text) + "\" " + reason +
                     "; write HOST:PORT, such as gpu-box:7341, 10.0.0.5:7341 or [::1]:7341");
  };
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) throw refusal("has no port");
  const std::string_view name = text.substr(0, colon);
  if (name.empty()) throw refusal("has no host");
  Address address;
  if (name.starts_with('[') && name.ends_with(']')) {
    address.host = name.substr(1, name.size() - 2);
    if (!address.IsIpv6()) throw refusal("has no IPv6 address in its brackets");
  } else {
    address.host = name;
    if (address.IsIpv6()) throw refusal("has an IPv6 address without brackets");
    if (!std::ranges::all_of(name, BelongsInHostName)) throw refusal("has no valid host");
  }
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data() + colon + 1, end, address.port);
  if (failure != std::errc() || stop != end) throw refusal("has no port from 0 to 65535");
  return address;
}

std::string Address::ToString() const {
  return (IsIpv6() ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

bool Address::IsIpv4() const {
  in_addr number;
  return inet_pton(AF_INET, host.c_str(), &number) == 1;
}

bool Address::IsIpv6() const {
  in6_addr number;
  return inet_pton(AF_INET6, host.c_str(), &number) == 1;
}

bool Address::IsLoopback() const {
  if (IsIpv4()) return host.starts_with("127.");
  in6_addr number;
  if (inet_pton(AF_INET6, host.c_str(), &number) == 1) return IN6_IS_ADDR_LOOPBACK(&number);
  return host == "localhost";
}

}  // namespace davit::remote
