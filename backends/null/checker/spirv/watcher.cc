#include "backends/null/checker/spirv/watcher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/checked.h"
#include "compiler/ir/ir.h"

namespace davit::null::check {
namespace {

using SiteKind = compiler::CheckSite::Kind;

// By the compiler's enumerators.
constexpr std::array kSiteActions = {Action::kRead, Action::kWrite, Action::kAtomic};
constexpr std::array kSiteScopes = {Scope::kNone, Scope::kSubgroup, Scope::kWorkgroup,
                                    Scope::kDevice};
constexpr std::array kSiteOrders = {Order::kRelaxed, Order::kAcquire, Order::kRelease,
                                    Order::kAcquireRelease};
constexpr std::array kSiteUses = {Use::kBranch, Use::kAddress, Use::kAtomic, Use::kPrinted};

// The operands of an access.
constexpr size_t kIndexOperand = 0;
constexpr size_t kOutermostOperand = 1;
constexpr size_t kValueOperand = 2;
constexpr size_t kOriginOperand = 3;

// Short, because a turn that is spent waiting for another workgroup is wasted.
constexpr uint32_t kRepeatsInTurn = 8;

int64_t SubscriptOperand(const CheckCall& call, size_t operand, bool is_signed, uint32_t subgroup,
                         uint32_t lane) {
  const uint64_t bits = call.Get(operand, subgroup, lane);
  return is_signed && call.BytesOf(operand) == sizeof(int32_t) ? static_cast<int32_t>(bits)
                                                               : static_cast<int64_t>(bits);
}

// Of an i32 or an i64.
PerLane<uint64_t> WideLanesOf(const CheckCall& call, size_t operand, uint32_t subgroup) {
  PerLane<uint64_t> wide;
  if (call.BytesOf(operand) == sizeof(uint64_t)) {
    std::memcpy(wide.data(), call.LanesOf(operand, subgroup), sizeof(wide));
  } else {
    PerLane<uint32_t> words;
    std::memcpy(words.data(), call.LanesOf(operand, subgroup), sizeof(words));
    std::ranges::copy(words, wide.begin());
  }
  return wide;
}

LaneMask LanesBelowLimit(const PerLane<uint64_t>& values, uint64_t limit) {
  LaneMask below = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) below |= (values[lane] < limit ? 1U : 0U) << lane;
  return below;
}

PerLane<const std::byte*> ValuesOf(const CheckCall& call, uint32_t subgroup) {
  const std::byte* first = call.LanesOf(kValueOperand, subgroup);
  PerLane<const std::byte*> values;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    values[lane] = first + lane * call.BytesOf(kValueOperand);
  }
  return values;
}

int64_t OutermostOf(const CheckCall& call, const compiler::Path& path, uint32_t subgroup,
                    uint32_t lane) {
  const std::optional<size_t> position = path.Outermost();
  const bool is_signed = position && path.subscripts[*position].is_signed;
  return SubscriptOperand(call, kOutermostOperand, is_signed, subgroup, lane);
}

// There must be one.
uint32_t FirstInvocationOf(std::span<const LaneMask> lanes) {
  uint32_t subgroup = 0;
  while (lanes[subgroup] == 0) ++subgroup;
  return subgroup * kLanes + std::countr_zero(lanes[subgroup]);
}

}  // namespace

Watcher::Watcher(Checker& checker, Scene& scene, uint64_t workgroup, uint32_t lanes)
    : checker_(checker),
      scene_(scene),
      workgroup_(workgroup),
      group_(checker.Start(workgroup)),
      everyone_(DivideRoundingUp(lanes, kLanes), ~LaneMask{0}),
      reads_(scene.kernel().has_swaps ? everyone_.size() : 0),
      memory_(scene.workgroup_bytes()) {
  everyone_.back() >>= everyone_.size() * kLanes - lanes;
}

Observer::Verdict Watcher::Check(const CheckCall& call) {
  const compiler::CheckSite& site = scene_.kernel().sites[call.site()];
  if (site.kind == SiteKind::kRepeat) return CheckRepeat(call);
  if (site.kind == SiteKind::kBarrier) {
    CheckBarrier(call);
    return Verdict::kGoOn;
  }
  for (uint32_t subgroup = 0; subgroup < everyone_.size(); ++subgroup) {
    if (const LaneMask lanes = call.lanes()[subgroup]) CheckPart({call, site, subgroup, lanes});
  }
  return Verdict::kGoOn;
}

void Watcher::CheckPart(const Part& part) {
  switch (part.site.kind) {
    case SiteKind::kRead:
    case SiteKind::kIdleRead:
    case SiteKind::kWrite:
    case SiteKind::kUpdate:
      return CheckAccess(part);
    case SiteKind::kSubgroupBarrier:
      return checker_.SubgroupBarrier(group_, part.subgroup, part.lanes);
    case SiteKind::kFence:
      if (!scene_.kernel().has_flags) return;
      return checker_.Fence(group_, part.subgroup, part.lanes,
                            kSiteScopes[static_cast<size_t>(part.site.scope)],
                            kSiteOrders[static_cast<size_t>(part.site.order)]);
    default:
      for (LaneMask left = part.lanes; left != 0; left &= left - 1) {
        CheckLane(part, std::countr_zero(left));
      }
  }
}

void Watcher::CheckLane(const Part& part, uint32_t lane) {
  const auto& [call, site, subgroup, lanes] = part;
  const uint32_t local = subgroup * kLanes + lane;
  if (site.kind == SiteKind::kDivision) {
    checker_.DivisionByZero(group_, call.site(), local);
  } else if (site.kind == SiteKind::kUse) {
    checker_.UsesUninitialized(group_, call.site(), local,
                               static_cast<Origin>(call.Get(0, subgroup, lane)),
                               kSiteUses[static_cast<size_t>(site.use)]);
  } else if (site.kind == SiteKind::kUnwritten) {
    const uint64_t offset = call.Get(0, subgroup, lane) * site.access.stride + site.access.offset;
    call.ResultsOf(subgroup)[lane] = checker_.UnwrittenElement(group_, call.site(), local, offset);
  } else {
    absl::InlinedVector<int64_t, 4> indices(site.subscripts);
    for (size_t i = 0; i < indices.size(); ++i) {
      indices[i] = SubscriptOperand(call, i, site.path->subscripts[i].is_signed, subgroup, lane);
    }
    checker_.OutOfBounds(group_, call.site(), local, kSiteActions[static_cast<size_t>(site.action)],
                         scene_.Subscripted(site, indices));
  }
}

LaneMask Watcher::Locate(const Part& part, PerLane<uint64_t>& positions) {
  const auto& [call, site, subgroup, lanes] = part;
  const ir::Access& access = site.access;
  const Scene::Range range = scene_.RangeOf(site);
  const uint64_t limit = ir::IndexLimit(range.size, access.stride, access.extent);
  const PerLane<uint64_t> indices = WideLanesOf(call, kIndexOperand, subgroup);
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    positions[lane] = range.start + indices[lane] * access.stride + access.offset;
  }
  LaneMask inside = IsAddressed(site) ? 0 : LanesBelowLimit(indices, limit);
  // An index into workgroup memory may have wrapped.
  if (site.has_outermost && site.space == ir::Space::kWorkgroup) {
    inside &= LanesBelowLimit(WideLanesOf(call, kOutermostOperand, subgroup), range.size);
  }
  for (LaneMask left = lanes & ~inside; left != 0; left &= left - 1) {
    const uint32_t lane = std::countr_zero(left);
    if (IsAddressed(site) && scene_.FindBuffer(positions[lane], site.bytes)) {
      inside |= LaneMask{1} << lane;
      if (!site.has_outermost) continue;
      scene_.NoteSubscript(call.site(), positions[lane],
                           static_cast<uint64_t>(OutermostOf(call, *site.path, subgroup, lane)));
    } else {
      ReportOutside(part, lane);
    }
  }
  return lanes & inside;
}

void Watcher::ReportOutside(const Part& part, uint32_t lane) {
  const auto& [call, site, subgroup, lanes] = part;
  const bool is_unbound =
      scene_.RangeOf(site).size == 0 && !scene_.kernel().accessed[site.access.object];
  if (site.path == nullptr || (!IsAddressed(site) && (site.shares_bounds || is_unbound))) return;
  const int64_t outermost = OutermostOf(call, *site.path, subgroup, lane);
  Element element = scene_.Outside(site, call.Get(kIndexOperand, subgroup, lane), outermost);
  element.is_by_device_address = IsAddressed(site);
  checker_.OutOfBounds(group_, call.site(), subgroup * kLanes + lane,
                       kSiteActions[static_cast<size_t>(site.action)], element);
}

void Watcher::CheckAccess(const Part& part) {
  const compiler::CheckSite& site = part.site;
  PerLane<uint64_t> positions;
  Accesses accesses = {.site = part.call.site(),
                       .space = SpaceOf(site),
                       .action = kSiteActions[static_cast<size_t>(site.action)],
                       .scope = kSiteScopes[static_cast<size_t>(site.scope)],
                       .order = kSiteOrders[static_cast<size_t>(site.order)],
                       .is_volatile = site.is_volatile,
                       .bytes = site.bytes,
                       .subgroup = part.subgroup,
                       .lanes = Locate(part, positions),
                       .positions = positions.data(),
                       .memory = memory_.data()};
  if (accesses.lanes == 0 || site.kind == SiteKind::kIdleRead) return;
  if (site.kind == SiteKind::kWrite) return CheckWrite(part, accesses);
  has_read_ = true;
  const bool is_plain = accesses.scope == Scope::kNone && !accesses.is_volatile;
  has_polled_ = has_polled_ || (!is_plain && accesses.space == Space::kBuffer);
  if (site.kind == SiteKind::kUpdate) return CheckUpdate(part, accesses);
  if (is_plain && !reads_.empty()) reads_[part.subgroup].Add(accesses);
  checker_.Read(group_, accesses, part.call.ResultsOf(part.subgroup));
}

void Watcher::CheckUpdate(const Part& part, Accesses& accesses) {
  const ir::Op op = part.site.update;
  Origin* origins = part.call.ResultsOf(part.subgroup);
  if (op == ir::Op::kAtomicCompareExchange) reads_[part.subgroup].NoteGuesses(accesses, checker_);
  if (op != ir::Op::kAtomicAnd && op != ir::Op::kAtomicOr) {
    checker_.Update(group_, accesses, /*exchanges=*/op == ir::Op::kAtomicExchange, origins);
    return;
  }
  const PerLane<const std::byte*> values = ValuesOf(part.call, part.subgroup);
  accesses.values = values.data();
  checker_.UpdateBits(group_, accesses, op == ir::Op::kAtomicAnd ? std::byte{0} : ~std::byte{0},
                      origins);
}

// The store comes only after all subgroups are checked, but each must find the values of those
// before it. So they are written here too.
void Watcher::CheckWrite(const Part& part, Accesses& accesses) {
  const PerLane<const std::byte*> values = ValuesOf(part.call, part.subgroup);
  accesses.values = values.data();
  PerLane<Origin> origins;
  std::memcpy(origins.data(), part.call.LanesOf(kOriginOperand, part.subgroup), sizeof(origins));
  const bool defined = std::ranges::count(origins, kDefined) == kLanes;
  checker_.Write(group_, accesses, defined ? nullptr : origins.data());
  for (LaneMask left = accesses.lanes; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const uint64_t position = accesses.positions[lane];
    std::byte* place = accesses.space == Space::kWorkgroup ? &memory_[position]
                                                           : reinterpret_cast<std::byte*>(position);
    std::memcpy(place, values[lane], accesses.bytes);
  }
}

// One that some miss still orders all, so that it gives no races besides.
void Watcher::CheckBarrier(const CheckCall& call) {
  if (!std::ranges::equal(call.lanes(), everyone_)) {
    std::vector<LaneMask> absent = everyone_;
    for (size_t subgroup = 0; subgroup < absent.size(); ++subgroup) {
      absent[subgroup] &= ~call.lanes()[subgroup];
    }
    checker_.DivergentBarrier(group_, call.site(), FirstInvocationOf(call.lanes()),
                              FirstInvocationOf(absent), std::nullopt);
  }
  checker_.Barrier(group_, everyone_, everyone_);
}

Observer::Verdict Watcher::CheckRepeat(const CheckCall& call) {
  const std::span<const LaneMask> lanes = call.lanes();
  const uint64_t subgroups = lanes.size() - std::ranges::count(lanes, LaneMask{0});
  const uint64_t steps = subgroups * call.Get(0, 0, 0);
  steps_ += steps;
  loops_.resize(call.Get(1, 0, 0) + 1);
  loops_.back() = {.site = call.site(), .local = FirstInvocationOf(lanes), .steps = steps_};
  const bool has_read = std::exchange(has_read_, false);
  const bool has_polled = std::exchange(has_polled_, false);
  if (!checker_.Spend(steps)) {
    const Repeat& loop = EndlessLoop();
    checker_.OutOfSteps(group_, loop.site, loop.local,
                        {.own_workgroup = has_read && !std::ranges::equal(lanes, everyone_),
                         .later_workgroups = has_polled && scene_.HoldsBackOthers(workgroup_)});
    return Verdict::kStop;
  }
  return ++repeats_ % kRepeatsInTurn == 0 ? Verdict::kYield : Verdict::kGoOn;
}

// The budget most often runs out in an inner loop that does end. So this is the outermost that has
// repeated in the later half of the steps. One whose site is lower lies before the current loop,
// and not around it.
const Watcher::Repeat& Watcher::EndlessLoop() const {
  return *std::ranges::find_if(loops_, [&](const Repeat& loop) {
    return loop.site >= loops_.back().site && loop.steps > steps_ / 2;
  });
}

}  // namespace davit::null::check
