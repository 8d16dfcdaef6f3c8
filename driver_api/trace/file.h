// The file that DAVIT_TRACE names. Nothing is buffered, and each write ends with the array's
// closing bracket, which the next one replaces: however the process ends, there is nothing left to
// do.

#ifndef DAVIT_DRIVER_API_TRACE_FILE_H_
#define DAVIT_DRIVER_API_TRACE_FILE_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "driver_api/trace/event.h"

namespace davit::driver::trace {

class File {
 public:
  static File& OfProcess();

  // In `pattern`, "%p" stands for the process id. Once it has succeeded, it does nothing.
  absl::Status Start(absl::string_view pattern);
  bool started() const { return started_.load(std::memory_order_acquire); }

  // Only once it has started. If one of these fails it warns, and the trace ends there.
  void WriteOnThisThread(const Event& event);
  void Write(absl::Span<const Event> events, int64_t track);
  void NameTrack(absl::string_view name, int64_t track);

  // For PerProcess. The child opens a file of its own when it first has an event.
  void Succeed(File& of_parent);

 private:
  void Append(absl::Span<const std::string> objects);
  absl::Status Open() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Claim(const std::filesystem::path& path) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Put(absl::string_view text) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Close();

  std::atomic<bool> started_ = false;
  // These four are constant once it has started.
  std::string pattern_;
  std::filesystem::path folder_;  // The working directory, then.
  pid_t process_ = 0;
  bool forked_ = false;

  absl::Mutex mutex_;
  std::atomic<int> descriptor_ = -1;  // A child reads it without the lock.
  std::string path_ ABSL_GUARDED_BY(mutex_);
  uint64_t end_ ABSL_GUARDED_BY(mutex_) = 0;  // Of the last event.
  bool failed_ ABSL_GUARDED_BY(mutex_) = false;
};

// For what goes wrong when no call can fail for it.
void Warn(absl::string_view message);

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_FILE_H_
