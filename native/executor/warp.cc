// Which lanes of a warp run next. It is those that are deepest in calls, and of those the earliest,
// so lanes that have parted meet again where their paths do. Lanes that spin would starve the rest
// that way, so after a while they are set aside.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "native/executor/machine.h"
#include "native/executor/observer.h"

namespace davit::native {
namespace {

constexpr uint32_t kTicksInTurn = 4096;
constexpr uint32_t kChangesInTurn = 2 * kWarpSize;

// Lanes are set aside after 16 idle turns, 8 that polled, or 256 of any kind. It is not sooner
// because they may then not meet the others again before a barrier.
constexpr uint32_t kStallLimit = 256;
constexpr uint32_t kIdleStall = 16;
constexpr uint32_t kPollingStall = 32;

constexpr size_t kCallersShown = 4;

bool RunsBefore(const Path& left, const Path& right) {
  return left.depth != right.depth ? left.depth > right.depth : left.step < right.step;
}

}  // namespace

Warp::Warp(Block& owner, uint32_t warp_index, Row* own_rows)
    : block(owner),
      code(owner.grid.code),
      observer(owner.grid.launch.observer),
      index(warp_index),
      rows_(own_rows),
      constants_(code.constants.data()) {
  const uint32_t width = block.grid.launch.block[0];
  const uint32_t height = block.grid.launch.block[1];
  rows_[kDataSlot].fill(block.grid.launch.data.address);
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t thread = index * kWarpSize + lane;
    rows_[kThreadSlot][lane] = thread % width;
    rows_[kThreadSlot + 1][lane] = thread / width % height;
    rows_[kThreadSlot + 2][lane] = thread / width / height;
  }
}

void Warp::Start() {
  const Routine& kernel = code.routines.front();
  const uint32_t threads = block.grid.block_threads - index * kWarpSize;
  live = threads >= kWarpSize ? kWholeWarp : LaneBit(threads) - 1;
  for (const Slot slot : kernel.zeroed) FillLanes(rows_[slot], live, 0);
  if (code.uses_stack) {
    FillLanes(rows_[kFrameSlot], live, 0);
    for (const uint32_t lane : EachLane(live)) {
      stacks[lane].memory.assign(kernel.frame_bytes, std::byte{0});
      stacks[lane].calls.clear();
      stacks[lane].saved.clear();
    }
  }
  carry = ticks_ = stall_ = 0;
  polls_ = last_polls_ = 0;
  has_stalled_ = has_polled_ = turn_has_polled_ = false;
  ready_.push_back({.step = kernel.entry, .lanes = live});
}

Pause Warp::Run() {
  // Lanes that were kept waiting go on at once, as they may hold a lock that other warps want.
  for (uint32_t changes = 0;; ++changes) {
    RunPaths();
    const bool has_changed = pause_ >= Pause::kBusy && pause_ != Pause::kFault && ShareTime();
    if (!has_changed || changes == kChangesInTurn) return pause_;
  }
}

void Warp::RunPaths() {
  pause_ = Pause::kNone;
  while (pause_ == Pause::kNone && CanRun()) {
    if (ready_.empty()) {
      for (const Path& each : aside_) MakeReady(each);
      aside_.clear();
    }
    path = ready_.back();
    ready_.pop_back();
    if (!CanRun()) stall_ = 0;
    const bool may_meet = !ready_.empty() && ready_.back().depth == path.depth;
    limit_ = may_meet ? ready_.back().step : kNoIndex;
    observer == nullptr ? RunPath() : observer->RunPath(*this);
    if (path.lanes != 0) MakeReady(path);
  }
}

void Warp::RunPath() {
  const Step* const steps = code.steps.data();
  do {
    const Step& step = steps[path.step++];
    LaneMask lanes = path.lanes;
    if (step.guard != kSinkSlot) {
      lanes = GuardedLanes(step);
      if (lanes == 0) continue;
    }
    step.run(step, *this, lanes);
  } while (PathGoesOn());
}

bool Warp::TrySkip(uint32_t furthest, uint32_t iterations, uint32_t next) {
  if (furthest >= limit_ || ticks_ + iterations >= kTicksInTurn) return false;
  if (iterations != 0 && has_polled_) return false;
  ticks_ += iterations;
  path.step = next;
  return true;
}

bool Warp::ShareTime() {
  if (ready_.empty() || ready_.size() + aside_.size() == 1) return false;
  if (pause_ == Pause::kIdle) {
    // Lanes that have waited for each other once are likely to be passing a lock round.
    stall_ += has_stalled_ ? kStallLimit : kIdleStall;
  } else {
    stall_ += pause_ == Pause::kPolling ? kPollingStall : 1;
  }
  if (stall_ < kStallLimit) return false;
  stall_ = 0;
  has_stalled_ = true;
  aside_.push_back(ready_.back());
  ready_.pop_back();
  return !ready_.empty();
}

LaneMask Warp::LanesWhere(Slot predicate, LaneMask lanes) const {
  const uint64_t* const values = Read(predicate).data();
  uint64_t found = 0;
  if (lanes == kWholeWarp) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) found |= (values[lane] & 1) << lane;
  } else {
    for (const uint32_t lane : EachLane(lanes)) found |= (values[lane] & 1) << lane;
  }
  return static_cast<LaneMask>(found);
}

LaneMask Warp::LanesEqual(Slot slot, LaneMask lanes, uint32_t value) const {
  const uint64_t* const values = Read(slot).data();
  LaneMask found = 0;
  for (const uint32_t lane : EachLane(lanes)) {
    if (static_cast<uint32_t>(values[lane]) == value) found |= LaneBit(lane);
  }
  return found;
}

void Warp::Jump(LaneMask lanes, uint32_t step) {
  if (step < path.step) NoteIteration();
  if (lanes == path.lanes) {
    path.step = step;
  } else {
    MakeReady({path.depth, step, Detach(lanes).lanes});
  }
}

Path Warp::Detach(LaneMask lanes) {
  path.lanes &= ~lanes;
  limit_ = 0;
  return {path.depth, path.step, lanes};
}

void Warp::MakeReady(Path added) {
  limit_ = 0;
  size_t place = ready_.size();
  while (place != 0 && RunsBefore(ready_[place - 1], added)) --place;
  if (place != 0 && !RunsBefore(added, ready_[place - 1])) {
    ready_[place - 1].lanes |= added.lanes;
  } else {
    ready_.insert(ready_.begin() + static_cast<ptrdiff_t>(place), added);
  }
}

void Warp::Exit(LaneMask lanes) {
  live &= ~Detach(lanes).lanes;
  if (live == 0) --block.live_warps;
  if (!parked.empty()) ReviewExchanges(*this);
  if (block.live_warps != 0) ReviewBarriers(*this);
}

void Warp::EndTurn(Pause reason) {
  pause_ = std::max(pause_, reason);
  limit_ = 0;
}

void Warp::Tick() {
  if (++ticks_ < kTicksInTurn) return;
  ticks_ = 0;
  EndTurn(std::exchange(turn_has_polled_, false) ? Pause::kPolling : Pause::kBusy);
}

void Warp::NoteIteration() {
  if (std::exchange(has_polled_, false)) {
    turn_has_polled_ = true;
    if (polls_ == last_polls_) EndTurn(Pause::kIdle);
    last_polls_ = std::exchange(polls_, 0);
  }
  Tick();
}

std::string Warp::ThreadName(uint32_t lane) const {
  return absl::StrCat("thread (", rows_[kThreadSlot][lane], ", ", rows_[kThreadSlot + 1][lane],
                      ", ", rows_[kThreadSlot + 2][lane], ")");
}

void Warp::Fail(uint32_t lane, Fault::Kind kind, absl::string_view what) {
  std::vector<uint32_t> steps;  // The innermost last.
  for (const ThreadStack::Call& call : stacks[lane].calls) steps.push_back(call.return_step - 1);
  if (code.sources[path.step - 1].instruction != nullptr || steps.empty()) {
    steps.push_back(path.step - 1);
  }
  // The toolkit's own functions have no source lines, and their callers' say more.
  const auto has_source = [this](uint32_t step) {
    const Instruction* instruction = code.sources[step].instruction;
    return instruction != nullptr && instruction->call_site.line != 0;
  };
  const auto located = std::find_if(steps.rbegin(), steps.rend(), has_source);
  if (located != steps.rend()) steps.erase(located.base(), steps.end());
  std::string text(what);
  size_t depth = steps.size() - 1;
  for (size_t shown = 0; shown < kCallersShown && depth != 0; ++shown) {
    absl::StrAppend(&text, shown == 0 ? "; called from " : ", from ", code.Origin(steps[--depth]));
  }
  if (depth != 0) absl::StrAppend(&text, ", and ", depth, " more");
  FailAt(code.Origin(steps.back()), lane, kind, text);
}

void Warp::FailAt(absl::string_view origin, uint32_t lane, Fault::Kind kind,
                  absl::string_view what) {
  EndTurn(Pause::kFault);
  if (block.fault) return;
  if (observer != nullptr) observer->Fail(*this, lane, kind, origin, what);
  block.fault = Fault{kind, absl::StrCat(origin, ": block (", absl::StrJoin(block.id, ", "), "), ",
                                         ThreadName(lane), ": ", what)};
}

}  // namespace davit::native
