#include "backends/remote/client/settings.h"

#include <charconv>
#include <cstdlib>

#include "backends/remote/protocol/secrets.h"
#include "backends/remote/protocol/terms.h"
#include "davit/error.hpp"

namespace davit::remote::client {
namespace {

std::string Variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

[[noreturn]] void RefuseSetting(const std::string& message) {
  throw Error(Code::kInvalidArgument, message);
}

Address ReadAddress(std::string_view text) {
  Address address;
  try {
    address = Address::Parse(text);
  } catch (const Error& error) {
    RefuseSetting(std::string("remote: ") + error.what());
  }
  if (address.port == 0) {
    RefuseSetting("remote: no server has port 0; give the port that `davit serve` printed");
  }
  return address;
}

std::optional<std::string> ReadRoots() {
  const std::string path = Variable("DAVIT_REMOTE_CA");
  if (path.empty()) return std::nullopt;
  if (path == "system") return "";
  std::string text = ReadSmallFile(path, "DAVIT_REMOTE_CA");
  if (text.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    RefuseSetting("DAVIT_REMOTE_CA: " + path +
                  " holds no PEM certificate; give the server's own, its authority's, or `system`");
  }
  return text;
}

std::chrono::milliseconds ReadTimeout() {
  const std::string text = Variable("DAVIT_REMOTE_TIMEOUT");
  if (text.empty()) return std::chrono::seconds(kDefaultTimeoutSeconds);
  double seconds = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (failure != std::errc() || *stop != '\0' || !(seconds >= 0.1 && seconds <= 86400)) {
    RefuseSetting("DAVIT_REMOTE_TIMEOUT is \"" + text + "\"; give seconds, from 0.1 to 86400");
  }
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

bool ReadInsecure() {
  const std::string text = Variable("DAVIT_REMOTE_INSECURE");
  if (!text.empty() && text != "0" && text != "1") {
    RefuseSetting("DAVIT_REMOTE_INSECURE is \"" + text + "\"; give 1 or 0");
  }
  return text == "1";
}

}  // namespace

Settings Settings::Read(std::string_view text) {
  Settings settings;
  settings.address = ReadAddress(text);
  settings.token = TokenOfEnvironment();
  settings.roots = ReadRoots();
  settings.timeout = ReadTimeout();
  if (!ReadInsecure() && !settings.token.empty() && !settings.roots &&
      !settings.address.IsLoopback()) {
    throw Error(Code::kFailedPrecondition,
                settings.Name() +
                    ": the token would cross the network unencrypted. Set DAVIT_REMOTE_CA to use "
                    "TLS, or DAVIT_REMOTE_INSECURE=1 to send it anyway.");
  }
  return settings;
}

std::string Settings::Key() const {
  return address.ToString() + " " + token + " " + std::to_string(timeout.count()) +
         (roots ? " " + *roots : "");
}

}  // namespace davit::remote::client
