// Runs the steps in which the checker can find nothing, without showing them to it. Most of code
// from -G is such: counters and addresses that are the same in every lane, and local variables.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_SHORTCUTS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_SHORTCUTS_H_

#include <cstdint>
#include <span>

#include "backends/null/checker/ptx/doubts.h"
#include "backends/null/checker/ptx/plain_words.h"
#include "backends/null/checker/ptx/pointer_tags.h"
#include "backends/null/checker/ptx/provenance.h"
#include "backends/null/checker/ptx/step_facts.h"
#include "backends/null/checker/ptx/traces.h"
#include "backends/null/checker/ptx/uniform_rows.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"

namespace davit::null::check {

// For one warp of one block. Its rows are up to date only where a watched step names them.
class Shortcuts {
 public:
  // All outlive it. `facts` are by step.
  Shortcuts(native::Warp& warp, WarpDoubts& doubts, Provenance& provenance, Traces& traces,
            std::span<const StepFacts> facts);

  // Runs up to `most` steps of the warp's path, and gives their count. It stops at the path's end,
  // or before a step that must be watched. A step whose guard lets no lane through is not counted.
  uint64_t Run(uint64_t most);

  // For a step that is watched: the lanes that its guard lets through; then, if there are any, a
  // call just before it runs; and one for each lane's access other than a load.
  LaneMask GuardedLanes(const native::Step& step);
  void BeforeWatched(const native::Step& step, LaneMask lanes);
  void NoteWrite(uint32_t lane, uint64_t generic, uint32_t bytes, bool takes_place);

 private:
  // What any of a step's sources has, from `first` on.
  struct Marks {
    LaneMask doubtful = 0;
    LaneMask tagged = 0;
  };
  Marks MarksOf(const native::Step& step, uint32_t first) const;

  void WidenSources(const native::Step& step, uint32_t first);
  void OverwriteResults(const native::Step& step, LaneMask lanes);
  void OverwriteWithPlain(native::Slot slot, LaneMask lanes) {
    rows_.Overwrite(slot, lanes);
    doubts_.Clear(slot, lanes);
    tags_[slot].tagged &= ~lanes;
  }
  void ForgetFrames(LaneMask lanes);

  // Each is as Run, but may stop sooner.
  uint64_t RunSteps(uint64_t most);
  uint64_t RunTrace(Traces::Start& start, uint64_t most);
  uint64_t Record(Traces::Start& start, uint64_t most);

  // shortcuts_replay.cc
  bool Fits(const Trace& trace);
  void Replay(const Trace& trace);  // Just after Fits.

  // Each gives false, with nothing run, if the step must be watched.
  bool TryNext(uint64_t& count);  // Adds to it as Run does.
  bool TryStep(uint32_t index, const native::Step& step, LaneMask lanes);
  bool TryUniform(uint32_t index, const native::Step& step, LaneMask lanes);
  bool TryByLane(uint32_t index, const native::Step& step, LaneMask lanes);
  bool TryAccess(uint32_t index, const native::Step& step, LaneMask lanes);

  native::Warp& warp_;
  WarpDoubts& doubts_;
  Provenance& provenance_;
  Traces& traces_;
  std::span<const StepFacts> facts_;
  std::span<TagRow> tags_;
  UniformRows rows_;
  PlainWords words_;
  LaneMask stores_plain_ = 0;  // The lanes in which the watched step does.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_SHORTCUTS_H_
