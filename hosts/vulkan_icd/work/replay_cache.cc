#include "hosts/vulkan_icd/work/replay_cache.h"

#include <algorithm>

namespace davit::icd {
namespace {

// A large network may submit each of its matrix products alone.
constexpr size_t kMostReplays = 1024;
// Enough for one from each of a network's layers. It bounds the cost of work that never repeats.
constexpr size_t kMostCompared = 128;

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
  // A list saves nothing on a lone copy or fill.
  if (stream.size() == 1 && stream[0].pipeline == nullptr) return nullptr;
  const uint64_t contents = stream.HashContents();
  Entry* entry = FindEntry(stream, stream.HashShape(), contents);
  if (entry == nullptr) return nullptr;
  entry->contents = contents;
  entry->last_use = ++clock_;
  Replay& replay = *entry->replay;
  try {
    replay.list ? Update(replay, stream) : Prepare(replay, stream);
    return replay.list->handle();
  } catch (const Error&) {
    // A list only saves time. If the commands are at fault, submitting them will say so.
    replay.list.reset();
    return nullptr;
  }
}

// The entry has the stream's shape. If there is none to use, this notes the stream for next time.
ReplayCache::Entry* ReplayCache::FindEntry(const CommandStream& stream, uint64_t shape,
                                           uint64_t contents) {
  const auto same = std::ranges::find(entries_, contents, &Entry::contents);
  if (same != entries_.end() && same->replay->stream.HasShapeOf(stream)) return &*same;
  if (displaced_.erase(contents) != 0) return &Add(stream, shape, contents);
  Entry* nearest = FindNearest(stream, shape);
  if (nearest == nullptr) {
    Add(stream, shape, contents);
    return nullptr;
  }
  if (displaced_.size() == kMostReplays) displaced_.clear();
  displaced_.insert(nearest->contents);
  return nearest;
}

ReplayCache::Entry* ReplayCache::FindNearest(const CommandStream& stream, uint64_t shape) {
  Entry* nearest = nullptr;
  size_t fewest = MostChangesFor(stream) + 1;
  size_t compared = 0;
  // Other contents take at least one change.
  for (auto each = entries_.rbegin(); each != entries_.rend() && fewest > 1; ++each) {
    if (each->shape != shape) continue;
    if (++compared > kMostCompared) break;
    const CommandStream& known = each->replay->stream;
    const size_t changes = known.HasShapeOf(stream) ? CountChanges(known, stream, fewest) : fewest;
    if (changes < fewest) {
      fewest = changes;
      nearest = &*each;
    }
  }
  return nearest;
}

ReplayCache::Entry& ReplayCache::Add(const CommandStream& stream, uint64_t shape,
                                     uint64_t contents) {
  if (entries_.size() == kMostReplays) {
    entries_.erase(std::ranges::min_element(entries_, {}, &Entry::last_use));
  }
  return entries_.emplace_back(Entry{.shape = shape,
                                     .contents = contents,
                                     .last_use = ++clock_,
                                     .replay = std::make_unique<Replay>(Replay{.stream = stream})});
}

void ReplayCache::Prepare(Replay& replay, const CommandStream& stream) {
  const DavitListDesc desc = {.size = sizeof(DavitListDesc),
                              .command_count = static_cast<uint32_t>(stream.size()),
                              .command_stride = sizeof(DavitCommand),
                              .commands = lowered_.Of(stream).data()};
  replay.stream = stream;
  DavitList list = nullptr;
  check(davit_api()->list_prepare(device_.handle(), &desc, &list));
  replay.list.emplace(list);
}

void ReplayCache::Update(Replay& replay, const CommandStream& stream) {
  if (CountChanges(replay.stream, stream, 1) == 0) return;
  const std::span<const DavitCommand> commands = lowered_.Of(stream);
  updates_.clear();
  for (size_t index = 0; index < stream.size(); ++index) {
    if (!replay.stream.HasArgumentsOf(stream, index)) {
      updates_.push_back(UpdateTo(commands[index], index));
    }
  }
  check(davit_api()->list_update(replay.list->handle(), updates_.data(),
                                 static_cast<uint32_t>(updates_.size()), sizeof(DavitListUpdate)));
  replay.stream = stream;
}

}  // namespace davit::icd
