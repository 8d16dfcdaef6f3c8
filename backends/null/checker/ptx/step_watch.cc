#include "backends/null/checker/ptx/step_watch.h"

#include <cstdint>

#include "backends/null/checker/checker.h"
#include "backends/null/checker/ptx/barrier_watch.h"
#include "backends/null/checker/ptx/value_flow.h"
#include "native/executor/role.h"

namespace davit::null::check {
namespace {

constexpr uint64_t kAllocatedBytesPerStep = 64;

// False if that ends the launch.
bool RunHandler(const WatchedStep& at, LaneMask lanes) {
  at.step.run(at.step, at.warp, lanes);
  return !at.warp.block.fault;
}

// A divisor that is uninitialised only happens to be zero here.
void CheckDivisors(const WatchedStep& at, LaneMask lanes) {
  const native::Slot slot = at.step.source(1);
  const native::Row& divisors = at.warp.Read(slot);
  for (const uint32_t lane : native::EachLane(lanes & ~at.doubts.Lanes(slot))) {
    if ((divisors[lane] & LowBits(at.facts.source_bits[1])) != 0) continue;
    at.checker.DivisionByZero(at.group, at.Site(lane), at.Local(lane));
  }
}

void UseSources(const WatchedStep& at, uint32_t first, uint32_t end, LaneMask lanes, Use use) {
  for (uint32_t i = first; i < end; ++i) at.Uses(at.step.source(i), lanes, use);
}

// PTX does not say which lane moves which element of a matrix. The warp does it as one, after all
// that its lanes have done and before all that they do next.
void RunMatrixAccess(const WatchedStep& at, LaneMask lanes) {
  at.checker.SubgroupBarrier(at.group, at.warp.index, lanes);
  RunHandler(at, lanes);
  at.checker.SubgroupBarrier(at.group, at.warp.index, lanes);
}

void RunAllocation(const WatchedStep& at, LaneMask lanes) {
  at.Uses(at.step.source(), lanes, Use::kAddress);
  at.ClearResults(lanes);
  const native::Row sizes = at.warp.Read(at.step.source());
  if (!RunHandler(at, lanes)) return;
  for (const uint32_t lane : native::EachLane(lanes)) {
    const uint64_t address = at.warp.Read(at.step.result())[lane];
    if (at.step.role == native::Role::kAllocateStack) {
      at.checker.ForgetPrivate(at.group, at.Local(lane), address,
                               at.warp.stacks[lane].memory.size() - address);
    } else if (address != 0) {
      at.checker.ForgetBuffer(address, sizes[lane]);
      // So that an endless loop of them ends in about the time that any other takes.
      at.checker.Spend(1 + sizes[lane] / kAllocatedBytesPerStep);
    }
  }
}

void RunWatchedCall(const WatchedStep& at, LaneMask lanes) {
  at.Uses(at.step.source(), lanes, Use::kBranch);
  if (RunHandler(at, lanes) && at.block.launch.follows_values) FlowIntoCall(at, lanes);
}

// For a step that needs nothing afterwards.
void Prepare(const WatchedStep& at, LaneMask lanes) {
  using enum native::Role;
  switch (at.step.role) {
    case kLoad:
    case kStore:
    case kAtomic:
    case kInitMemoryBarrier:
    case kUpdateMemoryBarrier:
    case kJump:
      return;
    case kFence:
      if (at.facts.scope == Scope::kNone) return;
      if (at.facts.scope == Scope::kDevice) at.idioms().fenced.Add(lanes);
      return at.checker.Fence(at.group, at.warp.index, lanes, at.facts.scope, at.facts.order);
    case kCopyAsync:
      return UseSources(at, 2, at.step.sources, lanes, Use::kAddress);
    case kCommitCopies:
      for (const uint32_t lane : native::EachLane(lanes)) at.block.copies.Commit(at.Local(lane));
      return;
    case kAwaitCopies:
      return AwaitCopies(at, lanes);
    case kBarrier:
    case kArrive:
      return UseSources(at, 0, 2, lanes, Use::kBranch);
    case kWarpBarrier:
    case kShuffle:
    case kExchange:
      return CheckMask(at, lanes);
    case kBranch:
      return UseSources(at, 0, at.step.sources, lanes, Use::kBranch);
    case kReturn:
      if (at.block.launch.follows_values) FlowOutOfCall(at, lanes);
      return;
    case kFree:
    case kPrint:
      UseSources(at, 0, at.step.sources, lanes, Use::kAddress);
      return at.ClearResults(lanes);
    default:
      if (at.facts.divides) CheckDivisors(at, lanes);
      return FlowThroughStep(at, lanes);
  }
}

}  // namespace

void RunWatchedStep(const WatchedStep& at, LaneMask lanes, MemoryWatch& memory) {
  using enum native::Role;
  switch (at.step.role) {
    case kLoadTiles:
    case kStoreTiles:
    case kMoveFragment:
      return RunMatrixAccess(at, lanes);
    case kAllocateStack:
    case kMalloc:
      return RunAllocation(at, lanes);
    case kCall:
      return RunWatchedCall(at, lanes);
    case kTestMemoryBarrier:
      at.Uses(at.step.source(1), lanes, Use::kAtomic);
      at.ClearResults(lanes);
      if (RunHandler(at, lanes)) memory.FinishTest(at);
      return;
    default:
      Prepare(at, lanes);
      RunHandler(at, lanes);
  }
}

LaneMask CheckAddresses(const WatchedStep& at, const native::Access& access, LaneMask lanes) {
  const native::Role role = at.step.role;
  const bool reads_for_copy =
      role == native::Role::kCopyAsync && access.kind == native::Access::Kind::kLoad;
  const uint32_t first = reads_for_copy ? 1 : 0;
  const uint32_t end = role == native::Role::kMoveFragment ? 2 : first + 1;
  UseSources(at, first, end, lanes, Use::kAddress);
  return (at.doubts.Lanes(at.step.source(first)) | at.doubts.Lanes(at.step.source(end - 1))) &
         lanes;
}

}  // namespace davit::null::check
