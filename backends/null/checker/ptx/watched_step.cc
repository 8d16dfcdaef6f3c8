#include "backends/null/checker/ptx/watched_step.h"

namespace davit::null::check {

Doubt WatchedStep::Read(native::Slot slot, uint32_t lane) const {
  Doubt doubt = doubts.Get(slot, lane);
  if (doubt.origin != Doubt::kUnwritten) return doubt;
  doubt.origin = checker.UnwrittenValue(group, Site(lane), Local(lane),
                                        block.launch.registers.Of(index, slot));
  return doubt;
}

void WatchedStep::Uses(native::Slot slot, LaneMask lanes, Use use) const {
  for (const uint32_t lane : native::EachLane(lanes & doubts.Lanes(slot))) {
    checker.UsesUninitialized(group, Site(lane), Local(lane), Read(slot, lane).origin, use);
  }
}

void WatchedStep::ClearResults(LaneMask lanes) const {
  for (uint32_t i = 0; i < step.results; ++i) doubts.Clear(step.result(i), lanes);
}

}  // namespace davit::null::check
