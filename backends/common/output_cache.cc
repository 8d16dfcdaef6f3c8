#include "backends/common/output_cache.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace davit::backend {

struct OutputCache::Entry : Recording {
  using Recording::Recording;

  Shelf* shelf = nullptr;  // Null once it has been removed.
  uint64_t serial = 0;     // How many stores came before it.
  Order::iterator in_device;
  Order::iterator in_shelf;
  Index::iterator in_index;
};

OutputCache::Statistics OutputCache::statistics() const {
  const absl::MutexLock lock(&mutex_);
  return {.hits = hits_,
          .misses = misses_.value(),
          .too_large = too_large_.value(),
          .evictions = evictions_,
          .entries = order_.size(),
          .bytes = bytes_};
}

void OutputCache::Touch(Entry& entry) {
  if (entry.shelf == nullptr) return;
  order_.splice(order_.begin(), order_, entry.in_device);
  entry.shelf->order_.splice(entry.shelf->order_.begin(), entry.shelf->order_, entry.in_shelf);
}

void OutputCache::Remove(Entry& entry, Index& removed) {
  Shelf& shelf = *std::exchange(entry.shelf, nullptr);
  bytes_ -= entry.bytes();
  shelf.bytes_ -= entry.bytes();
  order_.erase(entry.in_device);
  shelf.order_.erase(entry.in_shelf);
  removed.insert(shelf.index_.extract(entry.in_index));
}

OutputCache::Shelf::Shelf(OutputCache& cache, uint64_t max_entries, uint64_t max_bytes)
    : cache_(cache), max_entries_(max_entries), max_bytes_(std::min(max_bytes, cache.max_bytes_)) {}

OutputCache::Shelf::~Shelf() {
  Index removed;
  const absl::MutexLock lock(&cache_.mutex_);
  while (!order_.empty()) cache_.Remove(*order_.back(), removed);
}

OutputCache::Shelf::Lookup OutputCache::Shelf::Find(const HostDispatch& dispatch) {
  if (RecordedBytes(dispatch) > max_bytes_) {
    cache_.too_large_.Add();
    return {};
  }
  Lookup lookup = {.hash = SampledHash(dispatch)};
  absl::InlinedVector<std::shared_ptr<Entry>, 32> candidates;
  {
    const absl::MutexLock lock(&cache_.mutex_);
    lookup.stores_seen = cache_.stores_;
    for (auto [at, end] = index_.equal_range(lookup.hash); at != end; ++at) {
      candidates.push_back(at->second);
    }
  }
  for (std::shared_ptr<Entry>& candidate : candidates) {
    if (!candidate->Matches(dispatch)) continue;
    const absl::MutexLock lock(&cache_.mutex_);
    ++cache_.hits_;
    cache_.Touch(*candidate);
    lookup.hit = std::move(candidate);
    return lookup;
  }
  cache_.misses_.Add();
  lookup.storable = true;
  return lookup;
}

void OutputCache::Shelf::Store(const Lookup& lookup, const HostDispatch& dispatch) {
  if (!lookup.storable) return;
  try {
    Insert(lookup, dispatch);
  } catch (const std::bad_alloc&) {
    return;
  }
}

void OutputCache::Shelf::Insert(const Lookup& lookup, const HostDispatch& dispatch) {
  // Every node is allocated here and only linked under the lock, which therefore cannot fail.
  Index loose = {{lookup.hash, std::make_shared<Entry>(dispatch)}};
  Entry& entry = *loose.begin()->second;
  Order links = {&entry, &entry};

  const absl::MutexLock lock(&cache_.mutex_);
  // Another thread, or an earlier item of the same batch, may have stored it since Find.
  for (auto [at, end] = index_.equal_range(lookup.hash); at != end; ++at) {
    Entry& rival = *at->second;
    if (rival.serial >= lookup.stores_seen && rival.Matches(dispatch)) {
      cache_.Touch(rival);
      return;
    }
  }
  entry.shelf = this;
  entry.serial = cache_.stores_++;
  entry.in_index = index_.insert(loose.extract(loose.begin()));
  order_.splice(order_.begin(), links, links.begin());
  entry.in_shelf = order_.begin();
  cache_.order_.splice(cache_.order_.begin(), links);
  entry.in_device = cache_.order_.begin();
  bytes_ += entry.bytes();
  cache_.bytes_ += entry.bytes();

  while (order_.size() > max_entries_ || bytes_ > max_bytes_) {
    cache_.Remove(*order_.back(), loose);
  }
  while (cache_.bytes_ > cache_.max_bytes_) cache_.Remove(*cache_.order_.back(), loose);
  cache_.evictions_ += loose.size();
}

}  // namespace davit::backend
