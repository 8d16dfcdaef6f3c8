// Runs jobs on two backends in another process, so that a crash or a hang is one more finding.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_WORKER_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_WORKER_H_

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/differential/channel.h"
#include "conformance/differential/job.h"
#include "conformance/differential/profile.h"

namespace davit::differential {

// A program that makes a Worker must call Serve when this is its only argument.
inline constexpr std::string_view kServeArgument = "--serve-on-standard-input";
int Serve();

struct Pairing {
  std::array<std::string, 2> backends;  // The reference, and the one under test.
  bool portable = false;
  int timeout_seconds = 60;  // For each step of a job.
};

inline constexpr const char* kFrontEnd = "the front end";

enum class Fault : uint8_t { kNone, kMismatch, kError, kCrash, kHang };

struct Finding {
  Fault fault = Fault::kNone;
  std::string where;  // The step that failed: kFrontEnd, a backend, or both for a mismatch.
  std::string detail;
  std::array<Results, 2> results;  // Of each backend that finished.
};

class Worker {
 public:
  // Throws std::runtime_error if a backend cannot be opened.
  explicit Worker(Pairing pairing);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  const Profile& profile() const { return profile_; }
  // "null on x86_64 against cuda on NVIDIA H100".
  const std::string& devices() const { return devices_; }

  Finding Check(const Job& job);

 private:
  void Start();
  void Converse(const Channel& channel, const Job& job, Finding& finding) const;
  // Says how the process ended.
  std::string Stop(bool by_force);

  Pairing pairing_;
  Profile profile_;
  std::string devices_;
  pid_t process_ = 0;
  std::optional<Channel> channel_;  // While there is a process.
};

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_WORKER_H_
