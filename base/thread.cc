#include "base/thread.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <utility>

namespace davit {

Thread::~Thread() {
  if (started() && process_ == getpid()) pthread_join(handle_, nullptr);
}

bool Thread::Start(const char* name, std::function<void()> body) {
  body_ = std::move(body);
  const auto run = [](void* thread) -> void* {
    static_cast<Thread*>(thread)->body_();
    return nullptr;
  };
  // A new thread inherits the signal mask. Faults stay unblocked, for the host's crash reporter.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const int error = pthread_create(&handle_, nullptr, run, this);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) return false;
  pthread_setname_np(handle_, name);
  process_ = getpid();
  return true;
}

}  // namespace davit
