// Sparse vector clocks that share their structure.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACE_CLOCK_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACE_CLOCK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace davit::null::check {

// Counts a launch's acts of synchronisation.
using Time = uint64_t;

// What a clock has entries for: an invocation, or a byte of a flag. It is below 2^63.
using ClockKey = uint64_t;

// A time for each key, before which the key's events are known. It is an immutable radix tree, and
// null knows nothing. A node's time holds for all keys under it, so one entry stands for a whole
// subgroup or workgroup.
struct ClockNode;
using Clock = std::shared_ptr<ClockNode>;

// `clock` does not come from Defer.
bool Knows(const Clock& clock, ClockKey key, Time event);

// Makes a launch's clocks and keeps its time. It outlives them.
class Clocks {
 public:
  Clocks() = default;
  Clocks(const Clocks&) = delete;
  Clocks& operator=(const Clocks&) = delete;

  Time now() const { return now_; }
  // Gives a time before which all events so far lie, and no later one.
  Time Tick() { return ++now_; }

  // Knows the events of `count` keys before `time`.
  Clock Range(ClockKey first, uint64_t count, Time time);
  // Knows what either does. It costs as much as they differ, and less if it has met their parts
  // together before. Where they agree it takes the nodes of `widespread`.
  Clock Join(const Clock& widespread, const Clock& other);
  // Likewise, but leaves the work to a later Join, which may never come.
  Clock Defer(const Clock& first, const Clock& second);

  uint64_t peak_bytes() const;
  uint64_t merges() const { return merges_; }  // Pairs of nodes that joins have visited.

 private:
  Clock Make(ClockKey first, int level, Time floor, Clock low, Clock high);
  Clock Settle(const Clock& clock);
  Clock Merge(const Clock& a, const Clock& b);
  Clock MergeAlike(const Clock& a, const Clock& b);
  Clock MergeInto(const Clock& outer, const Clock& inner, bool outer_first);

  Time now_ = 1;
  uint64_t nodes_ = 0;
  uint64_t peak_nodes_ = 0;
  uint64_t merges_ = 0;
  // Joins of large trees. Without them, each workgroup at a grid-wide barrier would compare the
  // entries of all the others.
  absl::flat_hash_map<std::pair<Clock, Clock>, Clock> merged_;
  size_t largest_join_ = 0;  // In entries of `merged_`.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACE_CLOCK_H_
