#include "backends/remote/server/backend_choice.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "backends/remote/server/log.h"
#include "backends/remote/server/system.h"
#include "davit/backend.hpp"

namespace davit::remote {
namespace {

// The probe's exit statuses, beside zero.
constexpr int kProbeFailed = 1;
constexpr int kProbeRefused = 2;

std::string Inherited(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

void PrepareEnvironment() {
  for (const char* variable :
       {"DAVIT_CHECK", "DAVIT_CHECK_IGNORE", "DAVIT_CHECK_STEPS", "DAVIT_CHECK_REPORT"}) {
    if (!Inherited(variable).empty()) {
      Log(std::string(variable) + " has no effect on a server; set it where the client runs");
    }
    unsetenv(variable);
  }
  // The disk cache's keys are no defence against a program that is made to collide with another.
  if (Inherited("DAVIT_CACHE_DIR").empty()) setenv("DAVIT_CACHE_DIR", "off", 1);
  setenv("DAVIT_NULL_CLEAR_SCRATCH", "1", 1);
}

// So that no worker overwrites another's.
std::string TraceForEachProcess(std::string pattern) {
  if (pattern.empty() || pattern.find("%p") != std::string::npos) return pattern;
  const size_t mark = pattern.find_last_of("./");
  const bool has_extension = mark != std::string::npos && pattern[mark] == '.';
  return pattern.insert(has_extension ? mark : pattern.size(), ".%p");
}

BackendChoice TryBackend(const ServeOptions& options) {
  const Backend backend = Backend::open(options.backend);
  const BackendInfo& info = backend.info();
  const std::string name = options.backend.empty() ? Inherited("DAVIT_BACKEND") : options.backend;
  if (info.name == "remote") {
    throw WrongCall((options.backend.empty() ? "DAVIT_BACKEND is " : "--backend is ") + name +
                    ", but a server needs a backend of its own machine. Pass --backend cuda, "
                    "--backend null or --backend auto");
  }
  if (!info.choice.empty()) Log("auto chose " + info.name + ", as " + info.choice);
  for (uint32_t ordinal = 0; ordinal < backend.device_count(); ++ordinal) {
    const DeviceInfo device = backend.device_info(ordinal);
    if (options.allow_native || device.has(DAVIT_CAP_DEFINED_RESULTS)) continue;
    throw WrongCall(info.name + ": \"" + device.name +
                    "\" lacks \"defined_results\", so its kernels may reach outside their buffers. "
                    "Pass --allow-native to serve it to clients that you trust");
  }
  return {.name = info.choice.empty() ? name : info.name,
          .description = info.name + " on " + backend.device_info().name};
}

// Writes the name and the description with a zero byte between them, or else a message.
[[noreturn]] void BeProbe(const ServeOptions& options, int pipe) {
  int status = 0;
  std::string answer;
  try {
    const BackendChoice served = TryBackend(options);
    answer = served.name + '\0' + served.description;
  } catch (const WrongCall& error) {
    status = kProbeRefused;
    answer = error.what();
  } catch (const std::exception& error) {
    status = kProbeFailed;
    answer = error.what();
  }
  std::ignore = write(pipe, answer.data(), answer.size());
  _exit(status);
}

BackendChoice ProbeInChild(const ServeOptions& options) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) ThrowSystemError("cannot make a pipe");
  const FileDescriptor reading(ends[0]);
  FileDescriptor writing(ends[1]);
  const pid_t child = fork();
  if (child < 0) ThrowSystemError("cannot start a process");
  if (child == 0) BeProbe(options, writing.get());
  writing.Close();
  std::string answer;
  std::array<char, 4096> block;
  for (ssize_t count = 0; (count = read(reading.get(), block.data(), block.size())) > 0;) {
    answer.append(block.data(), count);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!WIFEXITED(status) || answer.empty()) {
    throw std::runtime_error("the backend crashed as it was opened; try it with davit devices");
  }
  if (WEXITSTATUS(status) == kProbeRefused) throw WrongCall(answer);
  if (WEXITSTATUS(status) != 0) throw std::runtime_error(answer);
  const size_t mark = answer.find('\0');
  return {.name = answer.substr(0, mark), .description = answer.substr(mark + 1)};
}

}  // namespace

BackendChoice SettleBackend(const ServeOptions& options) {
  PrepareEnvironment();
  const std::string trace = TraceForEachProcess(Inherited("DAVIT_TRACE"));
  unsetenv("DAVIT_TRACE");
  BackendChoice served = ProbeInChild(options);
  if (!trace.empty()) {
    setenv("DAVIT_TRACE", trace.c_str(), 1);
    Log("each connection writes a trace, to " + trace);
  }
  return served;
}

}  // namespace davit::remote
