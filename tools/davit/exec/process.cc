#include "tools/davit/exec/process.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

[[noreturn]] void ThrowCannotRun(const std::string& program, int error) {
  if (error == ENOENT && !absl::StrContains(program, '/')) {
    throw CannotRun(program + ": there is no such program on the path", /*is_missing=*/true);
  }
  throw CannotRun(program + ": cannot run it: " + std::generic_category().message(error),
                  error == ENOENT);
}

}  // namespace

std::vector<char*> AsArgumentList(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

void BecomeProgram(std::vector<std::string> words) {
  const std::vector<char*> arguments = AsArgumentList(words);
  execvp(words[0].c_str(), arguments.data());
  ThrowCannotRun(words[0], errno);
}

int SuperviseProgram(std::vector<std::string> words) {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&watched, each);
  }
  std::ignore = std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the status would be lost.
  sigset_t inherited;
  pthread_sigmask(SIG_BLOCK, &watched, &inherited);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] { posix_spawnattr_destroy(&attributes); };
  posix_spawnattr_setsigmask(&attributes, &inherited);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const auto spawn = [&](std::vector<std::string> line) {
    return posix_spawnp(&child, line[0].c_str(), nullptr, &attributes, AsArgumentList(line).data(),
                        environ);
  };
  int error = spawn(words);
  if (error == ENOEXEC) {
    // A script with no #! line is the shell's to run, as it is for execvp.
    std::vector<std::string> line = {"/bin/sh", "-c", R"(exec "$@")", "sh"};
    line.insert(line.end(), words.begin(), words.end());
    error = spawn(line);
  }
  if (error != 0) ThrowCannotRun(words[0], error);

  while (true) {
    siginfo_t cause = {};
    const int received = sigwaitinfo(&watched, &cause);
    // The terminal's keys reach the whole group, so the program has had those already.
    const bool typed = cause.si_code == SI_KERNEL && (received == SIGINT || received == SIGQUIT);
    if (received > 0 && received != SIGCHLD && !typed) kill(child, received);
    int status = 0;
    const pid_t ended = waitpid(child, &status, WNOHANG);
    if (ended < 0) ThrowFileError(words[0], "cannot wait for it");
    if (ended == child) return status;
  }
}

int EndAsProgramDid(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  const int fatal = WTERMSIG(status);
  prctl(PR_SET_DUMPABLE, 0);  // A core of this process would replace the program's.
  std::ignore = std::signal(fatal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, fatal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::ignore = std::raise(fatal);
  return 128 + fatal;  // A container's first process does not die of its own signals.
}

}  // namespace davit::cli
