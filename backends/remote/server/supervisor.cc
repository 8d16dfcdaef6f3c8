#include "backends/remote/server/supervisor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <exception>
#include <fstream>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/remote/server/listener.h"
#include "backends/remote/server/log.h"

namespace davit::remote {
namespace {

using SteadyTime = std::chrono::steady_clock::time_point;

// How often deadlines and memory are looked at.
constexpr std::chrono::milliseconds kTick(50);
// A client that has just left holds its place until its process has ended.
constexpr std::chrono::milliseconds kWaitForPlace(500);
// Strangers are the workers with no place. One more pushes out the oldest, once that has had a fair
// time to log in.
constexpr int kMostStrangers = 32;
constexpr std::chrono::seconds kFairTime(1);
// A stranger's resident memory, beyond its largest message.
constexpr uint64_t kStrangerBytes = 256 << 20;

constexpr char kPlaceGranted = 'y';
constexpr char kPlaceDenied = 'n';

struct Child {
  enum class Stage { kLoggingIn, kAsking, kAdmitted, kTurnedAway };

  void End(std::string why) {
    if (!reason.empty()) return;
    reason = std::move(why);
    kill(process, SIGKILL);
  }

  bool IsStranger() const { return stage != Stage::kAdmitted && reason.empty(); }

  pid_t process = 0;
  std::string name;
  FileDescriptor line;  // Open until it has been answered.
  Stage stage = Stage::kLoggingIn;
  SteadyTime started;
  SteadyTime asked;
  std::string reason;  // Why the supervisor has ended it, if it has.
};

uint64_t PrivateResidentBytes(pid_t process) {
  std::ifstream statistics("/proc/" + std::to_string(process) + "/statm");
  uint64_t mapped = 0;
  uint64_t resident = 0;
  uint64_t shared = 0;
  statistics >> mapped >> resident >> shared;
  return (resident - std::min(shared, resident)) * static_cast<uint64_t>(getpagesize());
}

std::string HowItEnded(const Child& child, int status) {
  if (!child.reason.empty()) return "ended, as " + child.reason;
  if (WIFSIGNALED(status)) return std::string("its process died: ") + strsignal(WTERMSIG(status));
  if (WEXITSTATUS(status) == 0) return "ended";
  return "its process failed, with status " + std::to_string(WEXITSTATUS(status));
}

class Supervisor {
 public:
  Supervisor(FileDescriptor listener, const ServeOptions& options,
             const std::function<void(Accepted)>& work)
      : listener_(std::move(listener)), options_(options), work_(work) {
    sigset_t watched;
    sigemptyset(&watched);
    for (const int each : {SIGCHLD, SIGINT, SIGTERM}) sigaddset(&watched, each);
    sigprocmask(SIG_BLOCK, &watched, &inherited_mask_);
    signals_ = FileDescriptor(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!signals_) ThrowSystemError("cannot watch for signals");
  }

  void Run() {
    while (true) {
      const bool has_caller = AwaitEvent();
      now_ = std::chrono::steady_clock::now();
      if (IsToldToStop()) break;
      Reap(WNOHANG);
      for (Child& child : children_) Attend(child);
      if (now_ - last_watch_ >= kTick) Watch();
      if (has_caller) Accept();
    }
    listener_.Close();
    for (Child& child : children_) child.End("the server is stopping");
    Reap(0);
  }

 private:
  // Gives whether a connection is waiting.
  bool AwaitEvent() {
    const bool listens = now_ >= deaf_until_;
    std::vector<pollfd> events = {{.fd = listens ? listener_.get() : -1, .events = POLLIN},
                                  {.fd = signals_.get(), .events = POLLIN}};
    for (const Child& child : children_) {
      if (child.stage != Child::Stage::kLoggingIn) continue;
      events.push_back({.fd = child.line.get(), .events = POLLIN});
    }
    const bool is_idle = listens && children_.empty();
    poll(events.data(), events.size(), is_idle ? -1 : static_cast<int>(kTick.count()));
    return events.front().revents != 0;
  }

  bool IsToldToStop() {
    signalfd_siginfo signal;
    while (read(signals_.get(), &signal, sizeof(signal)) > 0) {
      if (signal.ssi_signo != SIGCHLD) return true;
    }
    return false;
  }

  void Reap(int flags) {
    while (!children_.empty()) {
      int status = 0;
      const pid_t ended = waitpid(-1, &status, flags);
      if (ended <= 0) return;
      const auto child = std::ranges::find(children_, ended, &Child::process);
      if (child == children_.end()) continue;  // An orphan, in a container's first process.
      Log(child->name + ": " + HowItEnded(*child, status));
      children_.erase(child);
    }
  }

  void Attend(Child& child) {
    if (!child.line) return;
    if (child.stage == Child::Stage::kLoggingIn) {
      char question = 0;
      const ssize_t count = recv(child.line.get(), &question, 1, MSG_DONTWAIT);
      if (count == 0) child.line.Close();
      if (count <= 0) return;
      child.stage = Child::Stage::kAsking;
      child.asked = now_;
    }
    const auto taken = std::ranges::count(children_, Child::Stage::kAdmitted, &Child::stage);
    const bool has_room = std::cmp_less(taken, options_.max_connections);
    if (!has_room && now_ - child.asked < kWaitForPlace) return;
    child.stage = has_room ? Child::Stage::kAdmitted : Child::Stage::kTurnedAway;
    Log(child.name + (has_room ? ": connected" : ": refused, as --max-connections are in use"));
    send(child.line.get(), has_room ? &kPlaceGranted : &kPlaceDenied, 1, MSG_NOSIGNAL);
    child.line.Close();
  }

  void Watch() {
    last_watch_ = now_;
    for (Child& child : children_) {
      const bool is_admitted = child.stage == Child::Stage::kAdmitted;
      const bool has_asked = child.stage != Child::Stage::kLoggingIn;
      const SteadyTime since = has_asked ? child.asked + kWaitForPlace : child.started;
      if (!is_admitted && now_ - since > options_.timeout) {
        child.End(has_asked ? "it stayed after its refusal" : "it did not log in within --timeout");
      }
      const uint64_t limit =
          is_admitted ? ResidentLimit(options_) : kStrangerBytes + options_.max_message;
      if (PrivateResidentBytes(child.process) <= limit) continue;
      child.End("its process took over " + std::to_string(limit >> 20) + " MiB of memory" +
                (is_admitted ? ", which is twice --max-memory and 1 GiB" : " before it logged in"));
    }
  }

  bool MakeRoomForStranger() {
    if (std::ranges::count_if(children_, &Child::IsStranger) < kMostStrangers) return true;
    Child& oldest = *std::ranges::find_if(children_, &Child::IsStranger);
    if (now_ - oldest.started < kFairTime) return false;
    oldest.End("it had not logged in, and others were waiting to");
    return true;
  }

  void Accept() {
    deaf_until_ = now_ + kTick;  // Unless this succeeds, trying again at once would only spin.
    if (!MakeRoomForStranger()) return;
    SocketAddress peer;
    FileDescriptor socket(
        accept4(listener_.get(), peer.get(), &peer.size, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return;
    const int yes = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
    const std::string name = "client " + std::to_string(++accepted_) + " (" + peer.Text() + ")";
    try {
      Start({.socket = std::move(socket), .name = name});
      deaf_until_ = {};
    } catch (const std::exception& error) {
      Log(name + ": refused: " + error.what());
    }
  }

  void Start(Accepted accepted) {
    std::array<int, 2> ends = {};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      ThrowSystemError("cannot make a socket");
    }
    accepted.supervisor = FileDescriptor(ends[0]);
    Child child = {.name = accepted.name, .line = FileDescriptor(ends[1]), .started = now_};
    children_.reserve(children_.size() + 1);
    const pid_t parent = getpid();
    child.process = fork();
    if (child.process < 0) ThrowSystemError("cannot start a process");
    if (child.process == 0) {
      child.line.Close();
      BeWorker(parent, std::move(accepted));
    }
    children_.push_back(std::move(child));
  }

  [[noreturn]] void BeWorker(pid_t parent, Accepted accepted) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    const std::string name = accepted.name;
    try {
      listener_.Close();
      signals_.Close();
      for (Child& other : children_) other.line.Close();
      sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
      std::ofstream("/proc/self/oom_score_adj") << 1000;  // Before anything else on the machine.
      work_(std::move(accepted));
    } catch (const std::exception& error) {
      Log(name + ": " + error.what());
      _exit(1);
    }
    _exit(0);
  }

  FileDescriptor listener_;
  const ServeOptions& options_;
  const std::function<void(Accepted)>& work_;
  sigset_t inherited_mask_ = {};
  FileDescriptor signals_;
  std::vector<Child> children_;  // Oldest first.
  uint64_t accepted_ = 0;
  SteadyTime now_;
  SteadyTime last_watch_;
  SteadyTime deaf_until_;
};

}  // namespace

bool Accepted::TakePlace() const {
  char answer = '?';
  if (send(supervisor.get(), &answer, 1, MSG_NOSIGNAL) != 1) return false;
  return TEMP_FAILURE_RETRY(recv(supervisor.get(), &answer, 1, 0)) == 1 && answer == kPlaceGranted;
}

void Supervise(FileDescriptor listener, const ServeOptions& options,
               const std::function<void()>& ready, const std::function<void(Accepted)>& work) {
  Supervisor supervisor(std::move(listener), options, work);
  ready();
  supervisor.Run();
}

}  // namespace davit::remote
