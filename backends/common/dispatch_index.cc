#include "backends/common/dispatch_index.h"

#include <algorithm>
#include <cstring>

#include "base/fingerprint.h"

namespace davit::backend {
namespace {

// Zero outside the inputs, where a collision of hashes could lead.
uint8_t InputByte(const HostDispatch& dispatch, Place place) {
  if (place.slot >= dispatch.bindings.size()) return 0;
  const HostBinding& binding = dispatch.bindings[place.slot];
  if (!binding.has_input() || place.offset >= binding.size) return 0;
  return static_cast<const uint8_t*>(binding.input)[place.offset];
}

// The aligned bytes around a place, since a number that changes one of them will change the others.
using InputWord = std::array<uint8_t, 8>;

uint64_t WordStart(Place place) { return place.offset - place.offset % sizeof(InputWord); }

InputWord WordAround(const HostDispatch& dispatch, Place place) {
  const HostBinding& binding = dispatch.bindings[place.slot];
  const uint64_t start = WordStart(place);
  InputWord word = {};
  std::memcpy(word.data(), static_cast<const uint8_t*>(binding.input) + start,
              std::min<uint64_t>(word.size(), binding.size - start));
  return word;
}

}  // namespace

std::optional<Place> DispatchIndex::Member::KnownDifference(const HostDispatch& other) const {
  for (const Place& place : witnesses()) {
    const InputWord own = WordAround(*dispatch_, place);
    const InputWord theirs = WordAround(other, place);
    if (own == theirs) continue;
    const auto within = std::ranges::mismatch(own, theirs).in1 - own.begin();
    return Place{place.slot, WordStart(place) + static_cast<uint64_t>(within)};
  }
  return std::nullopt;
}

uint64_t DispatchIndex::Member::WitnessHash(const HostDispatch& other) const {
  std::array<InputWord, std::tuple_size_v<decltype(witnesses_)>> words = {};
  std::ranges::transform(witnesses(), words.begin(),
                         [&](Place place) { return WordAround(other, place); });
  return FingerprintOf(words.data(), sizeof(words)).low;
}

DispatchIndex::Member* DispatchIndex::Nearest(uint64_t hash, const HostDispatch& dispatch) const {
  const auto root = roots_.find(hash);
  if (root == roots_.end()) return nullptr;
  Link link = root->second;
  while (const Fork* fork = link.fork) {
    link = fork->sides[(InputByte(dispatch, fork->place) & fork->bit) != 0 ? 1 : 0];
  }
  return link.member;
}

void DispatchIndex::Add(Member& member) { roots_.emplace(member.hash_, Link{.member = &member}); }

void DispatchIndex::AddBeside(Member& member, Member& nearest, Place difference) {
  const uint8_t byte = InputByte(member.original(), difference);
  const unsigned changed = byte ^ InputByte(nearest.original(), difference);
  Fork& fork = forks_.emplace_front();
  fork.self = forks_.begin();
  fork.parent = nearest.parent_;
  fork.place = difference;
  fork.bit = static_cast<uint8_t>(changed & -changed);
  const size_t side = (byte & fork.bit) != 0 ? 1 : 0;
  fork.sides[side].member = &member;
  fork.sides[1 - side].member = &nearest;
  LinkTo({.member = &nearest}, nearest.parent_, member.hash_) = {.fork = &fork};
  member.parent_ = &fork;
  nearest.parent_ = &fork;
  member.Remember(difference);
}

void DispatchIndex::Remove(Member& member) {
  Fork* fork = member.parent_;
  if (fork == nullptr) {
    roots_.erase(member.hash_);
    return;
  }
  const Link sibling = fork->sides[fork->sides[0].member == &member ? 1 : 0];
  (sibling.fork != nullptr ? sibling.fork->parent : sibling.member->parent_) = fork->parent;
  LinkTo({.fork = fork}, fork->parent, member.hash_) = sibling;
  member.parent_ = nullptr;
  forks_.erase(fork->self);
}

DispatchIndex::Link& DispatchIndex::LinkTo(Link target, Fork* parent, uint64_t hash) {
  if (parent == nullptr) return roots_.find(hash)->second;
  const Link& first = parent->sides[0];
  return parent->sides[first.member == target.member && first.fork == target.fork ? 0 : 1];
}

}  // namespace davit::backend
