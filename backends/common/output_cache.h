// The results of earlier dispatches on one device.

#ifndef DAVIT_BACKENDS_COMMON_OUTPUT_CACHE_H_
#define DAVIT_BACKENDS_COMMON_OUTPUT_CACHE_H_

#include <cstdint>
#include <forward_list>
#include <list>
#include <memory>
#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/back_off.h"
#include "backends/common/counter.h"
#include "backends/common/dispatch_index.h"
#include "backends/common/recording.h"
#include "backends/common/work.h"

namespace davit::backend {

// Each pipeline has a shelf with a budget of its own, and all shelves share the device's. Whichever
// budget is passed, the least recently used entry under it goes.
class OutputCache {
 public:
  class Shelf;

  struct Statistics {
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t too_large = 0;  // Neither hits nor misses.
    uint64_t stores = 0;
    uint64_t backoffs = 0;       // Misses that a resting pipeline did not store.
    uint64_t false_matches = 0;  // Full comparisons that found a difference.
    uint64_t evictions = 0;
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  explicit OutputCache(uint64_t max_bytes) : max_bytes_(max_bytes) {}

  uint64_t max_bytes() const { return max_bytes_; }
  Statistics statistics() const;

 private:
  struct Entry;
  using Entries = std::list<std::shared_ptr<Entry>>;

  void Touch(Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Moves the entry to `removed`, which the caller destroys once it has released the lock.
  void Remove(Entry& entry, Entries& removed) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t max_bytes_;
  Counter misses_;
  Counter too_large_;
  // Also guards the shelves, and all of their entries but the recordings. No input is copied or
  // fully compared under it.
  mutable absl::Mutex mutex_;
  Entries order_ ABSL_GUARDED_BY(mutex_);  // Most recently used first.
  Statistics counts_ ABSL_GUARDED_BY(mutex_);
};

// One pipeline's entries, which go when it does.
class OutputCache::Shelf {
 public:
  enum class Policy : uint8_t { kBackOff, kStoreAll };

  struct Lookup {
    std::shared_ptr<const Recording> hit;  // Survives its eviction.
    const HostDispatch* twin = nullptr;    // Or an equal miss of the same batch.
    bool storable = false;                 // A miss that fits the budgets.
    uint64_t bytes = 0;
    uint64_t hash = 0;
    uint64_t signature = 0;  // The hash, with any unsampled bytes that are known to vary.
  };

  // The dispatches of one batch that have missed so far, which it borrows.
  struct Misses {
    DispatchIndex index;
    std::forward_list<DispatchIndex::Member> members;
  };

  // `max_entries` is from 1 to UINT32_MAX.
  Shelf(OutputCache& cache, uint64_t max_entries, uint64_t max_bytes,
        Policy policy = Policy::kBackOff);
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf();

  const OutputCache& cache() const { return cache_; }
  uint64_t max_entries() const { return max_entries_; }
  uint64_t max_bytes() const { return max_bytes_; }

  // Makes at most one full comparison with an entry, and one with `earlier`, to which it adds a
  // miss. Reads no input of a dispatch that is too large to store.
  Lookup Find(const HostDispatch& dispatch, Misses* earlier = nullptr);

  // Keeps the results of a dispatch for which Find gave `lookup`, if that is storable and the
  // policy agrees. A lack of memory costs the entry, and is no error.
  void Store(const Lookup& lookup, const HostDispatch& dispatch);
  // In place of Store, for a storable miss.
  void Forgo();

 private:
  friend class OutputCache;

  uint64_t CapacityFor(uint64_t bytes) const;
  void CountHit(bool first_of_entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(cache_.mutex_);
  void CountFalseMatch(uint64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(cache_.mutex_);
  bool MayCompare(uint64_t bytes) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(cache_.mutex_);

  // The one entry that is worth a full comparison, or null.
  std::shared_ptr<Entry> Candidate(const HostDispatch& dispatch, Lookup& lookup);
  void FindEntry(const HostDispatch& dispatch, Lookup& lookup);
  void FindTwin(const HostDispatch& dispatch, Misses& earlier, Lookup& lookup);

  bool Admit(const Lookup& lookup);
  void Insert(uint64_t hash, const HostDispatch& dispatch);
  // `links` holds an indexed entry twice. Takes both, and leaves there what it evicts.
  void Link(Entries& links) ABSL_EXCLUSIVE_LOCKS_REQUIRED(cache_.mutex_);

  OutputCache& cache_;
  const uint64_t max_entries_;
  const uint64_t max_bytes_;
  std::optional<BackOff> back_off_;
  Entries order_;
  DispatchIndex index_;
  uint64_t bytes_ = 0;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_OUTPUT_CACHE_H_
