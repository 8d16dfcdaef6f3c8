#include "backends/common/command_reader.h"

#include <algorithm>
#include <cstddef>
#include <utility>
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
  if (bindings_.size() < binding_count) bindings_.resize(binding_count);
  unused_ = absl::MakeSpan(bindings_);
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
  const absl::Span<BufferRange> bindings = unused_.first(command.binding_count);
  unused_.remove_prefix(bindings.size());
  std::ranges::transform(absl::MakeConstSpan(command.bindings, bindings.size()), bindings.begin(),
                         Resolve);
  commands_.emplace_back(std::in_place_type<DispatchCommand>, command.pipeline->pipeline.get(),
                         ReadDescriptor(command.launch), bindings, Resolve(command.source));
}

}  // namespace davit::backend
