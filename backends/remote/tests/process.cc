#include "backends/remote/tests/process.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

namespace davit::remote {
namespace {

constexpr int kCouldNotStart = 127;

std::vector<char*> PointersTo(Arguments& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

void InheritEnvironment(Arguments& settings) {
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view setting = *each;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    const auto overrides = [&](const std::string& own) { return own.starts_with(name); };
    if (std::ranges::none_of(settings, overrides)) settings.emplace_back(setting);
  }
}

bool DieOnBind() {
  std::array<sock_filter, 4> steps = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bind, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter = {.len = steps.size(), .filter = steps.data()};
  const rlimit no_core = {};
  return setrlimit(RLIMIT_CORE, &no_core) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

// Empty if the process is gone.
std::string StatusOf(const std::string& process, const std::string& field) {
  std::ifstream status("/proc/" + process + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field + ":")) {
      return line.substr(line.find_first_not_of(" \t", field.size() + 1));
    }
  }
  return "";
}

uint64_t BytesInStatus(pid_t process, const std::string& field) {
  return std::stoull(StatusOf(std::to_string(process), field)) * 1024;
}

}  // namespace

Child::Child(Arguments command, ChildOptions options) {
  InheritEnvironment(options.environment);
  const std::vector<char*> words = PointersTo(command);
  const std::vector<char*> settings = PointersTo(options.environment);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  // Unlike fork, it runs no library's handlers, which would wait for gRPC's threads.
  id_ = _Fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    if (options.captures_errors) dup2(ends[1], STDERR_FILENO);
    if (!options.dies_on_bind || DieOnBind()) execve(words[0], words.data(), settings.data());
    _exit(kCouldNotStart);
  }
  close(ends[1]);
  output_ = ends[0];
  if (id_ < 0) throw std::runtime_error("could not start " + command[0]);
}

Child::~Child() {
  Signal(SIGKILL);
  if (!status_) waitpid(id_, nullptr, 0);
  close(output_);
}

void Child::Signal(int signal) const {
  if (!status_) kill(id_, signal);
}

bool Child::ReadMore() {
  pollfd readable = {.fd = output_, .events = POLLIN};
  if (poll(&readable, 1, kPatienceSeconds * 1000) == 0) {
    throw std::runtime_error("a child is silent, after: " + unread_);
  }
  std::array<char, 4096> block{};
  const ssize_t count = read(output_, block.data(), block.size());
  if (count > 0) unread_.append(block.data(), count);
  return count > 0;
}

std::string Child::ReadLine() {
  while (unread_.find('\n') == std::string::npos) {
    if (!ReadMore()) throw std::runtime_error("a child's output ended early: " + unread_);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::string Child::ReadAll() {
  while (ReadMore()) {
  }
  return std::exchange(unread_, "");
}

int Child::Wait() {
  if (status_) return *status_;
  int status = 0;
  if (!Eventually([&] { return waitpid(id_, &status, WNOHANG) == id_; })) {
    throw std::runtime_error("a child does not end");
  }
  return status_.emplace(WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

std::vector<pid_t> ChildrenOf(pid_t process) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    if (StatusOf(name, "PPid") == std::to_string(process)) children.push_back(std::stoi(name));
  }
  return children;
}

bool IsAlive(pid_t process) {
  const std::string state = StatusOf(std::to_string(process), "State");
  return !state.empty() && state[0] != 'Z' && state[0] != 'X';
}

bool IsStopped(pid_t process) {
  const std::string tasks = std::to_string(process) + "/task/";
  return std::ranges::all_of(
      std::filesystem::directory_iterator("/proc/" + tasks), [&](const auto& task) {
        return StatusOf(tasks + task.path().filename().string(), "State").starts_with('T');
      });
}

uint64_t DescriptorsOf(pid_t process) {
  const std::filesystem::directory_iterator all("/proc/" + std::to_string(process) + "/fd");
  return std::distance(begin(all), end(all));
}

uint64_t ResidentBytesOf(pid_t process) { return BytesInStatus(process, "VmRSS"); }
uint64_t PeakResidentBytesOf(pid_t process) { return BytesInStatus(process, "VmHWM"); }

bool Eventually(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(kPatienceSeconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace davit::remote
