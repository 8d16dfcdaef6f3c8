// Processes that a test starts, and what the system knows of them.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_PROCESS_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace davit::remote {

using Arguments = std::vector<std::string>;

// What ends a wait that should have ended by itself. It is no measure of speed.
inline constexpr int kPatienceSeconds = 60;

struct ChildOptions {
  Arguments environment{};       // "NAME=VALUE", over the parent's.
  bool captures_errors = false;  // Standard error joins standard output.
  bool dies_on_bind = false;     // By SIGSYS, before the socket has an address.
};

// It is killed with this object, or with the thread that made it. Failures throw.
class Child {
 public:
  explicit Child(Arguments command, ChildOptions options = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }
  void Signal(int signal) const;
  // The next line of its output, without the newline.
  std::string ReadLine();
  // The rest of its output.
  std::string ReadAll();
  // Its exit status, or the negative of the signal that ended it.
  int Wait();

 private:
  bool ReadMore();

  pid_t id_ = 0;
  int output_ = -1;
  std::string unread_;
  std::optional<int> status_;
};

// Those that have ended count until they are reaped.
std::vector<pid_t> ChildrenOf(pid_t process);
bool IsAlive(pid_t process);
bool IsStopped(pid_t process);
uint64_t DescriptorsOf(pid_t process);
uint64_t ResidentBytesOf(pid_t process);
uint64_t PeakResidentBytesOf(pid_t process);

// Polls until the condition holds, or patience ends.
bool Eventually(const std::function<bool()>& condition);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_PROCESS_H_
