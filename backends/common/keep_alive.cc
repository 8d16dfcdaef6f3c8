#include "backends/common/keep_alive.h"

#include <utility>
#include <variant>

namespace davit::backend {

void KeepAlive::Hold(absl::Span<const Command> commands, DavitTicket ticket) {
  for (const Command& command : commands) {
    if (const auto* dispatch = std::get_if<DispatchCommand>(&command)) {
      Hold(dispatch->pipeline, ticket);
      for (const BufferRange& range : dispatch->bindings) Hold(range.buffer, ticket);
    } else if (const auto* copy = std::get_if<CopyCommand>(&command)) {
      Hold(copy->source.buffer, ticket);
      Hold(copy->target.buffer, ticket);
    } else if (const auto* fill = std::get_if<FillCommand>(&command)) {
      Hold(fill->target.buffer, ticket);
    } else {
      Hold(std::get<TimestampCommand>(command).target.buffer, ticket);
    }
  }
}

void KeepAlive::Hold(const Resource* resource, DavitTicket ticket) {
  if (resource == nullptr) return;
  if (const auto found = positions_.find(resource); found != positions_.end()) {
    held_[found->second].last_use = ticket;
    return;
  }
  held_.push_back({.reference = resource->shared_from_this(), .last_use = ticket});
  positions_[resource] = held_.size() - 1;
}

void KeepAlive::Release(DavitTicket completed) {
  for (size_t position = held_.size(); position-- > 0;) {
    if (held_[position].last_use > completed) continue;
    positions_.erase(held_[position].reference.get());
    if (position + 1 != held_.size()) {
      std::swap(held_[position], held_.back());
      positions_[held_[position].reference.get()] = position;
    }
    held_.pop_back();
  }
}

}  // namespace davit::backend
