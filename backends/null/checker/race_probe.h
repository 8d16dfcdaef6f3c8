// Checks one instruction's accesses against the earlier ones, and records them.
//
// A cell keeps, for each kind of access, witnesses that no later access of the kind follows. Where
// only whole barriers give order, they nest, and the two witnesses that lie farthest apart stand
// for all: whatever follows both follows the rest. Under any other order no fixed number does.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACE_PROBE_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACE_PROBE_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/race_flags.h"
#include "backends/null/checker/race_order.h"
#include "backends/null/checker/race_shadow.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// An earlier access that races with a lane's.
struct Clash {
  uint32_t lane = 0;
  uint64_t position = 0;
  ClockKey invocation = 0;
  Stamp stamp;
};

class Probe {
 public:
  // `nested` tells that only whole barriers have given order so far.
  Probe(const Accesses& accesses, const GroupOrder& order, const GroupFlags& flags,
        RaceShadow& shadow, bool nested, absl::FunctionRef<void(const Clash&)> report);

  void Run(LaneMask lanes, Time time);

 private:
  // Some lanes' accesses to one page.
  struct Visit {
    LaneMask lanes = 0;
    uint64_t page = 0;  // Its first position.
    uint32_t bytes = 0;
    int shift = 0;  // The offsets and `bytes` are multiples of 2^shift.
    PerLane<uint32_t> offsets;
  };

  void RunAcrossPages(uint32_t lane);
  void Run(const Visit& visit);
  bool MayRace(const Sheet& sheet) const;
  void Check(const Visit& visit, LaneMask lanes, const Sheet& sheet, size_t kind);
  bool Report(const Visit& visit, uint32_t lane, uint32_t cell, const Sheet& sheet, size_t kind,
              Witness witness);
  bool KeepsValue(uint32_t lane, uint64_t position) const;
  void Record(const Visit& visit, Sheet& sheet, Witness first);
  bool IsCovered(const Sheet& sheet, uint32_t cell) const;
  void Keep(Sheet& sheet, uint32_t cell, Witness witness, ClockKey self) const;
  uint32_t DropFollowed(Sheet& sheet, uint32_t cell, ClockKey self, bool only_near) const;

  const Accesses& accesses_;
  const GroupOrder& order_;
  const GroupFlags& flags_;
  RaceShadow& shadow_;
  const absl::FunctionRef<void(const Clash&)> report_;
  const size_t kind_;
  const uint32_t most_witnesses_;
  const ClockKey first_lane_;
  // Sheets that are older are as good as empty: a barrier has retired their workgroup memory.
  const Time horizon_;
  Stamp stamp_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACE_PROBE_H_
