#include "backends/null/checker/ptx/byte_accesses.h"

#include <algorithm>
#include <cstring>

#include "native/executor/code.h"

namespace davit::null::check {
namespace {

// A struct that comes from shared memory has a type only where it lands.
bool FallsInPadding(const WatchedStep& at, uint32_t lane, uint64_t position, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes; ++i) {
    if (!at.block.launch.provenance.IsPadding(lane, position + i, /*was_written=*/true))
      return false;
  }
  return true;
}

}  // namespace

Accesses AccessesOf(const WatchedStep& at, const Reached& reached, Action action, uint32_t bytes) {
  return {.site = at.Site(native::FirstLane(reached.lanes)),
          .space = reached.space,
          .action = action,
          .scope = at.facts.scope,
          .order = at.facts.order,
          .is_volatile = at.facts.is_volatile,
          .bytes = bytes,
          .subgroup = at.warp.index,
          .lanes = reached.lanes,
          .positions = reached.positions.data(),
          .memory = reached.space == Space::kWorkgroup ? at.warp.block.shared : nullptr};
}

Doubt MovedBytes::DoubtAt(uint32_t lane, uint32_t offset, uint32_t bytes) const {
  Doubt doubt;
  for (uint32_t i = 0; (doubtful_ & native::LaneBit(lane)) != 0 && i < bytes; ++i) {
    const Origin origin = origins_[lane][offset + i];
    if (origin != kDefined) doubt.Add({LowBits(8) << (8 * i), origin});
  }
  return doubt;
}

void MovedBytes::Put(uint32_t lane, uint32_t offset, uint32_t bytes, uint64_t value,
                     const Doubt& doubt) {
  std::memcpy(&values_[lane][offset], &value, bytes);
  for (uint32_t i = 0; doubt.bits != 0 && i < bytes; ++i) {
    if ((~doubt.bits >> (8 * i) & LowBits(8)) == 0) SetOrigin(lane, offset + i, doubt.origin);
  }
}

void MovedBytes::PutRow(LaneMask lanes, uint32_t offset, uint32_t bytes,
                        const native::Row& values) {
  const auto put = [&](size_t size) {
    native::ForLanes(
        lanes, [&](uint32_t lane) { std::memcpy(&values_[lane][offset], &values[lane], size); });
  };
  // A size that the compiler knows needs no call.
  if (bytes == sizeof(uint32_t)) return put(sizeof(uint32_t));
  if (bytes == sizeof(uint64_t)) return put(sizeof(uint64_t));
  put(bytes);
}

Origin MovedBytes::OriginOfAll(uint32_t lane, uint32_t offset, uint32_t bytes) const {
  if ((doubtful_ & native::LaneBit(lane)) == 0) return kDefined;
  return std::ranges::min(std::span(origins_[lane]).subspan(offset, bytes));
}

LaneMask MovedBytes::PartlyDoubtful() const {
  LaneMask lanes = 0;
  for (const uint32_t lane : native::EachLane(doubtful_)) {
    if (OriginOfAll(lane, 0, bytes_) == kDefined) lanes |= native::LaneBit(lane);
  }
  return lanes;
}

void MovedBytes::Fill(uint32_t lane, std::span<const std::byte> values, uint32_t bytes) {
  values_[lane] = {};
  std::ranges::copy(values, values_[lane].begin());
  bytes_ = bytes;
}

void MovedBytes::SetOrigin(uint32_t lane, uint32_t offset, Origin origin) {
  if ((doubtful_ & native::LaneBit(lane)) == 0) origins_[lane].fill(kDefined);
  doubtful_ |= native::LaneBit(lane);
  origins_[lane][offset] = origin;
}

void MovedBytes::ReadFrom(const WatchedStep& at, const Reached& reached) {
  PerLane<Origin> origins;
  Accesses accesses = AccessesOf(at, reached, Action::kRead, bytes_);
  accesses.lanes = at.checker.Read(at.group, accesses, origins.data());
  if (accesses.lanes == 0) return;
  PerLane<uint64_t> positions = reached.positions;
  accesses.positions = positions.data();
  accesses.bytes = 1;
  for (uint32_t offset = 0; offset < bytes_; ++offset) {
    const LaneMask lanes =
        bytes_ == 1 ? accesses.lanes : at.checker.Read(at.group, accesses, origins.data());
    for (const uint32_t lane : native::EachLane(lanes)) {
      const bool was_written = Checker::SiteOf(at.group, origins[lane]) != accesses.site;
      if (at.block.launch.provenance.IsPadding(lane, positions[lane], was_written)) continue;
      SetOrigin(lane, offset, origins[lane]);
    }
    for (uint64_t& position : positions) ++position;
  }
}

void MovedBytes::Write(const WatchedStep& at, const Reached& reached, LaneMask lanes,
                       uint32_t offset, uint32_t bytes, const Origin* origins) const {
  if (lanes == 0) return;
  PerLane<uint64_t> positions;
  PerLane<const std::byte*> values;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    positions[lane] = reached.positions[lane] + offset;
    values[lane] = &values_[lane][offset];
  }
  Accesses accesses = AccessesOf(at, reached, Action::kWrite, bytes);
  accesses.lanes = lanes;
  accesses.positions = positions.data();
  accesses.values = values.data();
  at.checker.Write(at.group, accesses, origins);
}

void MovedBytes::WriteTo(const WatchedStep& at, const Reached& reached, uint32_t element) const {
  const LaneMask doubtful = reached.lanes & doubtful_;
  if (doubtful == 0) return Write(at, reached, reached.lanes, 0, bytes_, nullptr);
  PerLane<Origin> origins = {};
  if (reached.space == Space::kBuffer) {
    for (const uint32_t lane : native::EachLane(doubtful)) {
      for (uint32_t offset = 0; offset < bytes_; offset += element) {
        if (FallsInPadding(at, lane, reached.positions[lane] + offset, element)) continue;
        origins[lane] = std::max(origins[lane], OriginOfAll(lane, offset, element));
      }
    }
    return Write(at, reached, reached.lanes, 0, bytes_, origins.data());
  }
  Write(at, reached, reached.lanes & ~doubtful, 0, bytes_, nullptr);
  for (uint32_t offset = 0; offset < bytes_; ++offset) {
    for (const uint32_t lane : native::EachLane(doubtful)) origins[lane] = origins_[lane][offset];
    Write(at, reached, doubtful, offset, 1, origins.data());
  }
}

}  // namespace davit::null::check
