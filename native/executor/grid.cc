// Host threads take a grid's blocks in rising order. Each runs one at a time, and starts more
// beside it only when it seems to be waiting, since that may be for a block that has not started.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "base/checked.h"
#include "base/float_environment.h"
#include "native/executor/executor.h"
#include "native/executor/machine.h"

namespace davit::native {
namespace {

// For a launch that is not cooperative: how many rounds a thread's blocks wait before it starts
// more, and how many it then keeps. A GPU of today holds about as many.
constexpr uint32_t kPatientRounds = 64;
constexpr uint64_t kMaxResidentBlocks = 8192;
constexpr uint64_t kMaxResidentBytes = uint64_t{512} << 20;

uint64_t Volume(const std::array<uint32_t, 3>& sides) {
  return SaturatingMultiply(uint64_t{sides[0]} * sides[1], sides[2]);
}

class BlockQueue {
 public:
  explicit BlockQueue(uint64_t count) : count_(count) {}

  std::optional<uint64_t> Take() {
    const uint64_t number = next_.fetch_add(1, std::memory_order_relaxed);
    return number < count_ ? std::optional(number) : std::nullopt;
  }

  bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }

  // Of faults that come at about the same time, that of the lowest block is kept.
  void Fail(uint64_t block, Fault fault) {
    const absl::MutexLock lock(&mutex_);
    has_failed_.store(true, std::memory_order_relaxed);
    if (fault_ && failed_block_ < block) return;
    failed_block_ = block;
    fault_ = std::move(fault);
  }

  std::optional<Fault> TakeFault() {
    const absl::MutexLock lock(&mutex_);
    return std::move(fault_);
  }

 private:
  const uint64_t count_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<bool> has_failed_ = false;
  absl::Mutex mutex_;
  uint64_t failed_block_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<Fault> fault_ ABSL_GUARDED_BY(mutex_);
};

class BlockRunner {
 public:
  BlockRunner(GridState& grid, BlockQueue& queue) : grid_(grid), queue_(queue) {}

  void Run() {
    const DefaultFloatEnvironment environment;
    while (!queue_.has_failed() && (running_ != 0 || Admit())) {
      const size_t before = running_;
      const Pause pause = RunRound();
      if (running_ < before) {
        waiting_rounds_ = 0;
      } else if (pause >= Pause::kPolling || grid_.launch.cooperative) {
        Relieve(pause);
      }
    }
  }

 private:
  bool Admit() {
    const std::optional<uint64_t> number = queue_.Take();
    if (!number) return false;
    if (running_ == blocks_.size()) {
      std::unique_ptr<Block> block = Block::Make(grid_, regions_);
      if (block == nullptr) {
        queue_.Fail(*number, {Fault::Kind::kOutOfMemory,
                              absl::StrCat(grid_.code.routines.front().name, ": the host has no ",
                                           "room for a block of ", Block::Footprint(grid_),
                                           " bytes; launch fewer threads")});
        return false;
      }
      blocks_.push_back(std::move(block));
    }
    blocks_[running_++]->Start(*number);
    return true;
  }

  Pause RunRound() {
    Pause pause = Pause::kNone;
    size_t kept = 0;
    for (size_t index = 0; index < running_ && !queue_.has_failed(); ++index) {
      Block& block = *blocks_[index];
      const Pause own = block.Run();
      if (block.fault) queue_.Fail(block.number, *block.fault);
      if (own != Pause::kNone) blocks_[kept++].swap(blocks_[index]);
      pause = std::max(pause, own);
    }
    running_ = kept;
    return pause;
  }

  void Relieve(Pause pause) {
    const bool has_waited_long = ++waiting_rounds_ % kPatientRounds == 0;
    // Not more often, since on a busy host it gives away a whole time slice.
    if (has_waited_long && pause == Pause::kIdle) std::this_thread::yield();
    // Half as many again, so that the rounds spent waiting for the last block are few.
    uint64_t wanted = running_ + running_ / 2 + 1;
    if (!grid_.launch.cooperative) {
      if (!has_waited_long) return;
      const uint64_t frames =
          uint64_t{grid_.block_threads} * grid_.code.routines.front().frame_bytes;
      const uint64_t bytes = Block::Footprint(grid_) + frames;
      wanted = std::min({wanted, kMaxResidentBlocks, kMaxResidentBytes / bytes});
    }
    while (running_ < wanted) {
      if (!Admit()) return;
    }
  }

  GridState& grid_;
  BlockQueue& queue_;
  RegionCache regions_;
  std::vector<std::unique_ptr<Block>> blocks_;  // The running ones, oldest first; then spare ones.
  size_t running_ = 0;
  uint32_t waiting_rounds_ = 0;
};

}  // namespace

std::optional<Fault> CheckGridLaunch(const Code& code, const GridLaunch& launch) {
  const auto refuse = [&](Fault::Kind kind, absl::string_view what, uint64_t found,
                          absl::string_view relation, uint64_t bound) {
    return Fault{kind, absl::StrCat(code.routines.front().name, ": the launch has ", found, " ",
                                    what, ", but ", relation, " ", bound)};
  };
  if (Volume(launch.block) > kMaxBlockThreads) {
    return refuse(Fault::Kind::kOutOfMemory, "threads in a block", Volume(launch.block),
                  "the most is", kMaxBlockThreads);
  }
  if (launch.dynamic_shared_bytes > kMaxSharedBytes) {
    return refuse(Fault::Kind::kOutOfMemory, "bytes of dynamic shared memory",
                  launch.dynamic_shared_bytes, "the most is", kMaxSharedBytes);
  }
  if (launch.arguments.size() < code.argument_bytes) {
    return refuse(Fault::Kind::kIllegalAddress, "bytes of arguments", launch.arguments.size(),
                  "the kernel takes", code.argument_bytes);
  }
  if (launch.data.bytes.size() < code.program->data_bytes()) {
    return refuse(Fault::Kind::kIllegalAddress, "bytes for variables", launch.data.bytes.size(),
                  "the program takes", code.program->data_bytes());
  }
  return std::nullopt;
}

GridState::GridState(const Code& kernel, const GridLaunch& grid_launch)
    : code(kernel),
      launch(grid_launch),
      block_threads(static_cast<uint32_t>(Volume(launch.block))),
      shared_start(code.uses_reserved_shared ? 0 : kReservedSharedBytes),
      shared_end(launch.dynamic_shared_bytes == 0
                     ? kReservedSharedBytes + code.static_shared_bytes
                     : code.dynamic_shared_address + launch.dynamic_shared_bytes),
      arguments(launch.arguments.begin(), launch.arguments.begin() + code.argument_bytes) {}

std::optional<Fault> RunGrid(const DecodedKernel& kernel, const GridLaunch& launch) {
  const uint64_t blocks = Volume(launch.grid);
  if (blocks == 0 || Volume(launch.block) == 0) return std::nullopt;
  if (std::optional<Fault> fault = CheckGridLaunch(kernel.code(), launch)) return fault;
  GridState grid(kernel.code(), launch);
  BlockQueue queue(blocks);
  const auto run = [&] { BlockRunner(grid, queue).Run(); };
  if (launch.threads == nullptr) {
    run();
  } else {
    const auto helpers = static_cast<uint32_t>(std::min<uint64_t>(blocks - 1, UINT32_MAX));
    launch.threads->Share(helpers, run, run, launch.priority);
  }
  return queue.TakeFault();
}

}  // namespace davit::native
