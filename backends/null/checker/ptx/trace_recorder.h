// Makes a trace of the steps that a warp runs unwatched.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_TRACE_RECORDER_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_TRACE_RECORDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/ptx/doubts.h"
#include "backends/null/checker/ptx/pointer_tags.h"
#include "backends/null/checker/ptx/provenance.h"
#include "backends/null/checker/ptx/step_facts.h"
#include "backends/null/checker/ptx/traces.h"
#include "backends/null/checker/ptx/uniform_rows.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"

namespace davit::null::check {

// A value is fixed if it comes from the trace's uniform inputs alone. One that comes from memory is
// not, even where all lanes happen to have it.
class TraceRecorder {
 public:
  // All outlive it. The trace starts where the warp's path is.
  TraceRecorder(native::Warp& warp, const WarpDoubts& doubts, UniformRows& rows,
                Provenance& provenance);

  // Before a step runs. False if the trace must end without it.
  bool Prepare(uint32_t index, const StepFacts& facts);
  // After that step has run unwatched.
  void Commit();

  Trace Finish() &&;

 private:
  enum class Source : uint8_t { kFixed, kPlain, kNeither };
  struct RowState {
    bool is_fixed = false;
    bool is_filled = false;  // A replay has its fixed value in every lane.
    bool is_output = false;
  };
  // What the step at hand adds, if it runs.
  struct Pending {
    uint32_t index = 0;
    bool is_skipped = false;  // By its guard.
    bool has_fixed_results = false;
    std::vector<Trace::UniformRow> uniform_inputs;
    std::vector<native::Slot> plain_inputs;
    std::vector<Trace::Work> work;
  };

  Trace::UniformRow UniformRowOf(native::Slot slot) const;
  Source Read(native::Slot slot);
  bool ReadByLane(const native::Step& step, uint32_t first);
  bool PrepareComputation(const native::Step& step, const StepFacts& facts);
  bool PrepareAccess(const native::Step& step);
  bool PrepareStep(const native::Step& step, const StepFacts& facts);

  native::Warp& warp_;
  const WarpDoubts& doubts_;
  UniformRows& rows_;
  const Provenance& provenance_;
  std::span<const TagRow> tags_;
  Trace trace_;
  Pending pending_;
  absl::flat_hash_map<native::Slot, RowState> states_;
  absl::flat_hash_map<uint32_t, Tag> reached_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_TRACE_RECORDER_H_
