// Repeats a trace in place of its steps.

#include <algorithm>
#include <cstdint>

#include "backends/null/checker/ptx/shortcuts.h"
#include "backends/null/checker/ptx/stack_moves.h"
#include "backends/null/checker/ptx/traces.h"

namespace davit::null::check {

bool Shortcuts::Fits(const Trace& trace) {
  const LaneMask lanes = warp_.path.lanes;
  if (trace.lanes != lanes || trace.shapes != provenance_.shapes()) return false;
  const uint32_t first = native::FirstLane(lanes);
  for (const auto& [slot, tag, value] : trace.uniform_inputs) {
    if (!rows_.IsUniform(slot, lanes) || warp_.Read(slot)[first] != value ||
        tags_[slot][first] != tag || (doubts_.Lanes(slot) & lanes) != 0) {
      return false;
    }
  }
  for (const native::Slot slot : trace.plain_inputs) {
    rows_.Widen(slot);
    if (((doubts_.Lanes(slot) | tags_[slot].tagged) & lanes) != 0) return false;
  }
  return std::ranges::all_of(trace.plain_words, [&](const auto& range) {
    return words_.Has(lanes, range.first, range.second);
  });
}

void Shortcuts::Replay(const Trace& trace) {
  const LaneMask lanes = trace.lanes;
  for (const native::Slot slot : trace.outputs) OverwriteWithPlain(slot, lanes);
  const native::Step* const steps = warp_.code.steps.data();
  for (const auto& [kind, index, value, target] : trace.work) {
    switch (kind) {
      case Trace::Work::Kind::kFill:
        native::FillLanes(warp_.Write(index), lanes, value);
        break;
      case Trace::Work::Kind::kCompute:
        steps[index].run(steps[index], warp_, lanes);
        break;
      case Trace::Work::Kind::kAccess:
        MoveInStacks(steps[index], facts_[index], warp_, lanes, value);
        break;
      case Trace::Work::Kind::kLoad:
        LoadElement(facts_[index], warp_, target, lanes, value);
        break;
    }
  }
  const uint32_t first = native::FirstLane(lanes);
  for (const auto& [slot, tag, value] : trace.uniform_outputs) {
    rows_.OverwriteFirst(slot, lanes);
    warp_.Write(slot)[first] = value;
    tags_[slot].Set(first, tag);
  }
  for (const auto& [step, tag] : trace.reached) provenance_.NoteReached(step, tag);
}

}  // namespace davit::null::check
