#include "hosts/vulkan_icd/work/runner.h"

#include <vector>

namespace davit::icd {
namespace {

bool IsOutsideBuffer(const CheckFinding& finding) {
  return finding.kind == DAVIT_CHECK_OUT_OF_BOUNDS && finding.space == "buffer";
}

bool EndsLaunch(const CheckFinding& finding) {
  return finding.kind == DAVIT_CHECK_STEP_BUDGET || finding.kind == DAVIT_CHECK_TRAP ||
         finding.space == "address";
}

}  // namespace

Runner::Runner(const davit::Device& device, bool checks)
    : device_(device), queue_(device.create_queue({.label = "VkQueue"})), replays_(device) {
  if (checks) findings_.emplace();
}

DavitTicket Runner::Run(const CommandStream& stream) {
  if (findings_) {
    const std::span<const DavitCommand> commands = lowered_.Of(stream);
    for (size_t index = 0; index < stream.size(); ++index) {
      RunChecked(commands[index], stream[index].robust);
    }
    return 0;
  }
  DavitList list = replays_.Find(stream);
  if (list == nullptr) return Submit(lowered_.Of(stream));
  const DavitCommand replay = {
      .size = sizeof(DavitCommand), .kind = DAVIT_COMMAND_REPLAY, .list = list};
  return Submit({&replay, 1});
}

bool Runner::Wait(DavitTicket ticket, uint64_t timeout_ns) const {
  uint32_t complete = 0;
  check(davit_api()->queue_wait(queue_.handle(), ticket, timeout_ns, &complete));
  return complete != 0;
}

DavitTicket Runner::Submit(std::span<const DavitCommand> commands) const {
  const DavitSubmission submission = {.size = sizeof(DavitSubmission),
                                      .command_count = static_cast<uint32_t>(commands.size()),
                                      .command_stride = sizeof(DavitCommand),
                                      .commands = commands.data()};
  DavitTicket ticket = 0;
  check(davit_api()->queue_submit(queue_.handle(), &submission, &ticket));
  return ticket;
}

// A fault fails its queue for good, and drops the rest of its submission. So each command is
// submitted alone, and the queue is replaced, to let the program go on as it would on a GPU.
void Runner::RunChecked(const DavitCommand& command, bool robust) {
  if (command.pipeline != nullptr) findings_->NoteLaunch();
  try {
    Wait(Submit({&command, 1}), DAVIT_FOREVER);
  } catch (const Error& error) {
    const std::vector<CheckFinding> found = device_.take_findings();
    for (const CheckFinding& finding : found) {
      if (!robust || !IsOutsideBuffer(finding)) findings_->Report(finding);
    }
    if (error.code() != Code::kFailedPrecondition || found.empty()) {
      findings_->NoteLoss();
      throw;
    }
    if (std::ranges::any_of(found, EndsLaunch)) {
      findings_->NoteLoss();
      throw Error(Code::kAborted, "the checker stopped a kernel before its end");
    }
    queue_ = device_.create_queue({.label = "VkQueue"});
  }
}

}  // namespace davit::icd
