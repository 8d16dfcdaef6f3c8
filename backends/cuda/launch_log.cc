#include "backends/cuda/launch_log.h"

#include <algorithm>
#include <cstddef>

namespace davit::cuda {

void LaunchLog::Add(absl::string_view kernel) {
  constexpr size_t kNamesKept = 256;
  const absl::MutexLock lock(&mutex_);
  if (last_launches_.size() >= kNamesKept && !last_launches_.contains(kernel)) {
    absl::erase_if(last_launches_,
                   [ended = ended_](const auto& last) { return last.second < ended; });
  }
  last_launches_[kernel] = position();
  position_.store(position() + 1, std::memory_order_relaxed);
}

void LaunchLog::EndBefore(uint64_t position) {
  const absl::MutexLock lock(&mutex_);
  ended_ = std::max(ended_, position);
}

void LaunchLog::CollectRunning(std::set<std::string>& kernels) const {
  const absl::MutexLock lock(&mutex_);
  for (const auto& [kernel, launch] : last_launches_) {
    if (launch >= ended_) kernels.insert(kernel);
  }
}

}  // namespace davit::cuda
