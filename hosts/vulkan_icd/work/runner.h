// Hands commands to a queue of Davit.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_RUNNER_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_RUNNER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "davit/device.hpp"
#include "davit/queue.hpp"
#include "hosts/vulkan_icd/work/command_stream.h"
#include "hosts/vulkan_icd/work/finding_log.h"
#include "hosts/vulkan_icd/work/replay_cache.h"

namespace davit::icd {

// One thread uses it at a time, but any may call `Wait` meanwhile.
class Runner {
 public:
  Runner(const davit::Device& device, bool checks);

  // Under the checker the work has ended when this returns, and its ticket is zero.
  DavitTicket Run(const CommandStream& stream);
  // Whether the work ended in time. The ticket is not zero.
  bool Wait(DavitTicket ticket, uint64_t timeout_ns) const;

  ReplayCache& replays() { return replays_; }

 private:
  DavitTicket Submit(std::span<const DavitCommand> commands) const;
  void RunChecked(const DavitCommand& command, bool robust);

  const davit::Device& device_;
  davit::Queue queue_;
  ReplayCache replays_;
  LoweredCommands lowered_;
  std::optional<FindingLog> findings_;  // Under the checker.
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_RUNNER_H_
