#include "backends/common/submit.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::backend {
namespace {

// The commonest submission, which needs no reader.
absl::StatusOr<DavitTicket> SubmitLoneDispatch(DavitQueueObject& queue, const DavitCommand& given)
    ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue.submitting) {
  std::vector<BufferRange>& bindings = queue.bindings;
  bindings.resize(given.binding_count);
  std::transform(given.bindings, given.bindings + bindings.size(), bindings.begin(), Resolve);
  const Command command(std::in_place_type<DispatchCommand>, given.pipeline->pipeline.get(),
                        ReadDescriptor(given.launch), bindings, BufferRange());
  absl::StatusOr<DavitTicket> ticket = queue.queue->Submit({.commands = {&command, 1}});
  if (ticket.ok()) queue.kernel_launches.AddAlone(1);
  return ticket;
}

[[gnu::noinline]] absl::StatusOr<DavitTicket> SubmitAny(DavitQueueObject& queue,
                                                        const DavitSubmission& submission)
    ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue.submitting) {
  queue.waits.clear();
  for (const DavitWait& wait : absl::MakeConstSpan(submission.waits, submission.wait_count)) {
    if (wait.queue == &queue || wait.ticket == 0) continue;
    queue.waits.push_back({.queue = wait.queue->queue.get(), .ticket = wait.ticket});
  }
  queue.commands.Read(submission.commands, submission.command_count, submission.command_stride);
  uint64_t launches = 0;
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    const DavitCommand& command = *ElementAt(submission.commands, submission.command_stride, index);
    if (command.pipeline != nullptr) ++launches;
    if (command.kind == DAVIT_COMMAND_REPLAY) launches += command.list->launches.value();
  }

  DAVIT_ASSIGN_OR_RETURN(
      const DavitTicket ticket,
      queue.queue->Submit({.waits = queue.waits, .commands = queue.commands.get()}));
  queue.kernel_launches.AddAlone(launches);
  return ticket;
}

}  // namespace

absl::StatusOr<DavitTicket> Submit(DavitQueueObject& queue, const DavitSubmission& submission) {
  const bool is_lone = submission.command_count == 1 && submission.wait_count == 0 &&
                       submission.commands->kind == DAVIT_COMMAND_DISPATCH;
  const absl::MutexLock lock(&queue.submitting);
  absl::StatusOr<DavitTicket> ticket =
      is_lone ? SubmitLoneDispatch(queue, *submission.commands) : SubmitAny(queue, submission);
  if (ticket.ok()) queue.submissions.AddAlone(1);
  return ticket;
}

}  // namespace davit::backend
