// A warp runs `32 * share` invocations in a row, in one of two layouts:
//
//   wide     A thread has neighbours, whose accesses merge into vectors. See wide_path.h.
//   apart    A thread has every 32nd, so each access is coalesced as it was.
//
// Beside that code stands the kernel as it was written. It runs when the share is one; and in a
// loop, apart, for a warp that has a thread whose guard for the wide layout fails.

#include "compiler/passes/coarsen.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/ir/lanes.h"
#include "compiler/passes/flatten.h"
#include "compiler/passes/interleave.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/wide_path.h"

namespace davit::ir {
namespace {

// A multiprocessor holds 32 blocks at most, so smaller ones leave it partly empty.
constexpr uint32_t kGatheredThreads = 64;
constexpr uint32_t kCoarseThreads = 128;
constexpr uint32_t kMostCoarseThreads = 512;

constexpr uint32_t kMostWideShare = 16;
constexpr uint32_t kMostApartShare = 8;
// Loads of this many bytes, in every thread, cover the latency of memory.
constexpr uint32_t kBytesInFlight = 32;
// Instructions in all copies together. It bounds ptxas's time and the registers, and leaves out
// the kernels that arithmetic limits.
constexpr uint32_t kMostCopiedCost = 400;
constexpr uint32_t kCostOfDivision = 10;
constexpr uint32_t kMostCopiedLoads = 40;

struct Census {
  bool independent = true;  // No invocation may wait for another, or share anything with it.
  bool interleavable = true;
  bool writes = false;
  uint32_t cost = 0;
  uint32_t loads = 0;  // From device memory, with an index; and their bytes.
  uint32_t loaded_bytes = 0;
};

void CountAccess(const Module& module, const Instruction& access, bool in_loop, Census& census) {
  const Space space = module.ObjectOf(access).space;
  const bool is_scoped = access.access.scope != Scope::kNone;
  const bool is_counter = FormOf(access.op) == Form::kAtomic && !IsFloatAtomic(access.op) &&
                          access.access.order == Order::kRelaxed;
  census.independent &= space != Space::kWorkgroup && !(is_scoped && in_loop);
  census.interleavable &= space != Space::kPrivate && (!is_scoped || is_counter);
  census.writes |= IsWrite(access.op);
  if (access.op != Op::kLoad || !IsDeviceMemory(space) || access.access.stride == 0) return;
  ++census.loads;
  census.loaded_bytes += BytesOf(module.AccessType(access));
}

void CountRegion(const Module& module, const Region& region, bool in_loop, Census& census) {
  for (const Instruction& each : region.body) {
    if (IsAccess(each.op)) {
      CountAccess(module, each, in_loop, census);
    } else if (each.op == Op::kLoop || each.op == Op::kFence) {
      census.interleavable = false;
    } else if (IsOfUnit(each.op) ||
               (!IsPure(each.op) && !IsConstruct(each.op) && !IsJump(each.op))) {
      census.independent = false;
    }
    if (!IsJump(each.op)) census.cost += IsPure(each.op) && !IsCheap(each.op) ? kCostOfDivision : 1;
    for (const Region& inner : each.regions) {
      CountRegion(module, inner, in_loop || each.op == Op::kLoop, census);
    }
  }
}

// The last block may have room for more workgroups than the grid has left.
void LeaveIfSurplus(Module& module) {
  std::vector<Instruction> body = std::exchange(module.body.body, {});
  Builder builder(module);
  const Value group = builder.Position(Op::kGroupId, 0);
  builder.ExitUnless(builder.Emit(Op::kULt, group, builder.Position(Op::kGroupCount, 0)),
                     kKernelLabel);
  std::ranges::move(body, std::back_inserter(module.body.body));
}

class Coarsener {
 public:
  explicit Coarsener(Module& module)
      : module_(module), builder_(module), size_(module.workgroup_size) {}

  Coarsening Run(bool allow_wide) {
    CountRegion(module_, module_.body, /*in_loop=*/false, census_);
    if (!census_.independent || !census_.writes) return {};
    plan_.invocations = size_[0] * size_[1] * size_[2];
    plan_.most_gathered = std::max(kGatheredThreads / plan_.invocations, 1U);
    if (census_.interleavable && Affords(2)) ChooseLayout(allow_wide);
    if (plan_.share == 1 && plan_.most_gathered == 1) return {};
    Rebuild();
    NumberValues(module_);
    RemoveDeadCode(module_);
    return plan_;
  }

 private:
  uint32_t GroupMultiple(uint32_t share) const {
    return kSubgroupLanes * share / std::gcd(kSubgroupLanes * share, plan_.invocations);
  }

  bool Affords(uint32_t share) const {
    return census_.cost <= kMostCopiedCost / share && census_.loads <= kMostCopiedLoads / share &&
           GroupMultiple(share) * plan_.invocations / share <= kMostCoarseThreads;
  }

  void ChooseLayout(bool allow_wide) {
    flat_ = module_;
    LeaveIfSurplus(flat_);
    if (!FlattenBranches(flat_)) return;
    NumberValues(flat_);
    JoinStores(flat_);
    RemoveDeadCode(flat_);
    if (!allow_wide || !ChooseWide()) ChooseApart();
    if (plan_.share == 1) return;
    plan_.group_multiple = GroupMultiple(plan_.share);
    const uint32_t least_threads = plan_.group_multiple * plan_.invocations / plan_.share;
    plan_.most_coarse = plan_.group_multiple * std::max(kCoarseThreads / least_threads, 1U);
    // The flat code's values and labels must be those of the module that it is copied into.
    Region plain = std::move(module_.body);
    module_ = flat_;
    module_.body = std::move(plain);
  }

  bool ChooseWide() {
    for (uint32_t share = kMostWideShare; share > 1; share /= 2) {
      if (!Affords(share) || (size_[0] % share != 0 && plan_.invocations != 1)) continue;
      if (std::optional<WidePath> path = WidePath::Plan(flat_, share)) {
        wide_.emplace(*std::move(path));
        plan_.share = share;
        return true;
      }
    }
    return false;
  }

  void ChooseApart() {
    while (plan_.share < kMostApartShare && Affords(2 * plan_.share) &&
           plan_.share * std::max(census_.loaded_bytes, 4U) < kBytesInFlight) {
      plan_.share *= 2;
    }
  }

  void Rebuild() {
    LeaveIfSurplus(module_);
    plain_.body = std::exchange(module_.body.body, {});
    module_.workgroup_size = {std::max(plan_.most_gathered * plan_.invocations,
                                       plan_.most_coarse * plan_.invocations / plan_.share),
                              1, 1};
    thread_ = builder_.Position(Op::kLocalId, 0);
    const Value block = builder_.Position(Op::kGroupId, 0);
    first_group_ = builder_.Emit(Op::kMul, block, builder_.Position(Op::kBlockGroups, 0));
    if (plan_.share == 1) return AppendPlain(thread_, kKernelLabel);
    const Value share = builder_.Position(Op::kThreadShare, 0);
    const Value is_coarse = builder_.Emit(Op::kNe, share, builder_.Word(1));
    if (wide_) {
      FinishIf(is_coarse, [&] { AppendWide(*wide_); });
      AppendPlainLoop(builder_.Emit(Op::kSelect, is_coarse, FirstApart(), thread_), share);
    } else {
      FinishIf(is_coarse, [&] { AppendApart(); });
      AppendPlain(thread_, kKernelLabel);
    }
  }

  // If `fill` does not end with a jump, the thread goes on after the `if`.
  void FinishIf(Value condition, absl::FunctionRef<void()> fill) {
    Instruction branch = builder_.Make(Op::kIf, {condition});
    branch.label = module_.NewLabel();
    branch.regions.resize(2);
    builder_.Fill(branch.regions[0], [&] {
      fill();
      if (!builder_.ended()) builder_.Exit(branch.label);
    });
    builder_.Fill(branch.regions[1], [&] { builder_.Exit(branch.label); });
    builder_.Append(std::move(branch));
  }

  // Of the invocation with this number in its block, as if that were the grid's first.
  Seat SeatInBlock(Value number) {
    Seat seat;
    for (size_t axis = 0; axis < size_.size(); ++axis) {
      seat.local[axis] = builder_.Emit(Op::kURem, number, builder_.Word(size_[axis]));
      number = builder_.Emit(Op::kUDiv, number, builder_.Word(size_[axis]));
    }
    seat.group_x = number;
    return seat;
  }

  Seat SeatOf(Value number) {
    Seat seat = SeatInBlock(number);
    seat.group_x = builder_.Emit(Op::kAdd, first_group_, seat.group_x);
    return seat;
  }

  // Of the numbers `first + distance * copy`, whose two parts have no bit in common. So with sizes
  // that are powers of two, each id is the first's plus a constant, and most indices are too.
  std::vector<Seat> SeatsFrom(Value first, uint32_t distance) {
    std::vector<Seat> seats = {SeatOf(first)};
    for (uint32_t copy = 1; copy < plan_.share; ++copy) {
      const Value more = builder_.Word(distance * copy);
      if (!std::has_single_bit(plan_.invocations)) {
        seats.push_back(SeatOf(builder_.Emit(Op::kAdd, first, more)));
        continue;
      }
      Seat seat = SeatInBlock(more);
      seat.group_x = builder_.Emit(Op::kAdd, seats[0].group_x, seat.group_x);
      for (size_t axis = 0; axis < size_.size(); ++axis) {
        seat.local[axis] = builder_.Emit(Op::kAdd, seats[0].local[axis], seat.local[axis]);
      }
      seats.push_back(seat);
    }
    return seats;
  }

  Value FirstApart() {
    const Value lane = builder_.Emit(Op::kURem, thread_, builder_.Word(kSubgroupLanes));
    const Value warp = builder_.Emit(Op::kUDiv, thread_, builder_.Word(kSubgroupLanes));
    return builder_.Emit(
        Op::kAdd, builder_.Emit(Op::kMul, warp, builder_.Word(kSubgroupLanes * plan_.share)), lane);
  }

  void AppendApart() {
    Interleaver copies(builder_, SeatsFrom(FirstApart(), kSubgroupLanes));
    for (const Instruction& instruction : flat_.body.body) copies.Append(instruction);
  }

  void AppendWide(WidePath& path) {
    const Value first = builder_.Emit(Op::kMul, thread_, builder_.Word(plan_.share));
    Interleaver copies(builder_, SeatsFrom(first, 1));
    const Value passed = AmongLanes(builder_, Op::kBallot, {path.AppendGuard(copies)});
    FinishIf(builder_.Emit(Op::kEq, passed, builder_.Word(UINT32_MAX)), [&] {
      path.AppendBody(copies);
      builder_.Exit(kKernelLabel);
    });
  }

  void AppendPlain(Value number, Label end) {
    Interleaver copy(builder_, {SeatOf(number)}, end);
    for (Instruction& instruction : plain_.body) copy.AppendCopy(std::move(instruction), 0);
  }

  void AppendPlainLoop(Value first, Value count) {
    Instruction loop = builder_.Make(Op::kLoop, {first, count});
    loop.label = module_.NewLabel();
    loop.unroll = Unroll::kNever;
    const Value number = module_.NewValue(Type::kI32);
    const Value left = module_.NewValue(Type::kI32);
    loop.regions = {{.parameters = {number, left}}};
    builder_.Fill(loop.regions[0], [&] {
      Instruction block = builder_.Make(Op::kBlock);
      block.label = module_.NewLabel();
      builder_.Fill(block.regions.emplace_back(), [&] { AppendPlain(number, block.label); });
      builder_.Append(std::move(block));
      builder_.ExitUnless(builder_.Emit(Op::kNe, left, builder_.Word(1)), loop.label);
      builder_.Repeat(loop.label, {builder_.Emit(Op::kAdd, number, builder_.Word(kSubgroupLanes)),
                                   builder_.Emit(Op::kSub, left, builder_.Word(1))});
    });
    builder_.Append(std::move(loop));
    builder_.Exit(kKernelLabel);
  }

  Module& module_;
  Builder builder_;
  const std::array<uint32_t, 3> size_;  // Of a workgroup.
  Census census_;
  Coarsening plan_;
  Module flat_;
  std::optional<WidePath> wide_;
  Region plain_;
  Value thread_;
  Value first_group_;
};

}  // namespace

Coarsening Coarsen(Module& module, bool allow_wide) { return Coarsener(module).Run(allow_wide); }

}  // namespace davit::ir
