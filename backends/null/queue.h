// An in-order queue that runs its work in the background.

#ifndef DAVIT_BACKENDS_NULL_QUEUE_H_
#define DAVIT_BACKENDS_NULL_QUEUE_H_

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/common/backend.h"
#include "backends/null/stream.h"
#include "backends/null/timeline.h"
#include "davit/abi_work.h"

namespace davit::null {

class Queue final : public backend::Queue {
 public:
  explicit Queue(std::shared_ptr<Stream> stream) : stream_(std::move(stream)) {}
  ~Queue() override;

  absl::StatusOr<DavitTicket> Submit(const backend::Submission& submission) override;
  absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout) override;
  absl::Status Write(const backend::BufferRange& target, const void* source) override;
  absl::Status Read(const backend::BufferRange& source, void* target) override;
  absl::StatusOr<DavitQueueInfo> Info() override;

 private:
  Timeline& timeline() const { return *stream_->timeline(); }

  const std::shared_ptr<Stream> stream_;
  DavitTicket last_ = 0;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_QUEUE_H_
