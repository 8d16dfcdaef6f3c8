#include "backends/common/batch_lookups.h"

#include <algorithm>
#include <new>

#include "absl/container/flat_hash_set.h"
#include "backends/common/recording.h"
#include "base/checked.h"

namespace davit::backend {

const BatchLookups::Shelf::Lookup& BatchLookups::Find(Shelf& shelf, const HostDispatch& dispatch,
                                                      bool finds_twins) {
  Shelf::Misses* earlier = finds_twins && !is_single_ ? &uses_[&shelf].misses : nullptr;
  return records_.emplace_back(Record{&shelf, &dispatch, shelf.Find(dispatch, earlier)}).lookup;
}

void BatchLookups::StoreMisses() {
  if (std::ranges::none_of(records_, [](const Record& each) { return each.lookup.storable; }))
    return;
  try {
    if (!is_single_) MarkThoseThatFit();
  } catch (const std::bad_alloc&) {
    return;  // As in Shelf::Store.
  }
  for (const Record& record : records_) {
    if (record.fits) {
      record.shelf->Store(record.lookup, *record.dispatch);
    } else {
      record.shelf->Forgo();
    }
  }
}

// The entries that served the batch keep their room, so that a batch which repeats settles down to
// copying nothing. The last misses take the rest, as they would one by one.
void BatchLookups::MarkThoseThatFit() {
  uint64_t device_bytes = 0;
  const auto take_room = [&](const Record& record) {
    const Shelf& shelf = *record.shelf;
    Use& use = uses_[&shelf];
    ++use.entries;
    use.bytes = SaturatingAdd(use.bytes, record.lookup.bytes);
    if (use.entries > shelf.max_entries() || use.bytes > shelf.max_bytes()) return false;
    device_bytes = SaturatingAdd(device_bytes, record.lookup.bytes);
    return device_bytes <= shelf.cache().max_bytes();
  };
  absl::flat_hash_set<const Recording*> served;
  for (const Record& record : records_) {
    const Recording* hit = record.lookup.hit.get();
    if (hit != nullptr && served.insert(hit).second) take_room(record);
  }
  for (size_t index = records_.size(); index-- > 0;) {
    Record& record = records_[index];
    if (record.lookup.storable) record.fits = take_room(record);
  }
}

}  // namespace davit::backend
