// A thread that suits a library in someone else's process.

#ifndef DAVIT_BASE_THREAD_H_
#define DAVIT_BASE_THREAD_H_

#include <pthread.h>
#include <sys/types.h>

#include <functional>

namespace davit {

// It takes none of the host's signals. Its destructor waits for it, except in a forked child,
// where it does not exist.
class Thread {
 public:
  Thread() = default;
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  // False if the system refuses. `name` has 15 characters at most, and `body` may not throw.
  bool Start(const char* name, std::function<void()> body);
  bool started() const { return process_ != 0; }

 private:
  std::function<void()> body_;
  pthread_t handle_ = {};
  pid_t process_ = 0;
};

}  // namespace davit

#endif  // DAVIT_BASE_THREAD_H_
