#include "backends/null/checker/race_flags.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/race_order.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {
namespace {

constexpr uint64_t kFlagBytes = 4;

uint64_t FlagAt(uint64_t position) { return position / kFlagBytes * kFlagBytes; }

// Nothing outside a workgroup reads its memory.
Scope ReachOf(const FlagAccess& access) {
  return access.space == Space::kBuffer ? access.scope : std::min(access.scope, Scope::kWorkgroup);
}

}  // namespace

void GroupFlags::Clear() {
  if (!in_workgroup_.empty()) in_workgroup_.clear();
  if (!narrow_.empty()) narrow_.clear();
}

bool GroupFlags::Matter(Space space, Order order) const {
  return Releases(order) || order_.has_fenced() ||
         !(space == Space::kBuffer ? in_buffers_ : in_workgroup_).empty();
}

void GroupFlags::Read(const FlagAccess& access) {
  const Flags& flags = FlagsOf(access.space);
  const uint64_t end = access.position + access.bytes;
  for (uint64_t word = FlagAt(access.position); word < end; word += kFlagBytes) {
    if (const auto found = flags.find(word); found != flags.end()) {
      ReadWord(access, word, found->second);
    }
  }
}

void GroupFlags::ReadWord(const FlagAccess& access, uint64_t word, const Flag& flag) {
  const LaneMask lane = LaneMask{1} << access.lane;
  const auto take = [&](Scope scope, const Clock& released) {
    if (Acquires(access.order)) {
      order_.Learn(access.subgroup, lane, released);
    } else {
      order_.LearnAtFence(access.subgroup, lane, scope, released);
    }
  };
  const bool from_device = ReachOf(access) == Scope::kDevice;
  const bool learns_device = from_device && Acquires(access.order);
  if (from_device) take(Scope::kDevice, flag.device);
  for (const Scope scope : {Scope::kSubgroup, Scope::kWorkgroup}) {
    const auto found = narrow_.find(PlaceOf(access, word, scope));
    if (scope > access.scope || found == narrow_.end()) continue;
    const Narrow& narrow = found->second;
    if (narrow.written >= flag.restarted && (narrow.exceeds_device || !learns_device)) {
      take(scope, narrow.clock);
    }
  }
  const Time seen = learns_device ? flag.released_since : flag.written;
  if (!HasSeen(InvocationOf(access), access.space, word, seen - 1)) {
    order_.Learn(access.subgroup, lane, clocks_.Range(KeyOf(access.space, word), kFlagBytes, seen));
  }
}

bool GroupFlags::Write(const FlagAccess& access) {
  const LaneMask lane = LaneMask{1} << access.lane;
  const Clock past = Releases(access.order) ? order_.Past(access.subgroup, lane) : Clock();
  Released releases;
  for (size_t i = 0; i < releases.size() && kOrderingScopes[i] <= ReachOf(access); ++i) {
    releases[i] = past ? past : order_.Fenced(access.subgroup, lane, kOrderingScopes[i]);
  }
  const bool any = releases != Released();

  Flags& flags = FlagsOf(access.space);
  const uint64_t end = access.position + access.bytes;
  for (uint64_t word = FlagAt(access.position); word < end; word += kFlagBytes) {
    if (any || flags.contains(word)) WriteWord(access, word, flags[word], releases);
  }
  return any;
}

void GroupFlags::WriteWord(const FlagAccess& access, uint64_t word, Flag& flag,
                           const Released& releases) {
  const Clock& to_device = releases.back();
  // A narrower store leaves the flags beside it alone. As in PTX, so does the releaser's own.
  const bool restarts = access.action == Action::kWrite && access.bytes >= kFlagBytes &&
                        flag.releaser != InvocationOf(access);
  const bool is_new = std::exchange(flag.written, clocks_.Tick()) == 0;
  if (restarts) {
    flag.device = {};
    flag.restarted = flag.written;
  }
  if (is_new || restarts || !to_device || !Releases(access.order)) {
    flag.released_since = flag.written;
  }
  if (releases != Released()) flag.releaser = InvocationOf(access);
  flag.device = clocks_.Join(flag.device, to_device);
  for (size_t i = 0; i + 1 < releases.size(); ++i) {
    if (!releases[i]) continue;
    Narrow& narrow = narrow_[PlaceOf(access, word, kOrderingScopes[i])];
    if (narrow.written < flag.restarted) narrow = {};
    narrow.clock = clocks_.Defer(narrow.clock, releases[i]);
    narrow.written = flag.written;
    narrow.exceeds_device = narrow.exceeds_device || releases[i] != to_device;
  }
}

ClockKey GroupFlags::InvocationOf(const FlagAccess& access) const {
  return order_.first() + uint64_t{access.subgroup} * kLanes + access.lane;
}

// Keys of bytes lie above those of invocations.
ClockKey GroupFlags::KeyOf(Space space, uint64_t position) const {
  constexpr ClockKey kBufferBytes = ClockKey{2} << 61;
  constexpr ClockKey kWorkgroupBytes = ClockKey{1} << 61;
  constexpr int kOffsetBits = 20;
  if (space == Space::kBuffer) return kBufferBytes + position;
  return kWorkgroupBytes + (order_.first() >> kLocalBits << kOffsetBits) + position;
}

std::pair<ClockKey, uint32_t> GroupFlags::PlaceOf(const FlagAccess& access, uint64_t word,
                                                  Scope scope) const {
  return {KeyOf(access.space, word), scope == Scope::kSubgroup ? access.subgroup + 1 : 0};
}

void ForgetFlags(Flags& flags, uint64_t position, uint64_t bytes) {
  for (uint64_t word = FlagAt(position); word < position + bytes && !flags.empty();
       word += kFlagBytes) {
    flags.erase(word);
  }
}

}  // namespace davit::null::check
