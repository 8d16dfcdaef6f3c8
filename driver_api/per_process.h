// State that a forked child must not share with its parent. The child has none of the parent's
// other threads, and may find their locks held and their data half changed, so it starts afresh.

#ifndef DAVIT_DRIVER_API_PER_PROCESS_H_
#define DAVIT_DRIVER_API_PER_PROCESS_H_

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <memory>

#include "absl/synchronization/mutex.h"

namespace davit::driver {

// The process's one T. It is never destroyed, so it can be used during exit. If T has
// `Succeed(T& of_parent)`, a child calls that as it is forked.
template <typename T>
T& PerProcess() {
  struct Generation {
    T value;
    Generation* of_parent = nullptr;  // So that leak checkers can see it.
  };
  static std::atomic<Generation*> current = std::make_unique<Generation>().release();
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    Generation* fresh = std::make_unique<Generation>().release();
    fresh->of_parent = current.exchange(fresh);
    if constexpr (requires(T& each) { each.Succeed(each); }) {
      fresh->value.Succeed(fresh->of_parent->value);
    }
  });
  return current.load()->value;
}

struct RenewalLock {
  absl::Mutex mutex;
};

// What an object shares with the threads that work for it. Each of those holds the pointer, so a
// child never destroys a T that was in use.
template <typename T>
class RenewedAfterFork {
 public:
  RenewedAfterFork() : state_(std::make_shared<T>()) {}

  std::shared_ptr<T> Get() {
    const pid_t process = getpid();
    const absl::MutexLock lock(&PerProcess<RenewalLock>().mutex);
    if (process_ != process) {
      state_ = std::make_shared<T>();
      process_ = process;
    }
    return state_;
  }

 private:
  pid_t process_ = getpid();
  std::shared_ptr<T> state_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_PER_PROCESS_H_
