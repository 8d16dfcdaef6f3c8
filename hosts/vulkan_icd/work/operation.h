// What a queue is asked to do, in order.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_OPERATION_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_OPERATION_H_

#include <cstddef>
#include <cstdint>
#include <variant>

#include "davit/abi.h"
#include "hosts/vulkan_icd/work/command_stream.h"
#include "hosts/vulkan_icd/work/gauge.h"

namespace davit::icd {

// These point into Vulkan's objects, which a program must keep until its work has ended.

struct RunCommands {
  const CommandStream* stream = nullptr;
  size_t first = 0;
  size_t count = 0;
};

// Holds back all that follows until the goal is met, or earlier work is sure to meet it.
struct AwaitGoal {
  Goal goal;
};

struct SetGauge {
  Gauge* gauge = nullptr;
  uint64_t value = 0;
  // Whether the host may see it before the work that follows has ended. That costs a submission.
  bool prompt = false;
};

// Which bytes it writes depends on whether the query is available by then.
struct CopyQuery {
  const Gauge* available = nullptr;
  DavitBufferRange value{};  // As long as `target`.
  DavitBufferRange target{};
  DavitBufferRange availability{};  // May be empty.
};

using Operation = std::variant<RunCommands, AwaitGoal, SetGauge, CopyQuery>;

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_OPERATION_H_
