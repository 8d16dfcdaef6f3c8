// The state of a running grid, block and warp.

#ifndef DAVIT_NATIVE_EXECUTOR_MACHINE_H_
#define DAVIT_NATIVE_EXECUTOR_MACHINE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "native/executor/code.h"
#include "native/executor/executor.h"

namespace davit::native {

// Why a launch cannot start, if there is a reason.
std::optional<Fault> CheckGridLaunch(const Code& code, const GridLaunch& launch);

// What all the host threads of one launch share.
struct GridState {
  GridState(const Code& kernel, const GridLaunch& grid_launch);

  const Code& code;
  const GridLaunch& launch;
  const uint32_t block_threads;
  const uint64_t shared_start;  // The shared addresses that a block may use.
  const uint64_t shared_end;
  std::vector<std::byte> arguments;
  // cooperative_groups' grid_workspace: its own size, and the word that is the grid's barrier.
  std::array<uint32_t, 2> workspace = {sizeof(workspace), 0};
  // Every fence changes this, which orders them all in a way that ThreadSanitizer can follow.
  alignas(64) std::atomic<uint32_t> fences = 0;
  absl::Mutex wide_mutex;  // Makes strong accesses of 16 bytes whole.
};

// Global memory that an address has been found in.
struct KnownRegion {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::byte* host = nullptr;
  bool is_writable = false;
};

// One host thread's.
struct RegionCache {
  std::array<KnownRegion, 64> by_step;
  std::array<KnownRegion, 16> recent;
  uint32_t oldest = 0;
};

// Why a warp's turn ended, or a block's. Later ones take precedence.
enum class Pause : uint8_t {
  kNone,     // No lane can run.
  kMet,      // It completed a barrier.
  kBusy,     // Its time is up.
  kPolling,  // The same, and it has read memory that others may be changing.
  kIdle,     // A loop has read just what it read the last time round.
  kFault,
};

// Lanes that run together.
struct Path {
  uint32_t depth = 0;  // Of calls.
  uint32_t step = 0;   // The next.
  LaneMask lanes = 0;
};

// A path that waits in the step before its next.
struct Parked {
  Path path;
  uint32_t barrier = kNoIndex;  // Or else it waits for lanes of its own warp.
};

struct ThreadStack {
  struct Call {
    uint32_t return_step = 0;
    uint32_t routine = 0;
    uint32_t caller_frame = 0;
    uint32_t caller_top = 0;
    bool saved_rows = false;
  };

  std::vector<std::byte> memory;  // By local address.
  std::vector<Call> calls;
  std::vector<uint64_t> saved;
};

struct Block;

struct Warp {
  Warp(Block& owner, uint32_t warp_index, Row* own_rows);

  void Start();
  bool CanRun() const { return !ready_.empty() || !aside_.empty(); }
  Pause Run();

  // For whatever runs a path.

  bool PathGoesOn() const { return path.step < limit_; }
  LaneMask GuardedLanes(const Step& step) const {
    const LaneMask holds = LanesWhere(step.guard, path.lanes);
    return step.guard_negated ? path.lanes & ~holds : holds;
  }
  // Moves the path to `next`, as if it had run steps up to `furthest` with that many jumps
  // backward. False, with nothing done, if it might have stopped on the way.
  bool TrySkip(uint32_t furthest, uint32_t iterations, uint32_t next);

  // For handlers.

  const Row& Read(Slot slot) const {
    return slot < kFirstConstantSlot ? rows_[slot] : constants_[slot - kFirstConstantSlot];
  }
  Row& Write(Slot slot) { return rows_[slot]; }
  LaneMask LanesWhere(Slot predicate, LaneMask lanes) const;
  LaneMask LanesEqual(Slot slot, LaneMask lanes, uint32_t value) const;  // In the low 32 bits.
  const Step& StepOf(const Parked& waiter) const { return code.steps[waiter.path.step - 1]; }

  void Jump(LaneMask lanes, uint32_t step);
  // Takes lanes off the running path, and gives them as a path of their own.
  Path Detach(LaneMask lanes);
  void MakeReady(Path added);
  void Exit(LaneMask lanes);
  void EndTurn(Pause reason);
  // Counts a call or an iteration against this turn.
  void Tick();
  // Notes a value that another thread may be about to change.
  void Poll(const std::byte* place, uint64_t value) {
    polls_ = (polls_ ^ reinterpret_cast<uintptr_t>(place)) * 0x9e3779b97f4a7c15 + value;
    has_polled_ = true;
  }

  // "thread (5, 0, 0)".
  std::string ThreadName(uint32_t lane) const;
  // Ends the launch. `what` follows the running step's line, the block and the thread.
  void Fail(uint32_t lane, Fault::Kind kind, absl::string_view what);
  void FailAt(absl::string_view origin, uint32_t lane, Fault::Kind kind, absl::string_view what);

  Block& block;
  const Code& code;
  Observer* const observer;  // Or null.
  const uint32_t index;
  LaneMask live = 0;
  Path path;  // The running one.
  std::vector<Parked> parked;
  uint32_t carry = 0;
  std::array<ThreadStack, kWarpSize> stacks;

 private:
  void RunPaths();
  void RunPath();
  void NoteIteration();
  bool ShareTime();  // Whether it set lanes aside, and others are ready in their place.

  Row* const rows_;
  const Row* const constants_;
  uint32_t limit_ = 0;       // The running path stops at this step, or as soon as it is past it.
  std::vector<Path> ready_;  // The deepest, and of those the earliest, is last.
  std::vector<Path> aside_;  // These have kept others waiting, and run when no others can.
  Pause pause_ = Pause::kNone;
  uint32_t ticks_ = 0;
  uint32_t stall_ = 0;        // How long the running lanes have kept others waiting.
  bool has_stalled_ = false;  // Whether lanes have been set aside since the block started.
  uint64_t polls_ = 0;        // A hash of this iteration's.
  uint64_t last_polls_ = 0;
  bool has_polled_ = false;
  bool turn_has_polled_ = false;
};

struct Barrier {
  uint32_t arrived = 0;   // Each warp counts as 32 threads.
  uint32_t expected = 0;  // Zero for all.
  uint32_t waiting = 0;   // A bit for each warp.
  uint32_t voters = 0;
  uint32_t ayes = 0;
};

// Room for one block, which serves for one after another.
struct Block {
  static constexpr uint32_t kBarriers = 16;

  // Null if the host has no memory for it.
  static std::unique_ptr<Block> Make(GridState& grid, RegionCache& regions);
  static uint64_t Footprint(const GridState& grid);

  Block(GridState& grid_state, RegionCache& cache) : grid(grid_state), regions(cache) {}

  void Start(uint64_t linear_index);
  // Gives kNone when all its threads have exited.
  Pause Run();

  GridState& grid;
  RegionCache& regions;
  uint64_t number = 0;
  std::array<uint32_t, 3> id = {};
  std::byte* shared = nullptr;  // By shared address.
  std::vector<Warp> warps;
  uint32_t live_warps = 0;
  std::array<Barrier, kBarriers> barriers;
  std::optional<Fault> fault;

 private:
  struct Freer {
    void operator()(void* memory) const { std::free(memory); }
  };

  void ReportDeadlock();

  std::unique_ptr<void, Freer> memory_;
};

// These let go whatever was waiting only for lanes of `warp` that have now exited.
void ReviewBarriers(Warp& warp);
void ReviewExchanges(Warp& warp);

// Sets each of `lanes` to value_of(lane).
template <typename ValueOf>
void SetLanes(Row& row, LaneMask lanes, ValueOf value_of) {
  uint64_t* const values = row.data();
  ForLanes(lanes, [&](uint32_t lane) { values[lane] = value_of(lane); });
}

inline void FillLanes(Row& row, LaneMask lanes, uint64_t value) {
  SetLanes(row, lanes, [value](uint32_t) { return value; });
}

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_MACHINE_H_
