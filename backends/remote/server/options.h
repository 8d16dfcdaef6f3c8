// What `davit serve` was asked to do.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_OPTIONS_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "backends/remote/protocol/terms.h"

namespace davit::remote {

// The command line is wrong. Exit status 2.
class WrongCall : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ServeOptions {
  bool wants_help = false;
  std::string backend;  // Empty for the default.
  std::string listen = "127.0.0.1:" + std::to_string(kDefaultPort);
  bool allow_native = false;
  bool insecure = false;
  std::string certificate_file;
  std::string key_file;
  std::string token_file;
  uint32_t max_connections = 16;
  uint64_t max_memory = uint64_t{8} << 30;  // Of each client.
  uint64_t max_message = kDefaultMessageBytes;
  std::chrono::milliseconds timeout = std::chrono::seconds(kDefaultTimeoutSeconds);
};

// `words` follow the program's name. Throws WrongCall.
ServeOptions ParseServeOptions(std::span<const std::string> words);

const char* ServeHelp();

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_OPTIONS_H_
