// The earlier accesses to memory that a later one may race with.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACE_SHADOW_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACE_SHADOW_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/race_order.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// What the accesses of one instruction by one workgroup have in common.
struct Stamp {
  ClockKey group = 0;  // The key of its first invocation.
  Time time = 0;
  SiteId site = 0;
  Action action = Action::kRead;

  bool operator==(const Stamp&) const = default;
};

// One access: the place of its stamp in a sheet, and then kLocalBits. Zero is none.
using Witness = uint32_t;

// The accesses of one kind to one page. It has a cell for each piece of the page, as large as the
// accesses allow. A cell has a witness in each of the sheet's planes, filled from the first.
class Sheet {
 public:
  static constexpr uint32_t kBytes = 1024;

  // Readies it for accesses whose offsets and sizes are multiples of 2^shift. Gives the witness of
  // the workgroup's first invocation, and may renumber the others.
  Witness Open(const Stamp& stamp, int shift) {
    if (shift < shift_) Refine(shift);
    if (stamps_.empty() || stamps_.back() != stamp) AddStamp(stamp);
    return static_cast<Witness>(stamps_.size() << kLocalBits);
  }
  void AddPlane();
  void Clear();
  void Forget(uint32_t offset, uint32_t bytes);

  int shift() const { return shift_; }  // A cell covers 2^shift bytes.
  uint32_t cells() const { return kBytes >> shift_; }
  uint32_t planes() const { return planes_; }
  Witness* plane(uint32_t index) { return witnesses_.data() + size_t{index} * cells(); }
  const Witness* plane(uint32_t index) const { return witnesses_.data() + size_t{index} * cells(); }

  const Stamp& StampOf(Witness witness) const { return stamps_[(witness >> kLocalBits) - 1]; }
  ClockKey InvocationOf(Witness witness) const {
    return StampOf(witness).group + witness % kMostInvocations;
  }
  Time latest() const { return latest_; }
  bool IsAllBy(ClockKey group) const { return !mixed_ && stamps_.back().group == group; }
  uint64_t bytes() const;

 private:
  static constexpr int kWidestShift = 4;
  static constexpr uint32_t kFewestStamps = 64;

  void Refine(int shift);
  void AddStamp(const Stamp& stamp);
  void DropUnusedStamps();

  std::vector<Witness> witnesses_;
  std::vector<Stamp> stamps_;
  Time latest_ = 0;
  uint32_t most_stamps_ = kFewestStamps;
  uint32_t planes_ = 0;
  int shift_ = kWidestShift;
  bool mixed_ = false;  // Its stamps are of several workgroups.
};

// Accesses of one kind conflict with the same others, so a later one can stand for an earlier one.
inline constexpr size_t kAccessKinds = 10;

struct ShadowPage {
  uint32_t kinds = 0;  // A bit for each sheet that it has.
  std::array<std::unique_ptr<Sheet>, kAccessKinds> sheets;
};

// The pages of one space. Each is made when it is first touched, and stays where it is.
class RaceShadow {
 public:
  ShadowPage& PageAt(uint64_t position) {
    const uint64_t number = position / Sheet::kBytes;
    Recent& recent = recent_[(number ^ number / kRecent) % kRecent];
    if (recent.number != number) recent = {number, &Find(number)};
    return *recent.page;
  }
  void Forget(uint64_t position, uint64_t bytes);
  uint64_t bytes() const;

 private:
  static constexpr size_t kRecent = 64;
  struct Recent {
    uint64_t number = ~uint64_t{0};
    ShadowPage* page = nullptr;
  };

  ShadowPage& Find(uint64_t number);

  std::array<Recent, kRecent> recent_;
  absl::flat_hash_map<uint64_t, std::unique_ptr<ShadowPage>> pages_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACE_SHADOW_H_
