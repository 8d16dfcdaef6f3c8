// A case's buffers on one device, and the clock that times launches on them.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_SPEED_STAGE_H_
#define DAVIT_TOOLS_DAVIT_BENCH_SPEED_STAGE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "davit/buffer.hpp"
#include "davit/command_list.hpp"
#include "davit/device.hpp"
#include "davit/queue.hpp"
#include "tools/davit/bench/kernel_case.h"

namespace davit::cli {

// One launch's buffers, in the order of the bindings.
struct Operands {
  std::vector<BufferRange> ranges;
  std::vector<uint64_t> addresses;  // Of the same, on a device with "interop".
};

// One way to launch a case.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // Adds a launch to `pending`, or else submits and clears that and launches behind it.
  virtual void Launch(const Queue& queue, CommandList& pending, const Operands& operands) = 0;
};

// All the columns on a device share one, so that none gains by where its memory lies. It borrows
// the device and the case.
class Stage {
 public:
  static constexpr uint32_t kMostLaunches = 32;

  Stage(const Device& device, const KernelCase& problem);

  const Queue& queue() const { return queue_; }

  void UploadInputs() const;
  // Sets every bit of the outputs.
  void Poison() const;
  // Gives the seconds that one of `launches` takes, by the device's clock. One more goes before the
  // first timestamp, to keep the device busy while the host queues the rest.
  double Time(Launcher& launcher, uint32_t launches);
  // Does all of that but the launches, so that what a queue does only once has been done.
  void Rehearse();
  // One submission that poisons the outputs and launches, with no timestamps, and the wait for it.
  void LaunchOnce(Launcher& launcher);
  // Repeats the launch until the device has the code that it will keep for it.
  void ReachSteadyState(Launcher& launcher);
  // What the last launch left in each binding that is no input.
  std::vector<Workload::Words> ReadResults() const;

 private:
  // Each launch of a sample has accumulators of its own, so that all are zeroed before it is timed.
  Operands OperandsOf(uint32_t launch) const;
  void AddPoison(CommandList& commands) const;
  void AddZeroing(CommandList& commands, uint32_t launches) const;

  const Device* device_;
  const KernelCase* problem_;
  double seconds_per_tick_;
  Queue queue_;
  Buffer timestamps_;
  std::vector<Buffer> buffers_;
  uint32_t last_launch_ = 0;
};

// `results` are from Stage::ReadResults.
bool IsRight(const KernelCase& problem, std::span<const Workload::Words> results);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_SPEED_STAGE_H_
