#include "backends/common/submit.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::backend {
namespace {

// `bindings` has the capacity for these, so earlier commands' spans stay valid.
void AppendDispatch(const DavitCommand& command, std::vector<Command>& commands,
                    std::vector<BufferRange>& bindings) {
  const DavitLaunchPlan launch = ReadDescriptor(command.launch);
  if (RunsNothing(launch)) return;
  const size_t first = bindings.size();
  for (uint32_t slot = 0; slot < command.binding_count; ++slot) {
    bindings.push_back(Resolve(command.bindings[slot]));
  }
  commands.emplace_back(DispatchCommand{.pipeline = command.pipeline->pipeline.get(),
                                        .launch = launch,
                                        .bindings = absl::MakeConstSpan(bindings).subspan(first)});
}

absl::Status AppendTransfer(const DavitCommand& command, std::vector<Command>& commands) {
  const BufferRange target = Resolve(command.target);
  switch (command.kind) {
    case DAVIT_COMMAND_COPY:
      if (target.size == 0) break;
      commands.emplace_back(CopyCommand{.source = Resolve(command.source), .target = target});
      break;
    case DAVIT_COMMAND_FILL: {
      if (target.size == 0) break;
      const uint64_t mask = (uint64_t{1} << (8 * command.pattern_bytes)) - 1;
      commands.emplace_back(FillCommand{.target = target,
                                        .pattern = static_cast<uint32_t>(command.pattern & mask),
                                        .pattern_bytes = command.pattern_bytes});
      break;
    }
    case DAVIT_COMMAND_TIMESTAMP:
      commands.emplace_back(TimestampCommand{.target = target});
      break;
    default:
      return absl::UnimplementedError(
          absl::StrCat("this backend has no command of kind ", command.kind));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DavitTicket> Submit(DavitQueueObject& queue, const DavitSubmission& submission) {
  const auto command_at = [&](uint32_t index) -> const DavitCommand& {
    return *ElementAt(submission.commands, submission.command_stride, index);
  };
  size_t binding_count = 0;
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    binding_count += command_at(index).binding_count;
  }

  const absl::MutexLock lock(&queue.submitting);
  queue.waits.clear();
  for (const DavitWait& wait : absl::MakeConstSpan(submission.waits, submission.wait_count)) {
    if (wait.queue == &queue || wait.ticket == 0) continue;
    queue.waits.push_back({.queue = wait.queue->queue.get(), .ticket = wait.ticket});
  }
  queue.commands.clear();
  queue.bindings.clear();
  queue.bindings.reserve(binding_count);
  uint64_t launches = 0;
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    const DavitCommand& command = command_at(index);
    if (command.kind == DAVIT_COMMAND_DISPATCH) {
      const size_t before = queue.commands.size();
      AppendDispatch(command, queue.commands, queue.bindings);
      launches += queue.commands.size() - before;
    } else {
      DAVIT_RETURN_IF_ERROR(AppendTransfer(command, queue.commands));
    }
  }

  DAVIT_ASSIGN_OR_RETURN(const DavitTicket ticket,
                         queue.queue->Submit({.waits = queue.waits, .commands = queue.commands}));
  queue.device.submissions.Add();
  queue.device.kernel_launches.Add(launches);
  return ticket;
}

}  // namespace davit::backend
