#include "backends/vulkan/host_dispatch.h"

#include <cstring>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

using backend::BufferRange;
using backend::HostBinding;

struct StagedBatch {
  // Gives the range that the kernel gets.
  absl::StatusOr<BufferRange> Stage(HostBinding& binding, Memory& memory) {
    if (binding.kind == HostBinding::Kind::kPersistent) return binding.persistent;
    if (binding.size == 0) return BufferRange();
    DAVIT_ASSIGN_OR_RETURN(buffers.emplace_back(),
                           memory.Allocate(DAVIT_MEMORY_HOST, binding.size));
    const BufferRange near = WholeOf(*buffers.back());
    DAVIT_ASSIGN_OR_RETURN(buffers.emplace_back(),
                           memory.Allocate(DAVIT_MEMORY_DEVICE, binding.size));
    const BufferRange far = WholeOf(*buffers.back());
    if (binding.has_input()) {
      std::memcpy(HostBytesOf(near), binding.input, binding.size);
      commands.emplace_back(backend::CopyCommand{.source = near, .target = far});
    } else {
      commands.emplace_back(backend::FillCommand{.target = far});
    }
    if (binding.has_result()) {
      downloads.emplace_back(backend::CopyCommand{.source = far, .target = near});
      binding.result = HostBytesOf(near);
    }
    return far;
  }

  std::vector<std::shared_ptr<Buffer>> buffers;
  std::vector<backend::Command> commands;
  std::vector<backend::Command> downloads;
};

}  // namespace

absl::Status DispatchOnHostMemory(absl::Span<const backend::HostDispatch> batch,
                                  absl::FunctionRef<absl::Status()> deliver, Queue& queue,
                                  Memory& memory) {
  StagedBatch staged;
  std::vector<BufferRange> ranges;
  for (const backend::HostDispatch& item : batch) {
    for (HostBinding& binding : item.bindings) {
      DAVIT_ASSIGN_OR_RETURN(ranges.emplace_back(), staged.Stage(binding, memory));
    }
  }
  std::vector<backend::Command>& commands = staged.commands;
  absl::Span<const BufferRange> rest = ranges;
  for (const backend::HostDispatch& item : batch) {
    commands.emplace_back(backend::DispatchCommand{.pipeline = item.pipeline,
                                                   .launch = item.launch,
                                                   .bindings = rest.first(item.bindings.size())});
    rest.remove_prefix(item.bindings.size());
  }
  commands.insert(commands.end(), staged.downloads.begin(), staged.downloads.end());
  DAVIT_RETURN_IF_ERROR(queue.Submit({.commands = commands}).status());
  DAVIT_RETURN_IF_ERROR(queue.Finish());
  return deliver();
}

}  // namespace davit::vulkan
