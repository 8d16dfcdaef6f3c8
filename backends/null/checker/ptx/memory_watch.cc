#include "backends/null/checker/ptx/memory_watch.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "backends/null/checker/races.h"
#include "native/executor/fragment.h"
#include "native/executor/role.h"

namespace davit::null::check {
namespace {

constexpr uint32_t kRegisterBytes = 4;  // Of a matrix's, and the least that a copy moves.
constexpr uint32_t kHalfBytes = 2;

// Whatever order there is between the threads, the copy may not have landed.
void ReportEarlyAccesses(const WatchedStep& at, const Reached& shared, Action action,
                         uint32_t bytes) {
  const uint64_t block = at.warp.block.number;
  for (const uint32_t lane : native::EachLane(at.block.copies.empty() ? 0 : shared.lanes)) {
    const PendingCopies::Copy* copy = at.block.copies.Find(shared.positions[lane], bytes);
    if (copy == nullptr) continue;
    at.checker.Report(at.group, {.space = Space::kWorkgroup,
                                 .position = std::max(shared.positions[lane], copy->offset),
                                 .later = {at.Site(lane), {block, at.Local(lane)}, action},
                                 .earlier = {copy->site, {block, copy->local}, Action::kWrite},
                                 .is_under_way = true});
  }
}

Doubt SignExtended(const Doubt& doubt, uint32_t bytes) {
  const bool is_sign_doubtful = (doubt.bits >> (8 * bytes - 1)) != 0;
  return {is_sign_doubtful ? doubt.bits | ~LowBits(8 * bytes) : doubt.bits, doubt.origin};
}

}  // namespace

void MemoryWatch::Begin() {
  for (Reached& reached : by_space_) reached.lanes = 0;
  reserved_.lanes = 0;
  host_ = nullptr;
}

void MemoryWatch::Add(const WatchedStep& at, uint32_t lane, const native::Resolved& resolved) {
  const auto add = [&](Space space, uint64_t position) {
    Reached& reached = by_space_[static_cast<size_t>(space)];
    reached.lanes |= native::LaneBit(lane);
    reached.positions[lane] = position;
  };
  const uint64_t address = resolved.generic;
  host_ = resolved.host;
  if (address - native::kSharedWindow < native::kReservedSharedBytes) {
    reserved_.lanes |= native::LaneBit(lane);
    reserved_.positions[lane] = address - native::kSharedWindow;
  } else if (address - native::kSharedWindow < native::kWindowBytes) {
    add(Space::kWorkgroup, address - native::kSharedWindow);
  } else if (address - native::kLocalWindow < native::kWindowBytes) {
    const uint64_t offset = address - native::kLocalWindow;
    if (at.block.launch.follows_values && offset < native::kArgumentsAddress) {
      add(Space::kPrivate, offset);
    }
  } else if (!native::IsInSpace(at.warp.block.grid, native::Space::kConst, address)) {
    add(Space::kBuffer, reinterpret_cast<uintptr_t>(resolved.host));
  }
}

void MemoryWatch::AddAll(const WatchedStep& at, LaneMask lanes, const native::Spread& spread) {
  host_ = spread.HostOf(std::bit_width(lanes) - 1);
  if (native::IsInSpace(at.warp.block.grid, native::Space::kConst, spread.lowest)) return;
  const bool is_shared = spread.lowest - native::kSharedWindow < native::kWindowBytes;
  const uint64_t origin =
      is_shared ? native::kSharedWindow : spread.lowest - reinterpret_cast<uintptr_t>(spread.host);
  Reached& reached = by_space_[static_cast<size_t>(is_shared ? Space::kWorkgroup : Space::kBuffer)];
  reached.lanes = lanes;
  native::SetLanes(reached.positions, lanes,
                   [&spread, origin](uint32_t lane) { return spread.generic[lane] - origin; });
}

void MemoryWatch::Tell(const WatchedStep& at, const native::Access& access, LaneMask lanes) {
  const Reached& shared = by_space_[static_cast<size_t>(Space::kWorkgroup)];
  const bool reads = access.kind == native::Access::Kind::kLoad;
  if (at.step.role != native::Role::kCopyAsync || reads) {
    ReportEarlyAccesses(at, shared, reads ? Action::kRead : Action::kWrite, access.bytes);
  }
  TellOfReserved(at, access);
  switch (at.step.role) {
    case native::Role::kLoad:
      return Load(at, lanes);
    case native::Role::kStore:
    case native::Role::kInitMemoryBarrier:
      return Store(at, lanes);
    case native::Role::kAtomic:
      return Update(at, lanes);
    case native::Role::kUpdateMemoryBarrier:
      for (const uint32_t lane : native::EachLane(lanes)) {
        at.block.copies.Tie(at.Local(lane), (shared.lanes & native::LaneBit(lane)) != 0
                                                ? std::optional(shared.positions[lane])
                                                : std::nullopt);
      }
      return Update(at, lanes);
    case native::Role::kLoadTiles:
      return LoadTiles(at);
    case native::Role::kStoreTiles:
      return StoreTiles(at);
    case native::Role::kMoveFragment:
      return MoveFragment(at, native::FirstLane(lanes));
    case native::Role::kCopyAsync:
      return Copy(at, access, native::FirstLane(lanes));
    case native::Role::kPrint:
      return Print(at, access.bytes, native::FirstLane(lanes));
    default:
      return;
  }
}

// Cooperative groups keeps its scratch there, and uses it in ways that count on the hardware. Only
// the order that its atomics give is the user's concern.
void MemoryWatch::TellOfReserved(const WatchedStep& at, const native::Access& access) const {
  if (reserved_.lanes == 0 || at.facts.scope == Scope::kNone) return;
  PerLane<Origin> unused;
  if (access.kind == native::Access::Kind::kLoad) {
    at.checker.Read(at.group, AccessesOf(at, reserved_, Action::kRead, access.bytes),
                    unused.data());
  } else {
    at.checker.Update(at.group, AccessesOf(at, reserved_, Action::kAtomic, access.bytes),
                      /*exchanges=*/true, unused.data());
  }
}

// An atomic on a byte is a load and a compare-and-swap of its whole word.
LaneMask MemoryWatch::PartlyWritten(const WatchedStep& at, const Reached& reached) {
  moved_.Reset(at.step.access.bytes);
  if (at.facts.compares && at.block.launch.follows_values) moved_.ReadFrom(at, reached);
  return moved_.PartlyDoubtful();
}

void MemoryWatch::Read(const WatchedStep& at, uint32_t bytes) {
  moved_.Reset(bytes);
  for (const Reached& reached : by_space_) {
    if (reached.lanes != 0) moved_.ReadFrom(at, reached);
  }
}

void MemoryWatch::Write(const WatchedStep& at, uint32_t element) const {
  for (const Reached& reached : by_space_) moved_.WriteTo(at, reached, element);
}

void MemoryWatch::RememberRead(const WatchedStep& at) const {
  for (const Reached& reached : by_space_) {
    if (reached.lanes == 0 || reached.space == Space::kPrivate) continue;
    at.idioms().reads.Add(AccessesOf(at, reached, Action::kRead, at.step.access.bytes));
  }
}

void MemoryWatch::Load(const WatchedStep& at, LaneMask lanes) {
  const uint32_t element = at.step.access.bytes / at.step.results;
  Read(at, at.step.access.bytes);
  if (at.block.launch.has_swaps && at.facts.scope == Scope::kNone) RememberRead(at);
  at.ClearResults(lanes);
  const LaneMask excused = at.facts.scope == Scope::kNone ? 0 : moved_.PartlyDoubtful();
  for (const uint32_t lane : native::EachLane(moved_.doubtful() & ~excused)) {
    for (uint32_t i = 0; i < at.step.results; ++i) {
      const Doubt doubt = moved_.DoubtAt(lane, i * element, element);
      at.doubts.Set(at.step.result(i), lane,
                    at.facts.is_signed ? SignExtended(doubt, element) : doubt);
    }
  }
}

void MemoryWatch::Store(const WatchedStep& at, LaneMask lanes) {
  const uint32_t count = at.step.sources - 1;
  const uint32_t element = at.step.access.bytes / count;
  moved_.Reset(at.step.access.bytes);
  for (uint32_t i = 0; i < count; ++i) {
    const native::Slot slot = at.step.source(1 + i);
    const native::Row& values = at.warp.Read(slot);
    if ((at.doubts.Lanes(slot) & lanes) == 0) {
      moved_.PutRow(lanes, i * element, element, values);
      continue;
    }
    for (const uint32_t lane : native::EachLane(lanes)) {
      moved_.Put(lane, i * element, element, values[lane], at.Read(slot, lane));
    }
  }
  Write(at, element);
}

void MemoryWatch::Update(const WatchedStep& at, LaneMask lanes) {
  for (uint32_t i = 1; i < at.step.sources; ++i) at.Uses(at.step.source(i), lanes, Use::kAtomic);
  at.ClearResults(lanes);
  const bool draws_ticket = at.idioms().fenced.Take(lanes) && at.facts.may_draw_ticket;
  for (const Reached& reached : by_space_) {
    if (reached.lanes == 0) continue;
    PerLane<Origin> origins;
    Accesses accesses = AccessesOf(at, reached, Action::kAtomic, at.step.access.bytes);
    if (draws_ticket) accesses.order = Order::kAcquire;
    if (at.facts.compares) at.idioms().reads.NoteGuesses(accesses, at.checker);
    const LaneMask excused = PartlyWritten(at, reached);
    const LaneMask doubtful =
        at.checker.Update(at.group, accesses, at.facts.exchanges || excused != 0, origins.data());
    for (const uint32_t lane : native::EachLane(doubtful & ~excused)) {
      for (uint32_t i = 0; i < at.step.results; ++i) {
        at.doubts.Set(at.step.result(i), lane, {UINT64_MAX, origins[lane]});
      }
    }
  }
}

void MemoryWatch::FinishTest(const WatchedStep& at) {
  for (const Reached& reached : by_space_) {
    if (reached.lanes == 0) continue;
    Accesses accesses = AccessesOf(at, reached, Action::kRead, at.step.access.bytes);
    const LaneMask passed = at.warp.LanesWhere(at.step.result(), reached.lanes);
    for (const uint32_t lane : native::EachLane(passed)) {
      at.block.copies.Complete(reached.positions[lane]);
    }
    for (const LaneMask lanes : {passed, reached.lanes & ~passed}) {
      PerLane<Origin> origins;
      accesses.lanes = lanes;
      const LaneMask doubtful =
          lanes == 0 ? 0 : at.checker.Read(at.group, accesses, origins.data());
      for (const uint32_t lane : native::EachLane(doubtful)) {
        at.doubts.Set(at.step.result(), lane, {UINT64_MAX, origins[lane]});
      }
      accesses.order = Order::kRelaxed;
    }
  }
}

void MemoryWatch::LoadTiles(const WatchedStep& at) {
  Read(at, native::kTileRowBytes);
  at.ClearResults(native::kWholeWarp);
  for (uint32_t tile = 0; moved_.doubtful() != 0 && tile < at.step.results; ++tile) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      Doubt word;
      for (uint32_t half = 0; half < 2; ++half) {
        const auto [row, column] = native::PlaceOfHalf(lane, half, at.step.mode != 0);
        const Doubt own =
            moved_.DoubtAt(tile * native::kTileLines + row, column * kHalfBytes, kHalfBytes);
        word.Add({own.bits << (8 * kHalfBytes * half), own.origin});
      }
      at.doubts.Set(at.step.result(tile), lane, word);
    }
  }
}

void MemoryWatch::StoreTiles(const WatchedStep& at) {
  moved_.Reset(native::kTileRowBytes);
  for (uint32_t tile = 0; tile + 1 < at.step.sources; ++tile) {
    const native::Slot slot = at.step.source(1 + tile);
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      const Doubt word = at.Read(slot, lane);
      for (uint32_t half = 0; half < 2; ++half) {
        const auto [row, column] = native::PlaceOfHalf(lane, half, at.step.mode != 0);
        const uint32_t shift = 8 * kHalfBytes * half;
        moved_.Put(tile * native::kTileLines + row, column * kHalfBytes, kHalfBytes,
                   at.warp.Read(slot)[lane] >> shift, {word.bits >> shift, word.origin});
      }
    }
  }
  Write(at, kHalfBytes);
}

void MemoryWatch::MoveFragment(const WatchedStep& at, uint32_t lane) {
  const uint32_t bytes = at.step.access.bytes;
  const uint32_t shift = 8 * fragment_offset_;
  fragment_offset_ = (fragment_offset_ + bytes) % kRegisterBytes;
  if (at.step.results == 0) {
    const Doubt word = at.Read(at.step.source(2), lane);
    moved_.Reset(bytes);
    moved_.Put(lane, 0, bytes, at.warp.Read(at.step.source(2))[lane] >> shift,
               {word.bits >> shift, word.origin});
    return Write(at, bytes);
  }
  Read(at, bytes);
  Doubt word = shift == 0 ? Doubt() : at.doubts.Get(at.step.result(), lane);
  const Doubt own = moved_.DoubtAt(lane, 0, bytes);
  word.Add({own.bits << shift, own.origin});
  at.doubts.Set(at.step.result(), lane, word);
}

void MemoryWatch::Copy(const WatchedStep& at, const native::Access& access, uint32_t lane) {
  const auto* const found =
      std::ranges::find_if(by_space_, [](const Reached& each) { return each.lanes != 0; });
  Reached reached = found == by_space_.end() ? Reached() : *found;
  if (access.kind == native::Access::Kind::kLoad) {
    source_ = {reached, host_, host_ == nullptr ? 0 : access.bytes};
    return;
  }
  const uint64_t target = reached.positions[lane];
  for (uint32_t done = 0; done < access.bytes; done += MovedBytes::kMost) {
    const uint32_t read =
        std::min(source_.bytes - std::min(done, source_.bytes), MovedBytes::kMost);
    const uint32_t written = std::min(access.bytes - done, MovedBytes::kMost);
    moved_.Reset(read);
    if (read != 0 && source_.reached.lanes != 0) moved_.ReadFrom(at, source_.reached);
    moved_.Fill(lane, {read == 0 ? nullptr : source_.host + done, read}, written);
    moved_.WriteTo(at, reached, kRegisterBytes);
    source_.reached.positions[lane] += MovedBytes::kMost;
    reached.positions[lane] += MovedBytes::kMost;
  }
  source_.bytes = 0;
  if (reached.lanes == 0 || reached.space != Space::kWorkgroup) return;
  if (!at.facts.is_small_copy) {
    return at.block.copies.StartBulk({at.Site(lane), at.Local(lane), target, access.bytes});
  }
  at.block.copies.Start({at.Site(lane), at.Local(lane), target, access.bytes,
                         moved_.OriginOfAll(lane, 0, access.bytes)});
}

void MemoryWatch::Print(const WatchedStep& at, uint32_t bytes, uint32_t lane) {
  Read(at, bytes);
  const Origin origin = moved_.DoubtAt(lane, 0, bytes).origin;
  if (origin == kDefined) return;
  at.checker.UsesUninitialized(at.group, at.Site(lane), at.Local(lane), origin, Use::kPrinted);
}

void AwaitCopies(const WatchedStep& at, LaneMask lanes) {
  for (const uint32_t lane : native::EachLane(lanes)) {
    for (const auto& copy : at.block.copies.Await(at.Local(lane), at.step.immediate)) {
      Reached target = {Space::kWorkgroup, native::LaneBit(lane)};
      target.positions[lane] = copy.offset;
      PerLane<const std::byte*> values = {};
      values[lane] = at.warp.block.shared + copy.offset;
      Accesses accesses = AccessesOf(at, target, Action::kWrite, copy.bytes);
      accesses.site = copy.site;
      accesses.values = values.data();
      PerLane<Origin> origins = {};
      origins[lane] = copy.origin;
      at.checker.Write(at.group, accesses, origins.data());
    }
  }
}

}  // namespace davit::null::check
