#include "hosts/vulkan_icd/work/replay_cache.h"

#include <algorithm>

namespace davit::icd {
namespace {

constexpr size_t kMostReplays = 256;
// One command is submitted as fast as a list of it.
constexpr size_t kFewestReplayedCommands = 2;

// Patching a command costs about as much as submitting it, so a list pays only if most stay.
size_t MostChangesFor(const CommandStream& stream) { return stream.size() / 3; }

// Stops counting at `limit`.
size_t CountChanges(const CommandStream& before, const CommandStream& after, size_t limit) {
  size_t changes = 0;
  for (size_t index = 0; index < after.size() && changes < limit; ++index) {
    if (!before.HasArgumentsOf(after, index)) ++changes;
  }
  return changes;
}

DavitListUpdate UpdateTo(const DavitCommand& command, size_t index) {
  const bool has_source =
      command.kind == DAVIT_COMMAND_COPY || command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT;
  return {.size = sizeof(DavitListUpdate),
          .index = static_cast<uint32_t>(index),
          .launch = command.launch,
          .bindings = command.bindings,
          .binding_count = command.binding_count,
          .source = has_source ? &command.source : nullptr,
          .target = command.pipeline == nullptr ? &command.target : nullptr};
}

}  // namespace

DavitList ReplayCache::Find(const CommandStream& stream) {
  if (stream.size() < kFewestReplayedCommands) return nullptr;
  const uint64_t shape = stream.HashShape();
  Entry* entry = FindNearest(shape, stream);
  if (entry == nullptr) {
    Remember(shape, stream);
    return nullptr;
  }
  entry->last_use = ++clock_;
  try {
    entry->list ? Update(*entry, stream) : Prepare(*entry, stream);
  } catch (const Error&) {
    // A list only saves time. If the commands are at fault, submitting them will say so.
    entry->list.reset();
    return nullptr;
  }
  return entry->list->handle();
}

ReplayCache::Entry* ReplayCache::FindNearest(uint64_t shape, const CommandStream& stream) {
  Entry* nearest = nullptr;
  size_t fewest = MostChangesFor(stream) + 1;
  for (auto [each, end] = entries_.equal_range(shape); each != end && fewest != 0; ++each) {
    Entry& entry = each->second;
    if (!entry.stream.HasShapeOf(stream)) continue;
    const size_t changes = CountChanges(entry.stream, stream, fewest);
    if (changes < fewest) {
      fewest = changes;
      nearest = &entry;
    }
  }
  return nearest;
}

void ReplayCache::Remember(uint64_t shape, const CommandStream& stream) {
  if (entries_.size() >= kMostReplays) {
    const auto age = [](const auto& each) { return each.second.last_use; };
    entries_.erase(std::ranges::min_element(entries_, {}, age));
  }
  entries_.emplace(shape, Entry{.stream = stream, .last_use = ++clock_});
}

void ReplayCache::Prepare(Entry& entry, const CommandStream& stream) {
  const DavitListDesc desc = {.size = sizeof(DavitListDesc),
                              .command_count = static_cast<uint32_t>(stream.size()),
                              .command_stride = sizeof(DavitCommand),
                              .commands = lowered_.Of(stream).data()};
  entry.stream = stream;
  DavitList list = nullptr;
  check(davit_api()->list_prepare(device_.handle(), &desc, &list));
  entry.list.emplace(list);
}

void ReplayCache::Update(Entry& entry, const CommandStream& stream) {
  if (CountChanges(entry.stream, stream, 1) == 0) return;
  const std::span<const DavitCommand> commands = lowered_.Of(stream);
  updates_.clear();
  for (size_t index = 0; index < stream.size(); ++index) {
    if (!entry.stream.HasArgumentsOf(stream, index)) {
      updates_.push_back(UpdateTo(commands[index], index));
    }
  }
  check(davit_api()->list_update(entry.list->handle(), updates_.data(),
                                 static_cast<uint32_t>(updates_.size()), sizeof(DavitListUpdate)));
  entry.stream = stream;
}

}  // namespace davit::icd
