// A timeline with the thread that serves it. It is what this backend has for a stream: queues share
// one by importing it.

#ifndef DAVIT_BACKENDS_NULL_STREAM_H_
#define DAVIT_BACKENDS_NULL_STREAM_H_

#include <cstdint>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/null/timeline.h"
#include "base/thread.h"
#include "base/thread_pool.h"

namespace davit::null {

// Its destructor waits for its work.
class Stream {
 public:
  static std::shared_ptr<Stream> Create(std::shared_ptr<ThreadPool> pool, uint32_t priority);
  // Fails unless `address` is that of a live stream.
  static absl::StatusOr<std::shared_ptr<Stream>> Find(const void* address);

  Stream(std::shared_ptr<ThreadPool> pool, uint32_t priority);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  uint32_t priority() const { return priority_; }
  const std::shared_ptr<Timeline>& timeline() const { return timeline_; }

  // Starts the thread, if this is the first time.
  absl::Status Start();

 private:
  const std::shared_ptr<ThreadPool> pool_;
  const uint32_t priority_;
  const std::shared_ptr<Timeline> timeline_;
  absl::Mutex mutex_;
  Thread thread_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_STREAM_H_
