// An in-order queue that runs its work in the background.

#ifndef DAVIT_BACKENDS_NULL_QUEUE_H_
#define DAVIT_BACKENDS_NULL_QUEUE_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/common/backend.h"
#include "backends/null/timeline.h"
#include "base/thread.h"
#include "base/thread_pool.h"
#include "davit/abi_work.h"

namespace davit::null {

class Queue final : public backend::Queue {
 public:
  explicit Queue(ThreadPool& pool) : timeline_(std::make_shared<Timeline>(pool)) {}
  ~Queue() override;

  absl::StatusOr<DavitTicket> Submit(const backend::Submission& submission) override;
  absl::StatusOr<bool> Wait(DavitTicket ticket, absl::Duration timeout) override;
  absl::Status Write(const backend::BufferRange& target, const void* source) override;
  absl::Status Read(const backend::BufferRange& source, void* target) override;

 private:
  std::shared_ptr<Timeline> timeline_;
  Thread thread_;  // Started by the first submission.
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_QUEUE_H_
