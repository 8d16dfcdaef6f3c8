// Finds the fastest path for a dispatch that is repeated, by timing each. Which one that is depends
// on the kernel, the sizes, the bus and the host, so no fixed rule can know.

#ifndef DAVIT_BACKENDS_CUDA_PATH_TUNER_H_
#define DAVIT_BACKENDS_CUDA_PATH_TUNER_H_

#include <array>
#include <chrono>
#include <cstdint>

#include "backends/cuda/placement.h"

namespace davit::cuda {

// For one kernel at one size. It takes the usual path at first, then tries each other a few times,
// and keeps the fastest. It starts again now and then, and when an unusual path turns slow.
class PathTuner {
 public:
  using Duration = std::chrono::nanoseconds;

  static constexpr Path kUsual = Path::kSmallInPlace;
  static constexpr uint32_t kUsualRuns = 8;  // So that a rare dispatch pays for no trial.
  static constexpr uint32_t kTrialRuns = 4;
  static constexpr uint32_t kSettledRuns = 4096;

  // `differs` says which paths place anything otherwise than the usual one.
  PathTuner(uint64_t bytes, std::array<bool, kPathCount> differs);

  Path next() const { return next_; }
  void Record(Path path, Duration taken);

 private:
  bool IsWorthTrying(Path path) const;
  void RecordTrial(Duration taken);
  void RecordSettled(Duration taken);
  void TryNextOrSettle();
  void Restart();

  uint64_t bytes_;
  std::array<bool, kPathCount> candidates_;
  std::array<Duration, kPathCount> best_ = {};  // Zero until it has been tried.
  Path next_ = kUsual;
  Path fastest_ = kUsual;
  bool settled_ = false;
  uint32_t runs_ = 0;       // Of `next_`.
  uint32_t slow_runs_ = 0;  // In a row.
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_PATH_TUNER_H_
