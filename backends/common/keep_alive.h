// Holds the resources of work that a queue has accepted and not finished.

#ifndef DAVIT_BACKENDS_COMMON_KEEP_ALIVE_H_
#define DAVIT_BACKENDS_COMMON_KEEP_ALIVE_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "backends/common/work.h"

namespace davit::backend {

// Holds each resource once, with the last ticket that uses it. Submitting the same resources again
// therefore allocates nothing, and touches no reference count. The queue's lock guards it.
class KeepAlive {
 public:
  // `ticket` is no lower than any before it.
  void Hold(absl::Span<const Command> commands, DavitTicket ticket);
  [[gnu::noinline]] void Hold(const Resource* resource, DavitTicket ticket);

  // Lets go of what only tickets up to `completed` use. This may run destructors.
  void Release(DavitTicket completed);
  bool WouldRelease(DavitTicket completed) const;

  size_t size() const { return held_.size(); }

 private:
  struct Held {
    std::shared_ptr<const Resource> reference;
    DavitTicket last_use = 0;
  };

  // Most queues hold no more than this, and scanning so few is quicker than hashing.
  static constexpr size_t kUnindexed = 8;

  Held* Find(const Resource* resource);

  std::vector<Held> held_;
  absl::flat_hash_map<const Resource*, size_t> positions_;  // Of the rest.
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_KEEP_ALIVE_H_
