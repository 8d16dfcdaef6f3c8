#include "backends/null/checker/race_probe.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"

namespace davit::null::check {
namespace {

constexpr uint32_t kNestedWitnesses = 2;
constexpr uint32_t kMostWitnesses = 8;

// A kind is twice its class, plus one if it writes. The classes are the scopes, and then this one.
constexpr size_t kVolatileInWorkgroup = static_cast<size_t>(Scope::kDevice) + 1;

size_t AccessKindOf(const Accesses& accesses) {
  auto kind_class = static_cast<size_t>(accesses.scope);
  if (accesses.is_volatile && accesses.scope == Scope::kNone) {
    kind_class = accesses.space == Space::kWorkgroup ? kVolatileInWorkgroup
                                                     : static_cast<size_t>(Scope::kDevice);
  }
  return 2 * kind_class + size_t{accesses.action != Action::kRead};
}

constexpr bool IsPlainKind(size_t kind) { return kind / 2 == static_cast<size_t>(Scope::kNone); }

// Whether accesses of two kinds need order, if the narrowest scope around both is `between`.
constexpr bool KindsConflict(size_t a, size_t b, Scope between) {
  if (a % 2 == 0 && b % 2 == 0) return false;
  const size_t atomic_within = std::min(a, b) / 2;
  if (atomic_within == kVolatileInWorkgroup) return between == Scope::kSubgroup;
  return static_cast<size_t>(between) > atomic_within;
}

// By kind, a bit for each kind that it can conflict with.
constexpr std::array<uint32_t, kAccessKinds> kRivalKinds = [] {
  std::array<uint32_t, kAccessKinds> rivals = {};
  for (size_t a = 0; a < kAccessKinds; ++a) {
    for (size_t b = 0; b < kAccessKinds; ++b) {
      for (const Scope between : kOrderingScopes) {
        if (KindsConflict(a, b, between)) rivals[a] |= 1U << b;
      }
    }
  }
  return rivals;
}();

// The plane that a new witness takes in a full cell, or zero if it is not worth one. The first
// witness stays, and so does one that lies farthest from it.
uint32_t PlaneToTake(const Sheet& sheet, uint32_t cell, ClockKey self) {
  const ClockKey anchor = sheet.InvocationOf(sheet.plane(0)[cell]);
  uint32_t taken = 0;
  std::pair least(ScopeBetween(anchor, self), Scope::kDevice);
  for (uint32_t plane = 1; plane < sheet.planes(); ++plane) {
    const ClockKey other = sheet.InvocationOf(sheet.plane(plane)[cell]);
    const std::pair worth(ScopeBetween(anchor, other), ScopeBetween(self, other));
    if (worth > least) continue;
    least = worth;
    taken = plane;
  }
  return taken;
}

}  // namespace

Probe::Probe(const Accesses& accesses, const GroupOrder& order, const GroupFlags& flags,
             RaceShadow& shadow, bool nested, absl::FunctionRef<void(const Clash&)> report)
    : accesses_(accesses),
      order_(order),
      flags_(flags),
      shadow_(shadow),
      report_(report),
      kind_(AccessKindOf(accesses)),
      most_witnesses_(nested && kind_ / 2 != kVolatileInWorkgroup ? kNestedWitnesses
                                                                  : kMostWitnesses),
      first_lane_(order.first() + uint64_t{accesses.subgroup} * kLanes),
      horizon_(accesses.space == Space::kWorkgroup ? order.barrier_time() : 0),
      stamp_{.group = order.first(), .site = accesses.site, .action = accesses.action} {}

void Probe::Run(LaneMask lanes, Time time) {
  stamp_.time = time;
  if (accesses_.bytes == 0) return;
  Visit visit;
  visit.bytes = accesses_.bytes;
  while (lanes != 0) {
    visit.page = accesses_.positions[std::countr_zero(lanes)] / Sheet::kBytes * Sheet::kBytes;
    const LaneMask before = lanes;
    uint32_t bits = visit.bytes;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const uint64_t offset = accesses_.positions[lane] - visit.page;
      if (offset >= Sheet::kBytes || offset + visit.bytes > Sheet::kBytes) break;
      visit.offsets[lane] = static_cast<uint32_t>(offset);
      bits |= visit.offsets[lane];
    }
    visit.lanes = before & ~lanes;
    visit.shift = std::countr_zero(bits);
    if (visit.lanes != 0) {
      Run(visit);
    } else {
      RunAcrossPages(std::countr_zero(lanes));
      lanes &= lanes - 1;
    }
  }
}

void Probe::RunAcrossPages(uint32_t lane) {
  Visit visit;
  visit.lanes = LaneMask{1} << lane;
  const uint64_t end = accesses_.positions[lane] + accesses_.bytes;
  for (uint64_t position = accesses_.positions[lane]; position < end; position += visit.bytes) {
    const uint32_t offset = position % Sheet::kBytes;
    visit.page = position - offset;
    visit.offsets[lane] = offset;
    visit.bytes = static_cast<uint32_t>(std::min<uint64_t>(end - position, Sheet::kBytes - offset));
    visit.shift = std::countr_zero(offset | visit.bytes);
    Run(visit);
  }
}

void Probe::Run(const Visit& visit) {
  ShadowPage& page = shadow_.PageAt(visit.page);
  const uint32_t own_kind = 1U << kind_;
  for (uint32_t rest = page.kinds & kRivalKinds[kind_] & ~own_kind; rest != 0; rest &= rest - 1) {
    const size_t kind = std::countr_zero(rest);
    if (MayRace(*page.sheets[kind])) Check(visit, visit.lanes, *page.sheets[kind], kind);
  }

  if ((page.kinds & own_kind) == 0) page.sheets[kind_] = std::make_unique<Sheet>();
  page.kinds |= own_kind;
  Sheet& sheet = *page.sheets[kind_];
  if (sheet.latest() < horizon_) sheet.Clear();
  const Witness first = sheet.Open(stamp_, visit.shift) + accesses_.subgroup * kLanes;
  Record(visit, sheet, first);
}

bool Probe::MayRace(const Sheet& sheet) const {
  return sheet.latest() >= order_.barrier_time() ||
         (accesses_.space == Space::kBuffer && !sheet.IsAllBy(order_.first()));
}

void Probe::Check(const Visit& visit, LaneMask lanes, const Sheet& sheet, size_t kind) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = std::countr_zero(lanes);
    const uint32_t offset = visit.offsets[lane];
    const uint32_t last = (offset + visit.bytes - 1) >> sheet.shift();
    bool reported = false;
    for (uint32_t cell = offset >> sheet.shift(); cell <= last && !reported; ++cell) {
      for (uint32_t plane = 0; plane < sheet.planes() && !reported; ++plane) {
        const Witness witness = sheet.plane(plane)[cell];
        if (witness == 0) break;
        reported = !order_.Follows(first_lane_ + lane, sheet.InvocationOf(witness),
                                   sheet.StampOf(witness).time) &&
                   Report(visit, lane, cell, sheet, kind, witness);
      }
    }
  }
}

// Gives false, and reports nothing, if the two accesses need no order.
bool Probe::Report(const Visit& visit, uint32_t lane, uint32_t cell, const Sheet& sheet,
                   size_t kind, Witness witness) {
  const ClockKey self = first_lane_ + lane;
  const ClockKey other = sheet.InvocationOf(witness);
  if (!KindsConflict(kind_, kind, ScopeBetween(self, other))) return false;
  const Stamp& stamp = sheet.StampOf(witness);
  const bool both_store = stamp.action == Action::kWrite && accesses_.action == Action::kWrite;
  const bool after_atomic =
      IsPlainKind(kind_) && !IsPlainKind(kind) && stamp.action != Action::kRead;
  const uint32_t end = std::min(visit.offsets[lane] + visit.bytes, (cell + 1) << sheet.shift());
  for (uint32_t at = std::max(visit.offsets[lane], cell << sheet.shift()); at < end; ++at) {
    const uint64_t position = visit.page + at;
    if (both_store && KeepsValue(lane, position)) continue;
    if (after_atomic && flags_.HasSeen(self, accesses_.space, position, stamp.time)) continue;
    report_({lane, position, other, stamp});
    return true;
  }
  return false;
}

// Whether the lane stores the byte that is there, once the lanes before it have stored theirs.
bool Probe::KeepsValue(uint32_t lane, uint64_t position) const {
  const bool in_buffer = accesses_.space == Space::kBuffer;
  if (accesses_.values == nullptr || (!in_buffer && accesses_.memory == nullptr)) return false;
  const std::byte value = accesses_.values[lane][position - accesses_.positions[lane]];
  for (uint32_t other = lane; other-- > 0;) {
    if (((accesses_.lanes >> other) & 1) == 0) continue;
    const uint64_t offset = position - accesses_.positions[other];
    if (offset < accesses_.bytes) return accesses_.values[other][offset] == value;
  }
  return value ==
         (in_buffer ? *reinterpret_cast<const std::byte*>(position) : accesses_.memory[position]);
}

// `first` is the witness of the subgroup's first lane.
void Probe::Record(const Visit& visit, Sheet& sheet, Witness first) {
  const bool rivals_itself = ((kRivalKinds[kind_] >> kind_) & 1) != 0;
  const int shift = sheet.shift();
  const uint32_t count = visit.bytes >> shift;
  Witness* front = sheet.plane(0);
  for (LaneMask lanes = visit.lanes; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = std::countr_zero(lanes);
    const uint32_t start = visit.offsets[lane] >> shift;
    bool checked = !rivals_itself;
    for (uint32_t cell = start; cell < start + count; ++cell) {
      if (front[cell] == 0) {
        front[cell] = first + lane;
        continue;
      }
      if (!std::exchange(checked, true)) Check(visit, LaneMask{1} << lane, sheet, kind_);
      if (IsCovered(sheet, cell)) continue;
      Keep(sheet, cell, first + lane, first_lane_ + lane);
      front = sheet.plane(0);
    }
  }
}

// Whether the cell is full, and whatever follows its witnesses will follow this subgroup's lanes.
// That is the usual state of data that many read.
inline bool Probe::IsCovered(const Sheet& sheet, uint32_t cell) const {
  if (most_witnesses_ != kNestedWitnesses || sheet.planes() != kNestedWitnesses) return false;
  const Witness a = sheet.plane(0)[cell];
  const Witness b = sheet.plane(1)[cell];
  if (b == 0) return false;
  const Stamp& stamp = sheet.StampOf(a);
  if (stamp.group != sheet.StampOf(b).group) return true;
  // Neither follows the other, so no barrier that both take lies between them.
  if (stamp.group != stamp_.group || stamp.time < order_.barrier_time()) return false;
  if ((a ^ b) % kMostInvocations >= kLanes) return true;
  return a % kMostInvocations / kLanes == accesses_.subgroup &&
         stamp.time >= order_.subgroup_time(accesses_.subgroup);
}

// Puts a witness in a cell, in place of those that it stands for.
void Probe::Keep(Sheet& sheet, uint32_t cell, Witness witness, ClockKey self) const {
  // An atomic of a narrow scope conflicts with a distant access, though not with a near one that
  // follows it. So while there is room, an atomic stands only for what its subgroup has done.
  const bool only_near = !IsPlainKind(kind_) && most_witnesses_ > kNestedWitnesses;
  uint32_t kept = DropFollowed(sheet, cell, self, only_near);
  if (only_near && kept == most_witnesses_) kept = DropFollowed(sheet, cell, self, false);
  if (kept == most_witnesses_) {
    if (const uint32_t plane = PlaneToTake(sheet, cell, self)) sheet.plane(plane)[cell] = witness;
    return;
  }
  if (kept == sheet.planes()) sheet.AddPlane();
  sheet.plane(kept)[cell] = witness;
}

// Gives how many witnesses are left.
uint32_t Probe::DropFollowed(Sheet& sheet, uint32_t cell, ClockKey self, bool only_near) const {
  uint32_t kept = 0;
  for (uint32_t plane = 0; plane < sheet.planes(); ++plane) {
    const Witness witness = std::exchange(sheet.plane(plane)[cell], 0);
    if (witness == 0) break;
    const ClockKey other = sheet.InvocationOf(witness);
    if ((only_near && ScopeBetween(self, other) > Scope::kSubgroup) ||
        !order_.Follows(self, other, sheet.StampOf(witness).time)) {
      sheet.plane(kept++)[cell] = witness;
    }
  }
  return kept;
}

}  // namespace davit::null::check
