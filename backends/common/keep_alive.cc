#include "backends/common/keep_alive.h"

#include <algorithm>
#include <utility>

namespace davit::backend {

void KeepAlive::Hold(absl::Span<const Command> commands, DavitTicket ticket) {
  // Resources tend to come in the order in which they came before.
  absl::Span<Held> expected = absl::MakeSpan(held_);
  for (const Command& command : commands) {
    ForEachResource(command, [&](const Resource* resource) {
      if (!expected.empty() && expected.front().reference.get() == resource) {
        expected.front().last_use = ticket;
        expected.remove_prefix(1);
      } else if (resource != nullptr) {
        Hold(resource, ticket);
        expected = {};
      }
    });
  }
}

void KeepAlive::Hold(const Resource* resource, DavitTicket ticket) {
  if (resource == nullptr) return;
  if (Held* held = Find(resource)) {
    held->last_use = ticket;
    return;
  }
  held_.push_back({.reference = resource->shared_from_this(), .last_use = ticket});
  if (held_.size() > kUnindexed) positions_[resource] = held_.size() - 1;
}

void KeepAlive::Release(DavitTicket completed) {
  for (size_t position = held_.size(); position-- > 0;) {
    if (held_[position].last_use > completed) continue;
    const Resource* const moved = held_.back().reference.get();
    if (position >= kUnindexed) {
      if (const auto found = positions_.find(moved); found != positions_.end()) {
        found->second = position;
      }
      positions_.erase(held_[position].reference.get());
    } else if (held_.size() > kUnindexed) {
      positions_.erase(moved);
    }
    std::swap(held_[position], held_.back());
    held_.pop_back();
  }
}

bool KeepAlive::WouldRelease(DavitTicket completed) const {
  return std::ranges::any_of(held_, [=](const Held& held) { return held.last_use <= completed; });
}

KeepAlive::Held* KeepAlive::Find(const Resource* resource) {
  for (size_t position = 0; position < std::min(held_.size(), kUnindexed); ++position) {
    if (held_[position].reference.get() == resource) return &held_[position];
  }
  if (positions_.empty()) return nullptr;
  const auto found = positions_.find(resource);
  return found == positions_.end() ? nullptr : &held_[found->second];
}

}  // namespace davit::backend
