// A block's cp.async copies that nothing has yet waited for. They are complete at once
// here, but on a GPU they may write their targets at any time until then.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_PENDING_COPIES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_PENDING_COPIES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

class PendingCopies {
 public:
  // Its bytes are whole, aligned words of shared memory.
  struct Copy {
    SiteId site = 0;
    uint32_t local = 0;
    uint64_t offset = 0;
    uint32_t bytes = 0;
    Origin origin = kDefined;  // Set if all that it copies is uninitialised.
    uint64_t group = 0;        // Its thread's count of commits when it started.
  };

  // More than shared memory has words, so only a loop that never waits gets there. A thread that
  // starts one more forgets its own.
  static constexpr uint64_t kMostUnawaited = 1 << 16;

  bool empty() const { return by_word_.empty(); }
  void Start(Copy copy);
  void Commit(uint32_t local) { ++threads_[local].commits; }
  // Takes out and gives the thread's committed copies, but for those of its last `kept` groups.
  std::vector<Copy> Await(uint32_t local, uint64_t kept);

  // A bulk copy lasts until any thread's wait succeeds at the mbarrier that its thread updates
  // next. That is given by its offset, or by nothing if it is out of bounds.
  void StartBulk(const Copy& copy) { untied_[copy.local] = copy; }
  void Tie(uint32_t local, std::optional<uint64_t> barrier);
  void Complete(uint64_t barrier);

  // One that writes any of these bytes, or null.
  const Copy* Find(uint64_t offset, uint32_t bytes) const;

 private:
  struct Thread {
    uint64_t commits = 0;
    std::vector<Copy> copies;  // Oldest first.
  };

  void Cover(const Copy& copy);
  void Uncover(const Copy& copy);

  absl::flat_hash_map<uint32_t, Thread> threads_;
  uint64_t unawaited_ = 0;                      // In all of `threads_`.
  absl::flat_hash_map<uint32_t, Copy> untied_;  // By thread.
  absl::flat_hash_map<uint64_t, absl::flat_hash_map<uint64_t, Copy>>
      tied_;                                     // By barrier and offset.
  absl::flat_hash_map<uint64_t, Copy> by_word_;  // The last to start.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_PENDING_COPIES_H_
