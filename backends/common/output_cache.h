// The results of earlier dispatches on one device.

#ifndef DAVIT_BACKENDS_COMMON_OUTPUT_CACHE_H_
#define DAVIT_BACKENDS_COMMON_OUTPUT_CACHE_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/counter.h"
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
    uint64_t evictions = 0;
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  explicit OutputCache(uint64_t max_bytes) : max_bytes_(max_bytes) {}

  Statistics statistics() const;

 private:
  struct Entry;
  using Order = std::list<Entry*>;  // Most recently used first.
  using Index = std::multimap<uint64_t, std::shared_ptr<Entry>>;

  void Touch(Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Moves the entry to `removed`, which the caller destroys once it has released the lock.
  void Remove(Entry& entry, Index& removed) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t max_bytes_;
  Counter misses_;
  Counter too_large_;
  // Also guards the shelves, and the links of their entries.
  mutable absl::Mutex mutex_;
  Order order_ ABSL_GUARDED_BY(mutex_);
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t hits_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t evictions_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t stores_ ABSL_GUARDED_BY(mutex_) = 0;
};

// One pipeline's entries, which go when it does.
class OutputCache::Shelf {
 public:
  struct Lookup {
    std::shared_ptr<const Recording> hit;  // Survives its eviction.
    bool storable = false;                 // A miss that fits the budgets.
    uint64_t hash = 0;
    uint64_t stores_seen = 0;
  };

  // `max_entries` is at least 1.
  Shelf(OutputCache& cache, uint64_t max_entries, uint64_t max_bytes);
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf();

  // Reads no input of a dispatch that is too large to store. Compares bytes outside the lock.
  Lookup Find(const HostDispatch& dispatch);

  // Keeps the results of a dispatch for which Find gave `lookup`, if that is storable. A lack of
  // memory costs the entry, and is no error.
  void Store(const Lookup& lookup, const HostDispatch& dispatch);

 private:
  friend class OutputCache;

  void Insert(const Lookup& lookup, const HostDispatch& dispatch);

  OutputCache& cache_;
  const uint64_t max_entries_;
  const uint64_t max_bytes_;
  Order order_;
  Index index_;  // By sampled hash, which several entries may share.
  uint64_t bytes_ = 0;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_OUTPUT_CACHE_H_
