// The reads that one workgroup's uninitialised values came from.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_ORIGINS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_ORIGINS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

struct UninitializedRead {
  uint64_t position = 0;  // Of the first uninitialised byte; or the number of a register's name.
  SiteId site = 0;
  uint32_t local = 0;
  Space space = Space::kPrivate;
  bool is_register = false;
  bool is_ungiven = false;  // A shuffle took it from a lane that had no part.
};

class Origins {
 public:
  // The entries that all of a launch's workgroups may hold before they save room.
  static constexpr uint64_t kRoom = 1 << 18;

  // While `room` lasts, each takes some. After that, an invocation has one more for each site,
  // which its latest read there overwrites: a value is most often used soon after it is read.
  Origin Add(const UninitializedRead& read, uint64_t& room);
  const UninitializedRead& operator[](Origin origin) const { return entries_[origin - 1]; }
  // Gives back the room that it took.
  void Clear(uint64_t& room);

  uint64_t held_bytes() const;

 private:
  std::vector<UninitializedRead> entries_;
  absl::flat_hash_map<std::pair<SiteId, uint32_t>, Origin> reused_;  // By site and invocation.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_ORIGINS_H_
