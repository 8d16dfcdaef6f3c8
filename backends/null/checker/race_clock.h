// Sparse vector clocks that share their structure.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACE_CLOCK_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACE_CLOCK_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace davit::null::check {

// Counts a launch's acts of synchronisation.
using Time = uint64_t;

// What a clock has entries for: an invocation, or a byte of a flag. It is below 2^63.
using ClockKey = uint64_t;

class Clocks;
struct ClockNode;

// A time for each key, before which the key's events are known. It is an immutable radix tree, and
// the empty one knows nothing. A node's time holds for all keys under it, so one entry stands for a
// whole subgroup or workgroup. Equal trees are one tree.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock& other) : Clock(other.node_) {}
  Clock(Clock&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Clock& operator=(Clock other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Clock();

  // Not for a clock from Defer.
  bool Knows(ClockKey key, Time event) const;

  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Clock&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Clock& clock) {
    return Hash::combine(std::move(hash), clock.node_);
  }

 private:
  friend class Clocks;
  explicit Clock(ClockNode* node);
  ClockNode* operator->() const { return node_; }

  ClockNode* node_ = nullptr;
};

struct ClockNode {
  bool Spans(ClockKey key) const { return (key ^ first) >> level == 0; }
  bool InHighHalf(ClockKey key) const { return ((key >> (level - 1)) & 1) != 0; }

  ClockKey first = 0;
  Time floor = 0;   // Of all its keys.
  Time latest = 0;  // Of any of them.
  Clock low = {};
  Clock high = {};
  Clocks* owner = nullptr;
  ClockNode* next_free = nullptr;
  uint32_t references = 0;
  uint8_t level = 0;   // It spans 2^level keys.
  uint8_t weight = 1;  // The nodes of its tree, up to a limit.
  // If not zero, it stands for the join of `low` and `high`, and tops a chain of this many such.
  uint16_t deferrals = 0;
};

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
  // together before.
  Clock Join(const Clock& a, const Clock& b);
  // Likewise, but leaves the work to a later Join, which may never come.
  Clock Defer(const Clock& a, const Clock& b);

  uint64_t peak_bytes() const;
  uint64_t merges() const { return merges_; }  // Pairs of nodes that joins have visited.

 private:
  friend class Clock;

  // Hashes and compares nodes by what they hold.
  struct ByContents {
    size_t operator()(const ClockNode* node) const;
    bool operator()(const ClockNode* a, const ClockNode* b) const;
  };

  Clock Allocate(ClockNode contents);
  void Free(ClockNode& node);
  Clock Make(ClockKey first, int level, Time floor, Clock low, Clock high);
  Clock Settle(const Clock& clock);
  Clock MergeTrees(const Clock& a, const Clock& b);
  Clock Merge(const Clock& a, const Clock& b);
  Clock MergeAlike(const Clock& a, const Clock& b);
  Clock MergeInto(const Clock& outer, const Clock& inner);

  Time now_ = 1;
  uint64_t merges_ = 0;
  std::deque<ClockNode> nodes_;
  ClockNode* free_ = nullptr;
  absl::flat_hash_set<ClockNode*, ByContents, ByContents> trees_;
  // Joins of large trees. Without them, each workgroup at a grid-wide barrier would compare the
  // entries of all the others.
  absl::flat_hash_map<std::pair<Clock, Clock>, Clock> merged_;
  size_t largest_join_ = 0;  // In entries of `merged_`.
};

inline Clock::Clock(ClockNode* node) : node_(node) {
  if (node_ != nullptr) ++node_->references;
}

inline Clock::~Clock() {
  if (node_ != nullptr && --node_->references == 0) node_->owner->Free(*node_);
}

inline bool Clock::Knows(ClockKey key, Time event) const {
  const ClockNode* node = node_;
  while (node != nullptr && node->latest > event && node->Spans(key)) {
    if (node->floor > event) return true;
    node = (node->InHighHalf(key) ? node->high : node->low).node_;
  }
  return false;
}

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACE_CLOCK_H_
