#include "backends/common/output_cache.h"

#include <algorithm>
#include <new>
#include <utility>

namespace davit::backend {

struct OutputCache::Entry : Recording, DispatchIndex::Member {
  Entry(uint64_t hash, const HostDispatch& source) : Recording(source), Member(hash, dispatch()) {}

  Shelf* shelf = nullptr;  // Null once it has been removed.
  bool has_hit = false;
  Entries::iterator in_device;
  Entries::iterator in_shelf;
};

OutputCache::Statistics OutputCache::statistics() const {
  const absl::MutexLock lock(&mutex_);
  Statistics all = counts_;
  all.misses = misses_.value();
  all.too_large = too_large_.value();
  all.entries = order_.size();
  return all;
}

void OutputCache::Touch(Entry& entry) {
  if (entry.shelf == nullptr) return;
  order_.splice(order_.begin(), order_, entry.in_device);
  entry.shelf->order_.splice(entry.shelf->order_.begin(), entry.shelf->order_, entry.in_shelf);
}

void OutputCache::Remove(Entry& entry, Entries& removed) {
  Shelf& shelf = *std::exchange(entry.shelf, nullptr);
  counts_.bytes -= entry.bytes();
  shelf.bytes_ -= entry.bytes();
  shelf.index_.Remove(entry);
  removed.splice(removed.end(), order_, entry.in_device);
  shelf.order_.erase(entry.in_shelf);
}

OutputCache::Shelf::Shelf(OutputCache& cache, uint64_t max_entries, uint64_t max_bytes,
                          Policy policy)
    : cache_(cache), max_entries_(max_entries), max_bytes_(std::min(max_bytes, cache.max_bytes_)) {
  if (policy == Policy::kBackOff) back_off_.emplace(max_entries);
}

OutputCache::Shelf::~Shelf() {
  Entries removed;
  const absl::MutexLock lock(&cache_.mutex_);
  while (!order_.empty()) cache_.Remove(*order_.back(), removed);
}

uint64_t OutputCache::Shelf::CapacityFor(uint64_t bytes) const {
  return std::min(max_entries_, max_bytes_ / std::max<uint64_t>(bytes, 1));
}

void OutputCache::Shelf::CountHit(bool first_of_entry) {
  ++cache_.counts_.hits;
  if (back_off_) back_off_->CountHit(first_of_entry);
}

void OutputCache::Shelf::CountFalseMatch(uint64_t bytes) {
  ++cache_.counts_.false_matches;
  if (back_off_) back_off_->CountFalseMatch(CapacityFor(bytes));
}

bool OutputCache::Shelf::MayCompare(uint64_t bytes) const {
  return !back_off_ || back_off_->MayCompare(CapacityFor(bytes));
}

OutputCache::Shelf::Lookup OutputCache::Shelf::Find(const HostDispatch& dispatch, Misses* earlier) {
  Lookup lookup = {.bytes = RecordedBytes(dispatch)};
  if (lookup.bytes > max_bytes_) {
    cache_.too_large_.Add();
    return lookup;
  }
  lookup.hash = SampledHash(dispatch);
  lookup.signature = lookup.hash;
  FindEntry(dispatch, lookup);
  if (lookup.hit == nullptr && earlier != nullptr) FindTwin(dispatch, *earlier, lookup);
  lookup.storable = lookup.hit == nullptr && lookup.twin == nullptr;
  if (lookup.storable) cache_.misses_.Add();
  return lookup;
}

std::shared_ptr<OutputCache::Entry> OutputCache::Shelf::Candidate(const HostDispatch& dispatch,
                                                                  Lookup& lookup) {
  const absl::MutexLock lock(&cache_.mutex_);
  auto* entry = static_cast<Entry*>(index_.Nearest(lookup.hash, dispatch));
  if (entry == nullptr || !SameShape(entry->dispatch(), dispatch)) return nullptr;
  // An entry that nothing has come near is always compared, which can fail only once.
  if (entry->has_witnesses() && (entry->KnownDifference(dispatch) || !MayCompare(lookup.bytes))) {
    lookup.signature ^= entry->WitnessHash(dispatch);
    return nullptr;
  }
  return *entry->in_shelf;
}

void OutputCache::Shelf::FindEntry(const HostDispatch& dispatch, Lookup& lookup) {
  std::shared_ptr<Entry> entry = Candidate(dispatch, lookup);
  if (entry == nullptr) return;
  const std::optional<InputDifference> difference = CompareInputs(entry->dispatch(), dispatch);
  const absl::MutexLock lock(&cache_.mutex_);
  if (difference) {
    entry->Remember(*difference);
    lookup.signature ^= entry->WitnessHash(dispatch);
    CountFalseMatch(lookup.bytes);
    return;
  }
  CountHit(!std::exchange(entry->has_hit, true));
  cache_.Touch(*entry);
  lookup.hit = std::move(entry);
}

void OutputCache::Shelf::FindTwin(const HostDispatch& dispatch, Misses& earlier, Lookup& lookup) {
  DispatchIndex::Member* nearest = earlier.index.Nearest(lookup.hash, dispatch);
  if (nearest == nullptr) {
    earlier.index.Add(earlier.members.emplace_front(lookup.hash, dispatch));
    return;
  }
  if (!SameShape(nearest->original(), dispatch)) return;
  std::optional<Place> place = nearest->KnownDifference(dispatch);
  if (!place) {
    if (const absl::MutexLock lock(&cache_.mutex_); !MayCompare(lookup.bytes)) return;
    const std::optional<InputDifference> difference = CompareInputs(nearest->original(), dispatch);
    const absl::MutexLock lock(&cache_.mutex_);
    if (!difference) {
      CountHit(false);
      lookup.twin = &nearest->original();
      return;
    }
    nearest->Remember(*difference);
    CountFalseMatch(lookup.bytes);
    place = difference->first;
  }
  earlier.index.AddBeside(earlier.members.emplace_front(lookup.hash, dispatch), *nearest, *place);
}

void OutputCache::Shelf::Store(const Lookup& lookup, const HostDispatch& dispatch) {
  try {
    if (lookup.storable && Admit(lookup)) Insert(lookup.hash, dispatch);
  } catch (const std::bad_alloc&) {
    return;
  }
}

void OutputCache::Shelf::Forgo() {
  const absl::MutexLock lock(&cache_.mutex_);
  if (back_off_) back_off_->CountUnoffered();
}

bool OutputCache::Shelf::Admit(const Lookup& lookup) {
  const absl::MutexLock lock(&cache_.mutex_);
  if (!back_off_ || back_off_->Admit(lookup.signature, CapacityFor(lookup.bytes))) return true;
  ++cache_.counts_.backoffs;
  return false;
}

void OutputCache::Shelf::Insert(uint64_t hash, const HostDispatch& dispatch) {
  const auto entry = std::make_shared<Entry>(hash, dispatch);
  Entries links = {entry, entry};
  // The index needs a place where the entry differs from its nearest. Find has usually left one,
  // but another thread or item may have stored a nearer entry since, or the same one.
  std::shared_ptr<Entry> rival;
  std::optional<InputDifference> difference;
  while (true) {
    {
      const absl::MutexLock lock(&cache_.mutex_);
      if (rival != nullptr && difference) {
        rival->Remember(*difference);
        ++cache_.counts_.false_matches;
      }
      auto* nearest = static_cast<Entry*>(index_.Nearest(hash, entry->dispatch()));
      if (nearest == nullptr) {
        index_.Add(*entry);
        return Link(links);
      }
      if (!SameShape(nearest->dispatch(), entry->dispatch())) return;  // The hashes collide.
      if (nearest == rival.get() && !difference) return cache_.Touch(*nearest);
      if (const std::optional<Place> known = nearest->KnownDifference(entry->dispatch())) {
        index_.AddBeside(*entry, *nearest, *known);
        return Link(links);
      }
      rival = *nearest->in_shelf;
    }
    difference = CompareInputs(rival->dispatch(), entry->dispatch());
  }
}

void OutputCache::Shelf::Link(Entries& links) {
  Entry& entry = *links.front();
  entry.shelf = this;
  order_.splice(order_.begin(), links, links.begin());
  entry.in_shelf = order_.begin();
  cache_.order_.splice(cache_.order_.begin(), links);
  entry.in_device = cache_.order_.begin();
  bytes_ += entry.bytes();
  cache_.counts_.bytes += entry.bytes();
  ++cache_.counts_.stores;

  while (order_.size() > max_entries_ || bytes_ > max_bytes_) cache_.Remove(*order_.back(), links);
  while (cache_.counts_.bytes > cache_.max_bytes_) cache_.Remove(*cache_.order_.back(), links);
  cache_.counts_.evictions += links.size();
}

}  // namespace davit::backend
