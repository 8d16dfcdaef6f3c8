#include "backends/cuda/launch_log.h"

#include <algorithm>
#include <cstddef>

namespace davit::cuda {

void LaunchLog::Add(absl::string_view kernel) {
  constexpr size_t kNamesKept = 256;
  if (kernel != latest_) {
    const absl::MutexLock lock(&mutex_);
    const uint64_t ended = ended_.load(std::memory_order_relaxed);
    if (last_launches_.size() >= kNamesKept && !last_launches_.contains(latest_)) {
      absl::erase_if(last_launches_, [ended](const auto& last) { return last.second < ended; });
    }
    if (position() > ended) last_launches_[latest_] = position() - 1;
    latest_.assign(kernel.data(), kernel.size());
  }
  position_.store(position() + 1, std::memory_order_relaxed);
}

void LaunchLog::EndBefore(uint64_t position) {
  ended_.store(std::max(ended_.load(std::memory_order_relaxed), position),
               std::memory_order_relaxed);
}

void LaunchLog::CollectRunning(std::set<std::string>& kernels) const {
  const absl::MutexLock lock(&mutex_);
  const uint64_t ended = ended_.load(std::memory_order_relaxed);
  if (position() > ended) kernels.insert(latest_);
  for (const auto& [kernel, launch] : last_launches_) {
    if (launch >= ended) kernels.insert(kernel);
  }
}

}  // namespace davit::cuda
