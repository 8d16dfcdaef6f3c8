#include "backends/common/submit.h"

#include <cstdint>

#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::backend {

absl::StatusOr<DavitTicket> Submit(DavitQueueObject& queue, const DavitSubmission& submission) {
  const absl::MutexLock lock(&queue.submitting);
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
  queue.submissions.AddAlone(1);
  queue.kernel_launches.AddAlone(launches);
  return ticket;
}

}  // namespace davit::backend
