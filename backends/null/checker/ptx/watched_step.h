// What the parts of the observer share: the state of a block, and the step at hand.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_WATCHED_STEP_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_WATCHED_STEP_H_

#include <cstdint>
#include <vector>

#include "backends/null/checker/checker.h"
#include "backends/null/checker/ptx/doubts.h"
#include "backends/null/checker/ptx/idioms.h"
#include "backends/null/checker/ptx/pending_copies.h"
#include "backends/null/checker/ptx/provenance.h"
#include "backends/null/checker/ptx/register_names.h"
#include "backends/null/checker/ptx/shortcuts.h"
#include "backends/null/checker/ptx/sites.h"
#include "backends/null/checker/ptx/step_facts.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"

namespace davit::null::check {

struct WatchedLaunch {
  Checker& checker;
  PtxSites& sites;
  const Provenance& provenance;
  const RegisterNames& registers;
  const std::vector<StepFacts>& facts;
  bool follows_values;  // False if uninitialised ones are not reported.
  bool has_swaps;       // Whether any step compares and swaps.
};

struct WatchedBlock {
  WatchedBlock(WatchedLaunch& owner, Checker::Group& own_group) : launch(owner), group(own_group) {}

  WatchedLaunch& launch;
  Checker::Group& group;
  std::vector<WarpDoubts> doubts;  // By warp.
  std::vector<WarpIdioms> idioms;  // Likewise.
  std::vector<Shortcuts> shortcuts;
  PendingCopies copies;
};

// One warp at one step.
struct WatchedStep {
  WatchedStep(WatchedBlock& owner, native::Warp& running, uint32_t step_index)
      : block(owner),
        checker(owner.launch.checker),
        group(owner.group),
        warp(running),
        doubts(owner.doubts[running.index]),
        index(step_index),
        step(running.code.steps[step_index]),
        facts(owner.launch.facts[step_index]) {}

  SiteId Site(uint32_t lane) const { return block.launch.sites.At(warp, index, lane); }
  uint32_t Local(uint32_t lane) const { return warp.index * kLanes + lane; }

  // A register's doubt, with an origin that the checker knows.
  Doubt Read(native::Slot slot, uint32_t lane) const;
  // Reports the lanes in which the register is uninitialised.
  void Uses(native::Slot slot, LaneMask lanes, Use use) const;
  void ClearResults(LaneMask lanes) const;
  WarpIdioms& idioms() const { return block.idioms[warp.index]; }

  WatchedBlock& block;
  Checker& checker;
  Checker::Group& group;
  native::Warp& warp;
  WarpDoubts& doubts;
  const uint32_t index;
  const native::Step& step;
  const StepFacts& facts;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_WATCHED_STEP_H_
