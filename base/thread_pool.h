// Threads that help their caller with one large job, such as a grid or a copy.

#ifndef DAVIT_BASE_THREAD_POOL_H_
#define DAVIT_BASE_THREAD_POOL_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "base/thread.h"

namespace davit {

// $DAVIT_THREADS, or else the processors that this process may use.
absl::StatusOr<uint32_t> ConfiguredThreadCount();

// Starts each thread when it is first wanted. Any number of callers may share it at once.
class ThreadPool {
 public:
  // `threads` counts the caller. `name` is a literal, as for Thread. A thread that has to wait
  // first spins for `linger`, which suits jobs that come in runs and are shorter than waking it.
  explicit ThreadPool(uint32_t threads, const char* name = "davit-helper",
                      std::chrono::microseconds linger = {})
      : threads_(threads), name_(name), linger_(linger) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  uint32_t threads() const { return threads_; }

  // Runs `own` here, and meanwhile `help` on up to `helpers` other threads. Returns when all that
  // started have ended. None may come, so `own` must be able to do everything. Neither may throw.
  // A free thread takes the job of the highest priority, and of those, the oldest.
  void Share(uint32_t helpers, absl::FunctionRef<void()> own, absl::FunctionRef<void()> help,
             uint32_t priority = 0);

 private:
  struct Job {
    absl::FunctionRef<void()> help;
    uint32_t priority = 0;
    uint32_t wanted = 0;
    std::atomic<uint32_t> running = 0;  // Changed under the lock.
  };

  void Post(Job& job);
  void Serve();
  // Spins until `is_over`, or for `linger_`.
  void Linger(absl::FunctionRef<bool()> is_over) const;

  const uint32_t threads_;
  const char* const name_;
  const std::chrono::microseconds linger_;
  std::atomic<uint64_t> posts_ = 0;
  absl::Mutex mutex_;
  absl::CondVar posted_;
  absl::CondVar helped_;
  std::vector<Job*> jobs_ ABSL_GUARDED_BY(mutex_);  // Those that want more, the next first.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::list<Thread> helpers_ ABSL_GUARDED_BY(mutex_);  // Last, so that they end first.
};

}  // namespace davit

#endif  // DAVIT_BASE_THREAD_POOL_H_
