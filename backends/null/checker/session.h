// What the checker keeps for one device.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SESSION_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SESSION_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "backends/null/checker/finding.h"  // IWYU pragma: export
#include "backends/null/checker/options.h"  // IWYU pragma: export
#include "base/check_finding.h"             // IWYU pragma: export
#include "davit/abi_device.h"

namespace davit::null::check {

// Any thread may use it.
class Session {
 public:
  // The findings of one kind that may wait to be taken.
  static constexpr uint32_t kMostOfAKind = 1000;

  explicit Session(const Options& options = {}) : options_(options) {}

  const Options& options() const { return options_; }

  // Keeps a launch's findings, and gives the status that it ends with. `left_out` counts the
  // occurrences that it had no room for.
  absl::Status Report(std::vector<Finding> findings, uint64_t left_out = 0);
  // Reports it if any of an indirect dispatch's grid is unwritten.
  absl::Status CheckGrid(absl::string_view kernel, std::span<const std::byte> grid);
  // The memory that checking one launch took.
  void NoteLaunch(uint64_t peak_bytes);

  // Oldest first. If any were left out, the text of the last says so.
  std::vector<OwnedFinding> TakeFindings();
  void AppendCounters(std::vector<DavitCounter>& counters) const;

 private:
  struct Untaken {
    std::vector<Finding> findings;
    absl::flat_hash_map<std::string, size_t> numbers;  // In `findings`.
    std::array<uint32_t, kKindCount> kept = {};
    uint64_t left_out = 0;
  };

  void Keep(Finding finding) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Options options_;
  mutable absl::Mutex mutex_;
  Untaken untaken_ ABSL_GUARDED_BY(mutex_);
  uint64_t launches_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t findings_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t peak_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SESSION_H_
