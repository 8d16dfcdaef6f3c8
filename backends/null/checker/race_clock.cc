#include "backends/null/checker/race_clock.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace davit::null::check {

struct ClockNode {
  explicit ClockNode(uint64_t& node_count) : census(node_count) { ++census; }
  ClockNode(const ClockNode&) = delete;
  ClockNode& operator=(const ClockNode&) = delete;
  ~ClockNode() { --census; }

  bool Spans(ClockKey key) const { return (key ^ first) >> level == 0; }
  bool InHighHalf(ClockKey key) const { return ((key >> (level - 1)) & 1) != 0; }

  uint64_t& census;
  ClockKey first = 0;
  Time floor = 0;      // Of all its keys.
  Time latest = 0;     // Of any of them.
  uint8_t level = 0;   // It spans 2^level keys.
  uint8_t weight = 1;  // The nodes of its tree, up to kHeavyTree.
  // If not zero, it stands for the join of `low` and `high`, and tops a chain of this many such.
  uint16_t deferrals = 0;
  Clock low;
  Clock high;
};

namespace {

// Smaller trees are joined faster than they are looked up.
constexpr int kHeavyTree = 16;
constexpr size_t kJoinsRemembered = 1 << 14;
// Bounds the recursion that settles or frees a chain.
constexpr uint16_t kMostDeferrals = 256;

}  // namespace

bool Knows(const Clock& clock, ClockKey key, Time event) {
  const ClockNode* node = clock.get();
  while (node != nullptr && node->latest > event && node->Spans(key)) {
    if (node->floor > event) return true;
    node = (node->InHighHalf(key) ? node->high : node->low).get();
  }
  return false;
}

Clock Clocks::Range(ClockKey first, uint64_t count, Time time) {
  Clock clock;
  while (count > 0) {
    const int level = std::min<int>(std::countr_zero(first), std::bit_width(count) - 1);
    clock = Merge(clock, Make(first, level, time, nullptr, nullptr));
    first += uint64_t{1} << level;
    count -= uint64_t{1} << level;
  }
  return clock;
}

Clock Clocks::Join(const Clock& widespread, const Clock& other) {
  const Clock a = Settle(widespread);
  const Clock b = Settle(other);
  // The limit follows the largest join, so that filling the table again never empties it.
  if (merged_.size() > kJoinsRemembered + 4 * largest_join_) merged_.clear();
  const size_t before = merged_.size();
  Clock joined = Merge(a, b);
  largest_join_ = std::max(largest_join_, merged_.size() - before);
  return joined;
}

Clock Clocks::Defer(const Clock& first, const Clock& second) {
  if (!first || first == second) return second;
  if (!second || (first->deferrals > 0 && first->high == second)) return first;
  const uint16_t deferrals = std::max(first->deferrals, second->deferrals);
  if (deferrals == kMostDeferrals) return Join(second, first);
  Clock clock = Make(0, 0, 0, first, second);
  clock->deferrals = deferrals + 1;
  return clock;
}

uint64_t Clocks::peak_bytes() const {
  constexpr size_t kCounts = 2 * sizeof(void*);  // What std::make_shared adds.
  return peak_nodes_ * (sizeof(ClockNode) + kCounts) + merged_.capacity() * 3 * sizeof(Clock);
}

Clock Clocks::Make(ClockKey first, int level, Time floor, Clock low, Clock high) {
  Clock node = std::make_shared<ClockNode>(nodes_);
  peak_nodes_ = std::max(peak_nodes_, nodes_);
  node->first = first;
  node->level = static_cast<uint8_t>(level);
  node->floor = floor;
  node->latest = floor;
  for (const ClockNode* child : {low.get(), high.get()}) {
    if (child == nullptr) continue;
    node->latest = std::max(node->latest, child->latest);
    node->weight = static_cast<uint8_t>(std::min(node->weight + child->weight, kHeavyTree));
  }
  node->low = std::move(low);
  node->high = std::move(high);
  return node;
}

Clock Clocks::Settle(const Clock& clock) {
  if (!clock || clock->deferrals == 0) return clock;
  if (clock->high) {
    clock->low = Join(clock->high, clock->low);
    clock->high = nullptr;
  }
  return clock->low;
}

Clock Clocks::Merge(const Clock& a, const Clock& b) {
  if (!b || a == b) return a;
  if (!a) return b;
  ++merges_;
  const bool a_spans_b = a->level >= b->level && a->Spans(b->first);
  const bool b_spans_a = b->level >= a->level && b->Spans(a->first);
  if (a_spans_b && a->floor >= b->latest) return a;
  if (b_spans_a && b->floor >= a->latest) return b;
  if (a_spans_b && b_spans_a) return MergeAlike(a, b);
  if (a_spans_b) return MergeInto(a, b, /*outer_first=*/true);
  if (b_spans_a) return MergeInto(b, a, /*outer_first=*/false);
  const int level = static_cast<int>(std::bit_width(a->first ^ b->first));
  const ClockKey first = a->first >> level << level;
  return a->first < b->first ? Make(first, level, 0, a, b) : Make(first, level, 0, b, a);
}

Clock Clocks::MergeAlike(const Clock& a, const Clock& b) {
  const bool heavy = a->weight == kHeavyTree && b->weight == kHeavyTree;
  if (heavy) {
    if (const auto found = merged_.find(std::pair(a, b)); found != merged_.end()) {
      return found->second;
    }
  }
  const Time floor = std::max(a->floor, b->floor);
  const auto merge_above_floor = [&](const Clock& x, const Clock& y) {
    Clock child = Merge(x, y);
    return child && child->latest > floor ? child : nullptr;
  };
  Clock low = merge_above_floor(a->low, b->low);
  Clock high = merge_above_floor(a->high, b->high);
  const auto is_result = [&](const Clock& node) {
    return node->floor == floor && node->low == low && node->high == high;
  };
  Clock result = is_result(a)   ? a
                 : is_result(b) ? b
                                : Make(a->first, a->level, floor, std::move(low), std::move(high));
  if (heavy) merged_.emplace(std::pair(a, b), result);
  return result;
}

Clock Clocks::MergeInto(const Clock& outer, const Clock& inner, bool outer_first) {
  const bool high = outer->InHighHalf(inner->first);
  const Clock& half = high ? outer->high : outer->low;
  Clock merged = outer_first ? Merge(half, inner) : Merge(inner, half);
  if (merged == half) return outer;
  if (high) return Make(outer->first, outer->level, outer->floor, outer->low, std::move(merged));
  return Make(outer->first, outer->level, outer->floor, std::move(merged), outer->high);
}

}  // namespace davit::null::check
