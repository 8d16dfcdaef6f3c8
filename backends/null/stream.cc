#include "backends/null/stream.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"

namespace davit::null {
namespace {

// A stream may pass between any two users of the backend in a process, as one of CUDA's may.
struct LiveStreams {
  absl::Mutex mutex;
  absl::flat_hash_map<const void*, std::weak_ptr<Stream>> by_address ABSL_GUARDED_BY(mutex);
};

LiveStreams& TheLiveStreams() {
  static auto* const streams = std::make_unique<LiveStreams>().release();
  return *streams;
}

}  // namespace

std::shared_ptr<Stream> Stream::Create(std::shared_ptr<ThreadPool> pool, uint32_t priority) {
  auto stream = std::make_shared<Stream>(std::move(pool), priority);
  LiveStreams& live = TheLiveStreams();
  const absl::MutexLock lock(&live.mutex);
  live.by_address[stream.get()] = stream;
  return stream;
}

absl::StatusOr<std::shared_ptr<Stream>> Stream::Find(const void* address) {
  LiveStreams& live = TheLiveStreams();
  const absl::MutexLock lock(&live.mutex);
  if (const auto found = live.by_address.find(address); found != live.by_address.end()) {
    if (std::shared_ptr<Stream> stream = found->second.lock()) return stream;
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "null: %p is not a stream of this backend; import that of one of its queues", address));
}

Stream::Stream(std::shared_ptr<ThreadPool> pool, uint32_t priority)
    : pool_(std::move(pool)),
      priority_(priority),
      timeline_(std::make_shared<Timeline>(Helpers(*pool_, priority))) {}

Stream::~Stream() {
  timeline_->Close();
  LiveStreams& live = TheLiveStreams();
  const absl::MutexLock lock(&live.mutex);
  live.by_address.erase(this);
}

absl::Status Stream::Start() {
  const absl::MutexLock lock(&mutex_);
  if (thread_.started() || thread_.Start("davit-queue", [this] { timeline_->Serve(); })) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(
      "null: cannot start the queue's thread; destroy unused queues, or raise the limit on "
      "threads");
}

}  // namespace davit::null
