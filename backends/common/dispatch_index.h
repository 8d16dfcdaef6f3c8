// Finds, among many dispatches of one pipeline, the only one that a new dispatch could match.

#ifndef DAVIT_BACKENDS_COMMON_DISPATCH_INDEX_H_
#define DAVIT_BACKENDS_COMMON_DISPATCH_INDEX_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "backends/common/recording.h"
#include "backends/common/work.h"

namespace davit::backend {

// A sampled hash leads to a binary tree, whose forks each test one bit of input that told two
// members apart. So however many share a hash, a lookup ends at one. Not thread-safe.
class DispatchIndex {
 public:
  class Member;

 private:
  struct Fork;

  // Exactly one of `member` and `fork` is set.
  struct Link {
    Member* member = nullptr;
    Fork* fork = nullptr;
  };

  struct Fork {
    Fork* parent = nullptr;
    Place place;
    uint8_t bit = 0;  // A mask.
    std::array<Link, 2> sides;
    std::list<Fork>::iterator self;
  };

 public:
  // Remembers where its inputs last differed from others. Dispatches that nearly match tend to
  // differ in the same places, so that most are turned away without a full comparison.
  class Member {
   public:
    // Borrows the dispatch.
    Member(uint64_t hash, const HostDispatch& dispatch) : hash_(hash), dispatch_(&dispatch) {}
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;

    const HostDispatch& original() const { return *dispatch_; }

    void Remember(const InputDifference& difference) {
      Remember(difference.first);
      if (difference.last != difference.first) Remember(difference.last);
    }
    bool has_witnesses() const { return witness_count_ != 0; }

    // These two read `other`, which has the same shape, only around the remembered places.
    std::optional<Place> KnownDifference(const HostDispatch& other) const;
    uint64_t WitnessHash(const HostDispatch& other) const;

   private:
    friend class DispatchIndex;

    void Remember(Place place) { witnesses_[witness_count_++ % witnesses_.size()] = place; }
    absl::Span<const Place> witnesses() const {
      return absl::MakeConstSpan(witnesses_).subspan(0, witness_count_);
    }

    const uint64_t hash_;
    const HostDispatch* dispatch_;
    Fork* parent_ = nullptr;
    std::array<Place, 4> witnesses_;
    size_t witness_count_ = 0;
  };

  // Null if no member has that hash. It may differ from `dispatch` in any way, even in shape.
  Member* Nearest(uint64_t hash, const HostDispatch& dispatch) const;

  // These two borrow `member` until it is removed, and change nothing if they throw. The first is
  // for one that has no nearest; the second, for one whose nearest has its shape.
  void Add(Member& member);
  void AddBeside(Member& member, Member& nearest, Place difference);
  void Remove(Member& member);

 private:
  // The link that leads to `member` or to `fork`, from `parent` or from the root.
  Link& LinkTo(Link target, Fork* parent, uint64_t hash);

  absl::flat_hash_map<uint64_t, Link> roots_;
  std::list<Fork> forks_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_DISPATCH_INDEX_H_
