// A block's barriers. Lanes gather from any sites until all of their warp that live have come, and
// then the warp counts as 32 threads, as on a GPU.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "native/executor/machine.h"
#include "native/executor/observer.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

// A step's `mode`. Its sources are the barrier, the count or zero, and the vote.
enum BarrierMode : uint8_t {
  kBarrierCount,
  kBarrierAll,
  kBarrierAny,
  kBarrierSync,
  kBarrierArrive
};

uint64_t Verdict(const Barrier& barrier, uint32_t mode) {
  if (mode == kBarrierCount) return barrier.ayes;
  return mode == kBarrierAll ? barrier.ayes == barrier.voters : barrier.ayes != 0;
}

bool IsComplete(const Block& block, const Barrier& barrier) {
  const bool all_wait = static_cast<uint32_t>(std::popcount(barrier.waiting)) == block.live_warps;
  const size_t exited = (block.warps.size() - block.live_warps) * kWarpSize;
  if (barrier.expected == 0) return all_wait;
  return barrier.arrived >= barrier.expected ||
         (all_wait && barrier.arrived + exited >= barrier.expected);
}

void ReleaseIfComplete(Warp& running, Barrier& barrier) {
  if (barrier.arrived == 0 || !IsComplete(running.block, barrier)) return;
  if (running.observer != nullptr) {
    running.observer->Release(running.block, &barrier - running.block.barriers.data());
  }
  const Barrier done = std::exchange(barrier, {});
  for (const uint32_t index : EachLane(done.waiting)) {
    Warp& warp = running.block.warps[index];
    for (const Parked& waiter : warp.parked) {
      const Step& step = warp.StepOf(waiter);
      if (step.mode < kBarrierSync) {
        FillLanes(warp.Write(step.result()), waiter.path.lanes, Verdict(done, step.mode));
      }
      warp.MakeReady(waiter.path);
    }
    warp.parked.clear();
  }
  running.EndTurn(Pause::kMet);
}

// Does nothing until all of the warp is at one barrier.
void CountWarp(Warp& warp) {
  if (warp.parked.empty() || warp.parked.front().barrier == kNoIndex) return;
  const uint32_t id = warp.parked.front().barrier;
  LaneMask gathered = 0;
  for (const Parked& waiter : warp.parked) gathered |= waiter.barrier == id ? waiter.path.lanes : 0;
  if (gathered != warp.live) return;
  if (warp.observer != nullptr) warp.observer->Arrive(warp, id);
  Barrier& barrier = warp.block.barriers[id];
  barrier.arrived += kWarpSize;
  std::erase_if(warp.parked, [&](const Parked& waiter) {
    const Step& step = warp.StepOf(waiter);
    const LaneMask lanes = waiter.path.lanes;
    barrier.expected = static_cast<uint32_t>(warp.Read(step.source(1))[FirstLane(lanes)]);
    if (step.mode < kBarrierSync) {
      barrier.voters += std::popcount(lanes);
      barrier.ayes += std::popcount(warp.LanesWhere(step.source(2), lanes));
    }
    if (step.mode == kBarrierArrive) warp.MakeReady(waiter.path);
    return step.mode == kBarrierArrive;
  });
  if (!warp.parked.empty()) barrier.waiting |= LaneBit(warp.index);
  ReleaseIfComplete(warp, barrier);
}

void RunBarrier(const Step& step, Warp& warp, LaneMask lanes) {
  while (lanes != 0) {
    const uint32_t lane = FirstLane(lanes);
    const auto id = static_cast<uint32_t>(warp.Read(step.source())[lane]);
    const auto count = static_cast<uint32_t>(warp.Read(step.source(1))[lane]);
    if (id >= Block::kBarriers || count % kWarpSize != 0) {
      return warp.Fail(
          lane, Fault::Kind::kIllegalInstruction,
          absl::StrCat("barrier ", id, " is asked to count ", count, " threads; there ",
                       "are 16 barriers, and each counts a multiple of 32"));
    }
    const LaneMask same = warp.LanesEqual(step.source(), lanes, id);
    warp.parked.push_back({warp.Detach(same), id});
    lanes &= ~same;
  }
  CountWarp(warp);
}

// Each block is a cluster of its own. A thread arrives before it waits, so it is enough that the
// block's threads meet where they wait.
void DecodeClusterBarrier(Decoder& decoder) {
  const bool waits = decoder.Take("wait");
  if (!waits && !decoder.Take("arrive")) return decoder.Unsupported();
  decoder.TakeOneOf({"acquire", "release", "relaxed"});
  decoder.Take("aligned");
  decoder.ExpectOperands(0, 0);
  if (!waits) return;
  decoder.Emit({RunBarrier, Role::kBarrier}, {kSinkSlot}, {kZeroSlot, kZeroSlot, kZeroSlot}).mode =
      kBarrierSync;
}

}  // namespace

void ReviewBarriers(Warp& warp) {
  if (warp.live != 0) return CountWarp(warp);
  for (Barrier& barrier : warp.block.barriers) ReleaseIfComplete(warp, barrier);
}

void DecodeBarrier(Decoder& decoder) {
  if (decoder.Take("warp")) return DecodeWarpBarrier(decoder);
  if (decoder.Take("cluster")) return DecodeClusterBarrier(decoder);
  decoder.Take("cta");
  decoder.Take("aligned");
  const bool reduces = decoder.Take("red");
  const std::optional<uint32_t> choice =
      reduces ? decoder.TakeOneOf({"popc", "and", "or"}) : decoder.TakeOneOf({"sync", "arrive"});
  if (!choice) return decoder.Unsupported();
  if (reduces) decoder.TakeType();
  const uint32_t mode = *choice + (reduces ? kBarrierCount : kBarrierSync);
  const size_t least = reduces ? 3 : 1;
  const size_t id = reduces ? 1 : 0;
  decoder.ExpectOperands(mode == kBarrierArrive ? 2 : least, least + 1);
  const bool has_count = decoder.operand_count() > least;
  const Slots sources = {
      decoder.Source(id, Type::kU32), has_count ? decoder.Source(id + 1, Type::kU32) : kZeroSlot,
      reduces ? decoder.Source(decoder.operand_count() - 1, Type::kPred) : kZeroSlot};
  const Role role = mode == kBarrierArrive ? Role::kArrive : Role::kBarrier;
  decoder.Emit({RunBarrier, role}, {reduces ? decoder.Result(0) : kSinkSlot}, sources).mode = mode;
}

}  // namespace davit::native
