// Prepared lists for the submissions that a program repeats.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_REPLAY_CACHE_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_REPLAY_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "davit/device.hpp"
#include "davit/prepared_list.hpp"
#include "hosts/vulkan_icd/work/command_stream.h"

namespace davit::icd {

// Submissions are known by their contents, since many programs record the same commands anew for
// each frame or token. One that comes back unchanged gets a list of its own. One that is new takes
// over the list of the most similar, if few of its commands differ.
//
// One thread uses it at a time.
class ReplayCache {
 public:
  explicit ReplayCache(const davit::Device& device) : device_(device) {}

  // A list that runs `stream`, valid until the next call; or null if nothing like it has been seen.
  DavitList Find(const CommandStream& stream);

  // Drops the lists that would keep a buffer or a pipeline alive.
  template <typename Handle>
  void Forget(Handle handle) {
    std::erase_if(entries_,
                  [handle](const Entry& each) { return each.replay->stream.Uses(handle); });
  }

 private:
  struct Replay {
    CommandStream stream;
    std::optional<PreparedList> list;  // From the second sighting.
  };
  // Small, since all are scanned.
  struct Entry {
    uint64_t shape = 0;  // These two are hashes.
    uint64_t contents = 0;
    uint64_t last_use = 0;
    std::unique_ptr<Replay> replay;
  };

  Entry* FindEntry(const CommandStream& stream, uint64_t shape, uint64_t contents);
  Entry* FindNearest(const CommandStream& stream, uint64_t shape);
  Entry& Add(const CommandStream& stream, uint64_t shape, uint64_t contents);
  void Prepare(Replay& replay, const CommandStream& stream);
  void Update(Replay& replay, const CommandStream& stream);

  const davit::Device& device_;
  std::vector<Entry> entries_;  // The newest is last.
  // The contents of those whose entries were taken over, such as all but one of a network's layers.
  std::unordered_set<uint64_t> displaced_;
  uint64_t clock_ = 0;
  LoweredCommands lowered_;
  std::vector<DavitListUpdate> updates_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_REPLAY_CACHE_H_
