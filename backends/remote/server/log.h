// The server's log, on standard error.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_LOG_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_LOG_H_

#include <unistd.h>

#include <string>
#include <string_view>
#include <tuple>

namespace davit::remote {

// In one write, so that the lines of several processes do not mix. No text that a client chose
// belongs here.
inline void Log(std::string_view text) {
  const std::string line = "davit serve: " + std::string(text) + "\n";
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_LOG_H_
