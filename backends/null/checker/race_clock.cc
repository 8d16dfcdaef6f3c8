#include "backends/null/checker/race_clock.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"

namespace davit::null::check {
namespace {

// Trees with fewer nodes are joined faster than they are looked up.
constexpr int kHeavyTree = 16;
constexpr size_t kJoinsRemembered = 1 << 14;
// Bounds the memory that a chain holds, and the recursion that frees it.
constexpr uint16_t kMostDeferrals = 256;

auto ContentsOf(const ClockNode& node) {
  return std::tie(node.first, node.level, node.floor, node.low, node.high);
}

}  // namespace

Clock Clocks::Range(ClockKey first, uint64_t count, Time time) {
  Clock clock;
  while (count > 0) {
    const int level =
        std::min(std::countr_zero(first), static_cast<int>(std::bit_width(count)) - 1);
    clock = Merge(clock, Make(first, level, time, {}, {}));
    first += uint64_t{1} << level;
    count -= uint64_t{1} << level;
  }
  return clock;
}

Clock Clocks::Join(const Clock& a, const Clock& b) {
  const Clock settled = Settle(a);
  return MergeTrees(settled, Settle(b));
}

Clock Clocks::Defer(const Clock& a, const Clock& b) {
  if (!a || a == b) return b;
  if (!b || (a->deferrals > 0 && a->high == b)) return a;
  const uint16_t deferrals = std::max(a->deferrals, b->deferrals);
  if (deferrals == kMostDeferrals) return Join(a, b);
  return Allocate({.low = a, .high = b, .deferrals = static_cast<uint16_t>(deferrals + 1)});
}

uint64_t Clocks::peak_bytes() const {
  return nodes_.size() * sizeof(ClockNode) + trees_.capacity() * sizeof(void*) +
         merged_.capacity() * 3 * sizeof(Clock);
}

size_t Clocks::ByContents::operator()(const ClockNode* node) const {
  return absl::HashOf(ContentsOf(*node));
}

bool Clocks::ByContents::operator()(const ClockNode* a, const ClockNode* b) const {
  return ContentsOf(*a) == ContentsOf(*b);
}

Clock Clocks::Allocate(ClockNode contents) {
  ClockNode* node =
      free_ != nullptr ? std::exchange(free_, free_->next_free) : &nodes_.emplace_back();
  *node = std::move(contents);
  node->owner = this;
  return Clock(node);
}

void Clocks::Free(ClockNode& node) {
  if (node.deferrals == 0) trees_.erase(&node);
  node.low = {};
  node.high = {};
  node.next_free = std::exchange(free_, &node);
}

Clock Clocks::Make(ClockKey first, int level, Time floor, Clock low, Clock high) {
  ClockNode node = {.first = first,
                    .floor = floor,
                    .latest = floor,
                    .low = std::move(low),
                    .high = std::move(high),
                    .level = static_cast<uint8_t>(level)};
  for (const ClockNode* child : {node.low.node_, node.high.node_}) {
    if (child == nullptr) continue;
    node.latest = std::max(node.latest, child->latest);
    node.weight = static_cast<uint8_t>(std::min(node.weight + child->weight, kHeavyTree));
  }
  if (const auto found = trees_.find(&node); found != trees_.end()) return Clock(*found);
  Clock clock = Allocate(std::move(node));
  trees_.insert(clock.node_);
  return clock;
}

// It adds the parts to one tree, which soon holds most of each. Those joins have been met before.
Clock Clocks::Settle(const Clock& clock) {
  if (!clock || clock->deferrals == 0) return clock;
  if (!clock->high) return clock->low;
  Clock whole;
  absl::flat_hash_set<Clock> met;
  for (std::vector<Clock> parts = {clock}; !parts.empty();) {
    const Clock part = std::move(parts.back());
    parts.pop_back();
    if (!part || !met.insert(part).second) continue;
    if (part->deferrals == 0) {
      whole = MergeTrees(whole, part);
    } else {
      parts.insert(parts.end(), {part->low, part->high});
    }
  }
  clock->low = whole;
  clock->high = {};
  return whole;
}

Clock Clocks::MergeTrees(const Clock& a, const Clock& b) {
  // The limit follows the largest join, so that filling the table again never empties it.
  if (merged_.size() > kJoinsRemembered + 16 * largest_join_) merged_.clear();
  const size_t before = merged_.size();
  Clock joined = Merge(a, b);
  largest_join_ = std::max(largest_join_, merged_.size() - before);
  return joined;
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
  if (a_spans_b) return MergeInto(a, b);
  if (b_spans_a) return MergeInto(b, a);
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
    return child && child->latest > floor ? child : Clock();
  };
  Clock low = merge_above_floor(a->low, b->low);
  Clock high = merge_above_floor(a->high, b->high);
  const auto is_result = [&](const Clock& node) {
    return node->floor == floor && node->low == low && node->high == high;
  };
  Clock result = is_result(a) ? a : b;
  if (!is_result(result)) result = Make(a->first, a->level, floor, std::move(low), std::move(high));
  if (heavy) merged_.emplace(std::pair(a, b), result);
  return result;
}

Clock Clocks::MergeInto(const Clock& outer, const Clock& inner) {
  const bool high = outer->InHighHalf(inner->first);
  const Clock& half = high ? outer->high : outer->low;
  Clock merged = Merge(half, inner);
  if (merged == half) return outer;
  if (high) return Make(outer->first, outer->level, outer->floor, outer->low, std::move(merged));
  return Make(outer->first, outer->level, outer->floor, std::move(merged), outer->high);
}

}  // namespace davit::null::check
