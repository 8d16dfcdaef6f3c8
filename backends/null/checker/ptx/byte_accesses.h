// Tells the checker of reads and writes, with an origin for each byte. A struct is often moved in
// words that hold both members and padding.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_BYTE_ACCESSES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_BYTE_ACCESSES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backends/null/checker/ptx/doubts.h"
#include "backends/null/checker/ptx/watched_step.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// Lanes that reach one space, in bounds.
struct Reached {
  Space space = Space::kBuffer;
  LaneMask lanes = 0;
  PerLane<uint64_t> positions = {};
};

// What each lane moves between its registers and memory.
class MovedBytes {
 public:
  static constexpr uint32_t kMost = 32;

  void Reset(uint32_t bytes) {
    bytes_ = bytes;
    doubtful_ = 0;
  }
  LaneMask doubtful() const { return doubtful_; }
  LaneMask PartlyDoubtful() const;

  // These take up to eight bytes at `offset`. A byte that is partly initialised counts as wholly
  // so, which is what a bit-field needs.
  Doubt DoubtAt(uint32_t lane, uint32_t offset, uint32_t bytes) const;
  void Put(uint32_t lane, uint32_t offset, uint32_t bytes, uint64_t value, const Doubt& doubt = {});
  void PutRow(LaneMask lanes, uint32_t offset, uint32_t bytes, const native::Row& values);
  // None unless every one of the bytes is uninitialised.
  Origin OriginOfAll(uint32_t lane, uint32_t offset, uint32_t bytes) const;
  // Makes it `bytes` long: these values, and then zeros. Its origins stay.
  void Fill(uint32_t lane, std::span<const std::byte> values, uint32_t bytes);

  // Adds the origins of what is read.
  void ReadFrom(const WatchedStep& at, const Reached& reached);
  // In a buffer, only a value of `element` bytes that are all uninitialised is a fault.
  void WriteTo(const WatchedStep& at, const Reached& reached, uint32_t element) const;

 private:
  void SetOrigin(uint32_t lane, uint32_t offset, Origin origin);
  void Write(const WatchedStep& at, const Reached& reached, LaneMask lanes, uint32_t offset,
             uint32_t bytes, const Origin* origins) const;

  uint32_t bytes_ = 0;
  LaneMask doubtful_ = 0;  // Only these lanes' origins are set.
  PerLane<std::array<std::byte, kMost>> values_ = {};
  PerLane<std::array<Origin, kMost>> origins_ = {};
};

// With the step's scope and order. `reached` has some lanes, and outlives the result.
Accesses AccessesOf(const WatchedStep& at, const Reached& reached, Action action, uint32_t bytes);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_BYTE_ACCESSES_H_
