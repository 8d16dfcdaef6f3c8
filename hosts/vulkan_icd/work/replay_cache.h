// Prepared lists for the submissions that a program repeats.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_REPLAY_CACHE_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_REPLAY_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "davit/device.hpp"
#include "davit/prepared_list.hpp"
#include "hosts/vulkan_icd/work/command_stream.h"

namespace davit::icd {

// Submissions are known by their contents, since many programs record the same commands anew for
// each frame or token. One thread uses it at a time.
class ReplayCache {
 public:
  explicit ReplayCache(const davit::Device& device) : device_(device) {}

  // A list that runs `stream`, valid until the next call; or null if nothing like it has been seen.
  DavitList Find(const CommandStream& stream);

  // Drops the lists that would keep a buffer or a pipeline alive.
  template <typename Handle>
  void Forget(Handle handle) {
    std::erase_if(entries_, [handle](const auto& each) { return each.second.stream.Uses(handle); });
  }

 private:
  struct Entry {
    CommandStream stream;
    std::optional<PreparedList> list;  // From the second sighting.
    uint64_t last_use = 0;
  };

  Entry* FindNearest(uint64_t shape, const CommandStream& stream);
  void Remember(uint64_t shape, const CommandStream& stream);
  void Prepare(Entry& entry, const CommandStream& stream);
  void Update(Entry& entry, const CommandStream& stream);

  const davit::Device& device_;
  std::unordered_multimap<uint64_t, Entry> entries_;  // By the hash of their shape.
  uint64_t clock_ = 0;
  LoweredCommands lowered_;
  std::vector<DavitListUpdate> updates_;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_REPLAY_CACHE_H_
