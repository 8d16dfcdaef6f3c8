#include "base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"

namespace davit {

absl::StatusOr<uint32_t> ConfiguredThreadCount() {
  constexpr uint32_t kMaxThreads = 1024;
  const char* text = std::getenv("DAVIT_THREADS");
  if (text == nullptr || *text == '\0') {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
    return std::clamp(std::thread::hardware_concurrency(), 1U, kMaxThreads);
  }
  uint32_t count = 0;
  if (!absl::SimpleAtoi(text, &count) || count == 0 || count > kMaxThreads) {
    return absl::InvalidArgumentError(absl::StrCat("DAVIT_THREADS is \"", text,
                                                   "\"; set it to a number from 1 to ", kMaxThreads,
                                                   ", or unset it to use every processor"));
  }
  return count;
}

ThreadPool::~ThreadPool() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
  posted_.SignalAll();
}

void ThreadPool::Share(uint32_t helpers, absl::FunctionRef<void()> own,
                       absl::FunctionRef<void()> help, uint32_t priority) {
  Job job = {.help = help, .priority = priority, .wanted = std::min(helpers, threads_ - 1)};
  if (job.wanted == 0) {
    own();
    return;
  }
  Post(job);
  own();
  const absl::MutexLock lock(&mutex_);
  std::erase(jobs_, &job);
  if (job.running != 0 && linger_.count() != 0) {
    mutex_.Unlock();
    Linger([&] { return job.running == 0; });
    mutex_.Lock();
  }
  while (job.running != 0) helped_.Wait(&mutex_);
}

void ThreadPool::Post(Job& job) {
  const absl::MutexLock lock(&mutex_);
  while (helpers_.size() < job.wanted) {
    if (!helpers_.emplace_back().Start(name_, [this] { Serve(); })) {
      helpers_.pop_back();
      break;
    }
  }
  const auto is_lower = [&](const Job* other) { return other->priority < job.priority; };
  jobs_.insert(std::ranges::find_if(jobs_, is_lower), &job);
  ++posts_;
  for (uint32_t helper = 0; helper < job.wanted; ++helper) posted_.Signal();
}

void ThreadPool::Serve() {
  const absl::MutexLock lock(&mutex_);
  while (!stopping_) {
    if (jobs_.empty()) {
      posted_.Wait(&mutex_);
      continue;
    }
    Job& job = *jobs_.front();
    if (--job.wanted == 0) jobs_.erase(jobs_.begin());
    ++job.running;
    mutex_.Unlock();
    job.help();
    mutex_.Lock();
    if (--job.running == 0) helped_.SignalAll();
    while (jobs_.empty() && linger_.count() != 0 && !stopping_) {
      const uint64_t seen = posts_;
      mutex_.Unlock();
      Linger([&] { return posts_ != seen; });
      mutex_.Lock();
      if (posts_ == seen) break;
    }
  }
}

void ThreadPool::Linger(absl::FunctionRef<bool()> is_over) const {
  const auto deadline = std::chrono::steady_clock::now() + linger_;
  while (!is_over() && std::chrono::steady_clock::now() < deadline) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace davit
