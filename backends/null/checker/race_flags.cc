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
  const LaneMask lane = LaneMask{1} << access.lane;
  const ClockKey self = order_.first() + uint64_t{access.subgroup} * kLanes + access.lane;
  const uint64_t end = access.position + access.bytes;
  for (uint64_t word = FlagAt(access.position); word < end; word += kFlagBytes) {
    const auto found = flags.find(word);
    if (found == flags.end()) continue;
    const Flag& flag = found->second;
    for (const Scope scope : kOrderingScopes) {
      if (scope > ReachOf(access)) break;
      const Clock released = Released(access, word, flag, scope);
      if (Acquires(access.order)) {
        order_.Learn(access.subgroup, lane, released);
      } else {
        order_.LearnAtFence(access.subgroup, lane, scope, released);
      }
    }
    if (!HasSeen(self, access.space, word, flag.written - 1)) {
      order_.Learn(access.subgroup, lane,
                   clocks_.Range(KeyOf(access.space, word), kFlagBytes, flag.written));
    }
  }
}

bool GroupFlags::Write(const FlagAccess& access) {
  const LaneMask lane = LaneMask{1} << access.lane;
  const Clock past = Releases(access.order) ? order_.Past(access.subgroup, lane) : nullptr;
  std::array<Clock, kOrderingScopes.size()> releases;
  bool any = false;
  for (size_t i = 0; i < releases.size() && kOrderingScopes[i] <= ReachOf(access); ++i) {
    releases[i] = past ? past : order_.Fenced(access.subgroup, lane, kOrderingScopes[i]);
    any = any || releases[i] != nullptr;
  }

  Flags& flags = FlagsOf(access.space);
  const ClockKey self = order_.first() + uint64_t{access.subgroup} * kLanes + access.lane;
  const uint64_t end = access.position + access.bytes;
  for (uint64_t word = FlagAt(access.position); word < end; word += kFlagBytes) {
    if (!any && !flags.contains(word)) continue;
    Flag& flag = flags[word];
    flag.written = clocks_.Tick();
    // A narrower store leaves the flags beside it alone. As in PTX, so does the releaser's own.
    if (access.action == Action::kWrite && access.bytes >= kFlagBytes && flag.releaser != self) {
      flag.device = nullptr;
      flag.restarted = flag.written;
    }
    if (any) flag.releaser = self;
    for (size_t i = 0; i < releases.size(); ++i) {
      if (!releases[i]) continue;
      const Scope scope = kOrderingScopes[i];
      Clock joined = clocks_.Join(Released(access, word, flag, scope), releases[i]);
      if (scope == Scope::kDevice) {
        flag.device = std::move(joined);
      } else {
        narrow_[PlaceOf(access, word, scope)] = {std::move(joined), flag.written};
      }
    }
  }
  return any;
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

Clock GroupFlags::Released(const FlagAccess& access, uint64_t word, const Flag& flag,
                           Scope scope) const {
  if (scope == Scope::kDevice) return flag.device;
  const auto found = narrow_.find(PlaceOf(access, word, scope));
  if (found == narrow_.end() || found->second.written < flag.restarted) return nullptr;
  return found->second.clock;
}

void ForgetFlags(Flags& flags, uint64_t position, uint64_t bytes) {
  for (uint64_t word = FlagAt(position); word < position + bytes && !flags.empty();
       word += kFlagBytes) {
    flags.erase(word);
  }
}

}  // namespace davit::null::check
