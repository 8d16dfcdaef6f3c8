#include "backends/null/queue.h"

#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/common/backend.h"
#include "backends/null/buffer.h"
#include "backends/null/checker/written.h"
#include "backends/null/command_list.h"
#include "backends/null/timeline.h"
#include "base/status.h"
#include "davit/abi_work.h"

namespace davit::null {

Queue::~Queue() { timeline().Wait(last_, absl::InfiniteDuration()).IgnoreError(); }

absl::StatusOr<DavitTicket> Queue::Submit(const backend::Submission& submission) {
  DAVIT_RETURN_IF_ERROR(stream_->Start());
  auto batch = std::make_unique<Timeline::Batch>(
      Timeline::Batch{.commands = CommandList(submission.commands)});
  for (const backend::Dependency& wait : submission.waits) {
    batch->waits.emplace_back(static_cast<Queue*>(wait.queue)->stream_->timeline(), wait.ticket);
  }
  DAVIT_ASSIGN_OR_RETURN(last_, timeline().Add(std::move(batch)));
  return last_;
}

absl::StatusOr<bool> Queue::Wait(DavitTicket ticket, absl::Duration timeout) {
  return timeline().Wait(ticket, timeout);
}

// The host's side of these two may be a buffer's own memory, so the ranges may overlap.
absl::Status Queue::Write(const backend::BufferRange& target, const void* source) {
  return timeline().RunBetweenBatches([&] {
    if (target.size != 0) std::memmove(BytesOf(target).data(), source, target.size);
    check::NoteCopied({static_cast<const std::byte*>(source), target.size}, BytesOf(target).data());
  });
}

absl::Status Queue::Read(const backend::BufferRange& source, void* target) {
  return timeline().RunBetweenBatches([&] {
    if (source.size != 0) std::memmove(target, BytesOf(source).data(), source.size);
    check::NoteCopied(BytesOf(source), static_cast<std::byte*>(target));
  });
}

absl::StatusOr<DavitQueueInfo> Queue::Info() {
  return DavitQueueInfo{.priority = stream_->priority(), .stream = stream_.get()};
}

}  // namespace davit::null
