#include "backends/null/queue.h"

#include <cstring>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/common/backend.h"
#include "backends/null/buffer.h"
#include "backends/null/command_list.h"
#include "backends/null/timeline.h"
#include "davit/abi_work.h"

namespace davit::null {

Queue::~Queue() { timeline_->Close(); }

absl::StatusOr<DavitTicket> Queue::Submit(const backend::Submission& submission) {
  if (!thread_.started() && !thread_.Start("davit-queue", [this] { timeline_->Serve(); })) {
    return absl::ResourceExhaustedError(
        "null: cannot start the queue's thread; destroy unused queues, or raise the limit on "
        "threads");
  }
  auto batch = std::make_unique<Timeline::Batch>(
      Timeline::Batch{.commands = CommandList(submission.commands)});
  for (const backend::Dependency& wait : submission.waits) {
    batch->waits.emplace_back(static_cast<Queue*>(wait.queue)->timeline_, wait.ticket);
  }
  return timeline_->Add(std::move(batch));
}

absl::StatusOr<bool> Queue::Wait(DavitTicket ticket, absl::Duration timeout) {
  return timeline_->Wait(ticket, timeout);
}

// The host's side of these two may be a buffer's own memory, so the ranges may overlap.
absl::Status Queue::Write(const backend::BufferRange& target, const void* source) {
  return timeline_->RunBetweenBatches([&] {
    if (target.size != 0) std::memmove(BytesOf(target).data(), source, target.size);
  });
}

absl::Status Queue::Read(const backend::BufferRange& source, void* target) {
  return timeline_->RunBetweenBatches([&] {
    if (source.size != 0) std::memmove(target, BytesOf(source).data(), source.size);
  });
}

}  // namespace davit::null
