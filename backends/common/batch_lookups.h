// The output cache as one batch uses it.

#ifndef DAVIT_BACKENDS_COMMON_BATCH_LOOKUPS_H_
#define DAVIT_BACKENDS_COMMON_BATCH_LOOKUPS_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "backends/common/output_cache.h"
#include "backends/common/work.h"

namespace davit::backend {

// Finds the items that equal an earlier one, and stores only those that the batch itself would not
// evict. A batch of one allocates nothing but its entry.
class BatchLookups {
 public:
  using Shelf = OutputCache::Shelf;

  // At most `items` are looked up, all on one device.
  explicit BatchLookups(size_t items) : is_single_(items == 1) { records_.reserve(items); }

  // Borrows `dispatch`. The result lives as long as this does.
  const Shelf::Lookup& Find(Shelf& shelf, const HostDispatch& dispatch, bool finds_twins);

  // Once every miss has its results.
  void StoreMisses();

 private:
  struct Record {
    Shelf* shelf = nullptr;
    const HostDispatch* dispatch = nullptr;
    Shelf::Lookup lookup;
    bool fits = true;
  };

  struct Use {
    Shelf::Misses misses;
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  void MarkThoseThatFit();

  const bool is_single_;
  absl::InlinedVector<Record, 4> records_;
  absl::node_hash_map<const Shelf*, Use> uses_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_BATCH_LOOKUPS_H_
