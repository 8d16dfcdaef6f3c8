#include "backends/null/checker/values.h"

#include <algorithm>
#include <cstddef>

#include "backends/null/checker/lanes.h"

namespace davit::null::check {
namespace {

Definedness& PrivateMemoryOf(ValueTracker::Group& group, uint32_t local) {
  if (local >= group.own.size()) group.own.resize((local / kLanes + 1) * size_t{kLanes});
  return group.own[local];
}

// In workgroup or private memory.
Definedness& DefinednessOf(ValueTracker::Group& group, const Accesses& accesses, uint32_t lane) {
  if (accesses.space == Space::kWorkgroup) return group.shared;
  return PrivateMemoryOf(group, accesses.subgroup * kLanes + lane);
}

LaneMask UndefinedLanes(ValueTracker::Group& group, const Accesses& accesses, LaneMask lanes) {
  LaneMask undefined = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = FirstLane(lanes);
    const uint64_t begin = accesses.positions[lane];
    if (!DefinednessOf(group, accesses, lane).IsDefined(begin, begin + accesses.bytes)) {
      undefined |= 1U << lane;
    }
  }
  return undefined;
}

}  // namespace

void ValueTracker::End(Group& group, uint64_t under_way) {
  uint64_t bytes = group.shared.held_bytes() + group.origins.held_bytes();
  for (const Definedness& memory : group.own) bytes += memory.held_bytes();
  peak_group_bytes_ = std::max(peak_group_bytes_, bytes * under_way);
  group.shared = Definedness();
  group.own.clear();
  group.origins.Clear(room_);
}

LaneMask ValueTracker::Undefined(Group& group, const Accesses& accesses) {
  if (accesses.space == Space::kConstant) return 0;
  if (accesses.space == Space::kBuffer) return buffers_.Unwritten(accesses);
  if (accesses.space == Space::kPrivate) return UndefinedLanes(group, accesses, accesses.lanes);
  LaneMask undefined = 0;
  for (LaneMask lanes = accesses.lanes; lanes != 0;) {
    const Stretch stretch = TakeStretch(accesses, lanes);
    if (!group.shared.IsDefined(stretch.begin, stretch.end)) {
      undefined |= UndefinedLanes(group, accesses, stretch.lanes);
    }
  }
  return undefined;
}

Origin ValueTracker::OriginOf(Group& group, const Accesses& accesses, uint32_t lane) {
  const uint64_t begin = accesses.positions[lane];
  const uint64_t end = begin + accesses.bytes;
  uint64_t first = 0;
  if (accesses.space == Space::kBuffer) {
    first = buffers_.FirstUnwritten(begin, end);
    if (first == end) return kDefined;  // Another queue has just written it.
  } else {
    const Definedness& memory = DefinednessOf(group, accesses, lane);
    first = memory.FirstUndefined(begin, end);
    if (const Origin stored = memory.StoredAt(first); stored != kDefined) return stored;
  }
  return NewOrigin(group, {.position = first,
                           .site = accesses.site,
                           .local = accesses.subgroup * kLanes + lane,
                           .space = accesses.space});
}

LaneMask ValueTracker::Read(Group& group, const Accesses& accesses, Origin* origins) {
  LaneMask undefined = 0;
  for (LaneMask lanes = Undefined(group, accesses); lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = FirstLane(lanes);
    if (const Origin origin = OriginOf(group, accesses, lane); origin != kDefined) {
      origins[lane] = origin;
      undefined |= 1U << lane;
    }
  }
  return undefined;
}

void ValueTracker::Write(Group& group, const Accesses& accesses) {
  if (accesses.space == Space::kBuffer) {
    buffers_.Write(accesses);
  } else if (accesses.space == Space::kWorkgroup) {
    for (LaneMask lanes = accesses.lanes; lanes != 0;) {
      const Stretch stretch = TakeStretch(accesses, lanes);
      group.shared.Define(stretch.begin, stretch.end);
    }
  } else if (accesses.space == Space::kPrivate) {
    for (LaneMask lanes = accesses.lanes; lanes != 0; lanes &= lanes - 1) {
      const uint64_t begin = accesses.positions[FirstLane(lanes)];
      DefinednessOf(group, accesses, FirstLane(lanes)).Define(begin, begin + accesses.bytes);
    }
  }
}

Origin ValueTracker::ReadRegister(Group& group, SiteId site, uint32_t local,
                                  absl::string_view name) {
  const auto [entry, is_new] = name_numbers_.try_emplace(name, names_.size());
  if (is_new) names_.emplace_back(name);
  return NewOrigin(group,
                   {.position = entry->second, .site = site, .local = local, .is_register = true});
}

void ValueTracker::Store(Group& group, const Accesses& accesses, uint32_t lane, Origin origin) {
  const uint64_t begin = accesses.positions[lane];
  DefinednessOf(group, accesses, lane).Store(begin, begin + accesses.bytes, origin);
}

void ValueTracker::CopyPrivate(Group& group, uint32_t local, uint64_t from, uint64_t to,
                               uint64_t bytes) {
  PrivateMemoryOf(group, local).Copy(from, to, bytes);
}

void ValueTracker::ForgetPrivate(Group& group, uint32_t local, uint64_t offset, uint64_t bytes) {
  if (local < group.own.size()) group.own[local].Forget(offset, offset + bytes);
}

}  // namespace davit::null::check
