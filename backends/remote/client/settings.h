// Which server to use and how, from the backend's name and the environment.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_SETTINGS_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_SETTINGS_H_

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "backends/remote/protocol/address.h"

namespace davit::remote::client {

struct Settings {
  // `text` is HOST:PORT. Throws for anything that is wrong, and reads no network.
  static Settings Read(std::string_view text);

  // "remote:HOST:PORT", for messages.
  std::string Name() const { return "remote:" + address.ToString(); }
  // Equal for two that may share a connection.
  std::string Key() const;

  Address address;
  std::string token;                 // Empty for none.
  std::optional<std::string> roots;  // With TLS: PEM text, or empty for the system's.
  std::chrono::milliseconds timeout{};
};

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_SETTINGS_H_
