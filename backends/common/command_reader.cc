#include "backends/common/command_reader.h"

#include <cstddef>
#include <variant>

#include "backends/common/handles.h"
#include "base/abi_bridge.h"

namespace davit::backend {

void CommandReader::Read(const DavitCommand* commands, uint32_t count, uint32_t stride) {
  size_t binding_count = 0;
  for (uint32_t index = 0; index < count; ++index) {
    binding_count += ElementAt(commands, stride, index)->binding_count;
  }
  commands_.clear();
  bindings_.clear();
  bindings_.reserve(binding_count);  // Commands point into it.
  for (uint32_t index = 0; index < count; ++index) Append(*ElementAt(commands, stride, index));
}

void CommandReader::Append(const DavitCommand& command) {
  if (command.pipeline != nullptr) return AppendDispatch(command);
  const BufferRange target = Resolve(command.target);
  Command& added = commands_.emplace_back();
  if (command.kind == DAVIT_COMMAND_REPLAY) {
    added = ReplayCommand{.list = command.list->list.get()};
  } else if (command.kind == DAVIT_COMMAND_TIMESTAMP) {
    added = TimestampCommand{.target = target};
  } else if (command.kind == DAVIT_COMMAND_COPY && target.size != 0) {
    added = CopyCommand{.source = Resolve(command.source), .target = target};
  } else if (command.kind == DAVIT_COMMAND_FILL && target.size != 0) {
    added = FillCommand{.target = target,
                        .pattern = static_cast<uint32_t>(command.pattern),
                        .pattern_bytes = command.pattern_bytes};
  }
}

void CommandReader::AppendDispatch(const DavitCommand& command) {
  if (command.kind == DAVIT_COMMAND_DISPATCH && RunsNothing(*command.launch)) {
    commands_.emplace_back();
    return;
  }
  const size_t first = bindings_.size();
  for (uint32_t slot = 0; slot < command.binding_count; ++slot) {
    bindings_.push_back(Resolve(command.bindings[slot]));
  }
  commands_.emplace_back(DispatchCommand{.pipeline = command.pipeline->pipeline.get(),
                                         .launch = ReadDescriptor(command.launch),
                                         .bindings = absl::MakeConstSpan(bindings_).subspan(first),
                                         .indirect_grid = Resolve(command.source)});
}

}  // namespace davit::backend
