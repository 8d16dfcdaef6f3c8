// A block's warps take turns, in order.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "native/executor/machine.h"
#include "native/executor/observer.h"

namespace davit::native {
namespace {

// A warp that spins is most often waiting for one of its own block.
constexpr uint32_t kIdleRoundsInTurn = 4;
constexpr size_t kWaitsShown = 8;

uint64_t WarpsInBlock(const GridState& grid) {
  return DivideRoundingUp(grid.block_threads, kWarpSize);
}

}  // namespace

uint64_t Block::Footprint(const GridState& grid) {
  return WarpsInBlock(grid) * grid.code.rows * sizeof(Row) + grid.shared_end;
}

std::unique_ptr<Block> Block::Make(GridState& grid, RegionCache& regions) {
  auto block = std::make_unique<Block>(grid, regions);
  block->memory_.reset(std::calloc(Footprint(grid), 1));
  if (block->memory_ == nullptr) return nullptr;
  Row* rows = static_cast<Row*>(block->memory_.get());
  block->warps.reserve(WarpsInBlock(grid));
  for (uint32_t index = 0; index < WarpsInBlock(grid); ++index, rows += grid.code.rows) {
    block->warps.emplace_back(*block, index, rows);
  }
  block->shared = reinterpret_cast<std::byte*>(rows);
  return block;
}

void Block::Start(uint64_t linear_index) {
  number = linear_index;
  for (size_t axis = 0; axis < id.size(); ++axis) {
    id[axis] = static_cast<uint32_t>(linear_index % grid.launch.grid[axis]);
    linear_index /= grid.launch.grid[axis];
  }
  std::memset(shared + grid.shared_start, 0, grid.shared_end - grid.shared_start);
  barriers = {};
  live_warps = warps.size();
  for (Warp& warp : warps) warp.Start();
  if (grid.launch.observer != nullptr) grid.launch.observer->StartBlock(*this);
}

Pause Block::Run() {
  uint32_t idle_rounds = 0;
  while (true) {
    bool any_ran = false;
    Pause pause = Pause::kNone;
    for (Warp& warp : warps) {
      if (!warp.CanRun()) continue;
      any_ran = true;
      pause = std::max(pause, warp.Run());
      if (pause == Pause::kFault) return pause;
    }
    if (live_warps == 0) {
      if (grid.launch.observer != nullptr) grid.launch.observer->EndBlock(*this);
      return Pause::kNone;
    }
    if (!any_ran) {
      ReportDeadlock();
      return Pause::kFault;
    }
    if (pause == Pause::kIdle ? ++idle_rounds == kIdleRoundsInTurn : pause >= Pause::kBusy) {
      return pause;
    }
  }
}

void Block::ReportDeadlock() {
  struct Wait {
    uint32_t step;
    Warp* warp;  // With `lane`, the first of the threads.
    uint32_t lane;
    int threads;
  };
  std::vector<Wait> waits;
  for (Warp& warp : warps) {
    for (const Parked& waiter : warp.parked) {
      const uint32_t step = waiter.path.step - 1;
      auto found = std::ranges::find(waits, step, &Wait::step);
      if (found == waits.end()) {
        found = waits.insert(found, {step, &warp, FirstLane(waiter.path.lanes), 0});
      }
      found->threads += std::popcount(waiter.path.lanes);
    }
  }
  std::string text = "deadlock, as every thread waits for another";
  for (size_t i = 0; i < std::min(waits.size(), kWaitsShown); ++i) {
    const Wait& wait = waits[i];
    absl::StrAppend(&text, i == 0 ? ": " : "; ", wait.warp->ThreadName(wait.lane),
                    wait.threads > 1 ? absl::StrCat(" and ", wait.threads - 1, " more") : "",
                    " at `", grid.code.sources[wait.step].instruction->name, "` (",
                    grid.code.Origin(wait.step), ")");
  }
  const Wait& first = waits.front();
  first.warp->FailAt(grid.code.Origin(first.step), first.lane, Fault::Kind::kDeadlock, text);
}

}  // namespace davit::native
