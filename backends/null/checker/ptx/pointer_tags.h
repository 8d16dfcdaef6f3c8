// What a value remembers of the variable that it points into, in registers and in memory.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_POINTER_TAGS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_POINTER_TAGS_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/null/checker/terms.h"
#include "native/executor/code.h"

namespace davit::null::check {

// One of these two, or else one of the launch's Extents.
using Tag = uint32_t;
inline constexpr Tag kUntagged = 0;
// Made from a pointer in a way that cannot be followed. It may be the distance between two
// variables, so whatever it is added to is mixed as well.
inline constexpr Tag kMixed = 1;
constexpr bool IsExtent(Tag tag) { return tag > kMixed; }

// One register's. Most hold no pointer, and then cost only the mask.
struct TagRow {
  static TagRow Filled(LaneMask lanes, Tag tag) {
    TagRow row = {lanes};
    row.tags.fill(tag);
    return row;
  }

  Tag operator[](uint32_t lane) const { return (tagged >> lane & 1) != 0 ? tags[lane] : kUntagged; }
  void Set(uint32_t lane, Tag tag) {
    tags[lane] = tag;
    tagged = (tagged & ~(LaneMask{1} << lane)) | LaneMask{tag != kUntagged} << lane;
  }
  void Fill(LaneMask lanes, Tag tag) {
    tagged &= ~lanes;
    if (tag != kUntagged) Take(lanes, Filled(lanes, tag));
  }
  void Take(LaneMask lanes, const TagRow& other) {
    const LaneMask taken = other.tagged & lanes;
    tagged = (tagged & ~lanes) | taken;
    if (taken == 0 || &other == this) return;
    if (taken == tagged && (taken & (taken - 1)) != 0) {
      tags = other.tags;
    } else {
      for (const uint32_t lane : native::EachLane(taken)) tags[lane] = other.tags[lane];
    }
  }
  bool AllAre(LaneMask lanes, Tag tag) const {
    if ((lanes & ~tagged) != 0) return false;
    Tag differences = 0;
    native::ForLanes(lanes, [&](uint32_t lane) { differences |= tags[lane] ^ tag; });
    return differences == 0;
  }

  LaneMask tagged = 0;
  PerLane<Tag> tags = {};
};

// A tag for each word, since a pointer into shared memory may have 32 bits, and a struct may be
// copied word by word. It reaches only as far as a tag has been stored.
class TagMemory {
 public:
  bool MayHaveTagsFrom(uint64_t offset) const { return offset / kWord < words_.size(); }

  Tag Load(uint64_t offset, uint64_t bytes) const {
    const Tag first = At(offset / kWord);
    const bool is_whole = bytes >= kWord && first == At((offset + bytes - 1) / kWord);
    return is_whole || (bytes < kWord && first == kUntagged) ? first : kMixed;
  }

  void Store(uint64_t offset, uint64_t bytes, Tag tag) {
    const uint64_t end = (offset + bytes + kWord - 1) / kWord;
    if (tag != kUntagged && end > words_.size()) words_.resize(end);
    if (tag != kUntagged && bytes < kWord) tag = kMixed;
    for (uint64_t word = offset / kWord; word < std::min<uint64_t>(end, words_.size()); ++word) {
      words_[word] = tag;
    }
  }

  void Copy(uint64_t to, uint64_t from, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes; done += kWord) {
      Store(to + done, kWord, At((from + done) / kWord));
    }
  }

  void ForgetFrom(uint64_t offset) {
    words_.resize(std::min<uint64_t>(words_.size(), (offset + kWord - 1) / kWord));
  }

 private:
  static constexpr uint64_t kWord = 4;

  Tag At(uint64_t word) const { return word < words_.size() ? words_[word] : kUntagged; }

  std::vector<Tag> words_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_POINTER_TAGS_H_
