#include "backends/null/command_list.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <variant>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/common/objects.h"
#include "backends/common/work.h"
#include "backends/null/buffer.h"
#include "backends/null/executable.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "davit/abi_plan.h"

namespace davit::null {

CommandList::CommandList(absl::Span<const backend::Command> commands) {
  // The list's own end lets go of them, so the ticket does not matter.
  resources_.Hold(commands, /*ticket=*/1);
  entries_.reserve(commands.size());
  for (const backend::Command& command : commands) {
    std::visit([this](const auto& kind) { entries_.emplace_back(Record(kind)); }, command);
  }
}

absl::Status CommandList::Run(ThreadPool& pool) const {
  for (const Entry& entry : entries_) {
    DAVIT_RETURN_IF_ERROR(std::visit([&](const auto& kind) { return Execute(kind, pool); }, entry));
  }
  return absl::OkStatus();
}

CommandList::Dispatch CommandList::Record(const backend::DispatchCommand& command) {
  Dispatch dispatch = {.pipeline = command.pipeline, .launch = command.launch};
  const auto* parameters = static_cast<const std::byte*>(command.launch.parameters.data);
  dispatch.parameters.assign(parameters, parameters + command.launch.parameters.size);
  dispatch.launch.parameters = {};
  for (const backend::BufferRange& range : command.bindings) {
    dispatch.buffers.push_back(BytesOf(range));
  }
  return dispatch;
}

absl::Status CommandList::Execute(const Dispatch& dispatch, ThreadPool& pool) {
  DavitLaunchPlan launch = dispatch.launch;
  launch.parameters = {dispatch.parameters.data(), dispatch.parameters.size()};
  return RunPipeline(*dispatch.pipeline, launch, dispatch.buffers, pool);
}

absl::Status CommandList::Execute(const backend::CopyCommand& copy, ThreadPool& /*pool*/) {
  std::memcpy(BytesOf(copy.target).data(), BytesOf(copy.source).data(), copy.source.size);
  return absl::OkStatus();
}

absl::Status CommandList::Execute(const backend::FillCommand& fill, ThreadPool& /*pool*/) {
  uint32_t word = fill.pattern;
  for (uint32_t bytes = fill.pattern_bytes; bytes < sizeof(word); bytes *= 2) {
    word |= word << (8 * bytes);
  }
  std::array<uint32_t, 256> block;
  block.fill(word);
  const std::span<std::byte> target = BytesOf(fill.target);
  for (size_t done = 0; done < target.size(); done += sizeof(block)) {
    std::memcpy(&target[done], block.data(), std::min(sizeof(block), target.size() - done));
  }
  return absl::OkStatus();
}

absl::Status CommandList::Execute(const backend::TimestampCommand& timestamp,
                                  ThreadPool& /*pool*/) {
  const int64_t now =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  std::memcpy(BytesOf(timestamp.target).data(), &now, sizeof(now));
  return absl::OkStatus();
}

}  // namespace davit::null
