#include "backends/null/checker/ptx/trace_recorder.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "backends/null/checker/ptx/stack_moves.h"
#include "native/executor/role.h"

namespace davit::null::check {
namespace {

// A trace this long ends before it depends on one more value, such as an outer loop's counter.
constexpr uint32_t kStepsOfASettledTrace = 256;

using WordRanges = std::vector<std::pair<uint64_t, uint64_t>>;

WordRanges JoinedRanges(WordRanges ranges) {
  std::ranges::sort(ranges);
  WordRanges joined;
  for (const auto& [begin, end] : ranges) {
    if (joined.empty() || begin > joined.back().second) joined.emplace_back(begin, end);
    joined.back().second = std::max(joined.back().second, end);
  }
  return joined;
}

// Whether `second` only copies the one element that `first` loads.
bool CopiesLoad(const native::Code& code, const Trace::Work& first, const Trace::Work& second) {
  if (first.kind != Trace::Work::Kind::kAccess || second.kind != Trace::Work::Kind::kCompute) {
    return false;
  }
  const native::Step& load = code.steps[first.index];
  const native::Step& copy = code.steps[second.index];
  return load.results == 1 && copy.role == native::Role::kOffset && copy.immediate == 0 &&
         copy.source() == load.result();
}

// -G copies what it loads. Where nothing else reads the first register, the load goes to the
// second.
void FoldCopies(const native::Code& code, Trace& trace) {
  absl::flat_hash_set<native::Slot> dead;  // After the work at hand.
  for (const Trace::UniformRow& row : trace.uniform_outputs) dead.insert(row.slot);
  std::vector<Trace::Work> kept;  // Last first.
  for (size_t left = trace.work.size(); left != 0;) {
    const Trace::Work& work = kept.emplace_back(trace.work[--left]);
    if (work.kind == Trace::Work::Kind::kFill) {
      dead.insert(work.index);
      continue;
    }
    const native::Step& step = code.steps[work.index];
    const bool folds = left != 0 && CopiesLoad(code, trace.work[left - 1], work) &&
                       (step.source() == step.result() || dead.contains(step.source()));
    for (uint32_t i = 0; i < step.results; ++i) dead.insert(step.result(i));
    if (folds) {
      const Trace::Work& load = trace.work[--left];
      kept.back() = {Trace::Work::Kind::kLoad, load.index, load.value, step.result()};
    } else {
      for (uint32_t i = 0; i < step.sources; ++i) dead.erase(step.source(i));
    }
  }
  trace.work.assign(kept.rbegin(), kept.rend());
}

}  // namespace

TraceRecorder::TraceRecorder(native::Warp& warp, const WarpDoubts& doubts, UniformRows& rows,
                             Provenance& provenance)
    : warp_(warp),
      doubts_(doubts),
      rows_(rows),
      provenance_(provenance),
      tags_(provenance.RowsOf(warp)) {
  trace_.lanes = warp.path.lanes;
  trace_.shapes = provenance.shapes();
}

Trace::UniformRow TraceRecorder::UniformRowOf(native::Slot slot) const {
  const uint32_t first = native::FirstLane(trace_.lanes);
  return {slot, tags_[slot][first], warp_.Read(slot)[first]};
}

TraceRecorder::Source TraceRecorder::Read(native::Slot slot) {
  if (!IsRow(slot)) return Source::kFixed;
  if (const auto found = states_.find(slot); found != states_.end()) {
    return found->second.is_fixed ? Source::kFixed : Source::kPlain;
  }
  if ((doubts_.Lanes(slot) & trace_.lanes) != 0) return Source::kNeither;
  if (rows_.IsUniform(slot, trace_.lanes)) {
    pending_.uniform_inputs.push_back(UniformRowOf(slot));
    return Source::kFixed;
  }
  if ((tags_[slot].tagged & trace_.lanes) != 0) return Source::kNeither;
  pending_.plain_inputs.push_back(slot);
  return Source::kPlain;
}

// The sources from `first` on, for work that a replay does again.
bool TraceRecorder::ReadByLane(const native::Step& step, uint32_t first) {
  for (uint32_t i = first; i < step.sources; ++i) {
    const native::Slot slot = step.source(i);
    const Source source = Read(slot);
    if (source == Source::kNeither) return false;
    if (source == Source::kPlain || !IsRow(slot)) continue;
    const Trace::UniformRow row = UniformRowOf(slot);
    if (row.tag != kUntagged) return false;
    const auto found = states_.find(slot);
    if (found != states_.end() && found->second.is_filled) continue;
    pending_.work.push_back({Trace::Work::Kind::kFill, slot, row.value});
  }
  return true;
}

bool TraceRecorder::PrepareComputation(const native::Step& step, const StepFacts& facts) {
  const bool makes_pointer = provenance_.MakesPointer(pending_.index);
  bool is_fixed =
      facts.may_be_uniform && (!makes_pointer || Read(native::kFrameSlot) == Source::kFixed);
  for (uint32_t i = 0; is_fixed && i < step.sources; ++i) {
    is_fixed = Read(step.source(i)) == Source::kFixed;
  }
  pending_.has_fixed_results = is_fixed;
  if (is_fixed) return true;
  if (makes_pointer || facts.divides || !ReadByLane(step, 0)) return false;
  pending_.work.push_back({Trace::Work::Kind::kCompute, pending_.index});
  return true;
}

bool TraceRecorder::PrepareAccess(const native::Step& step) {
  // The frame tells which variable a name means.
  if (Read(step.source()) != Source::kFixed || Read(native::kFrameSlot) != Source::kFixed ||
      !ReadByLane(step, 1)) {
    return false;
  }
  pending_.work.push_back({Trace::Work::Kind::kAccess, pending_.index,
                           LocalAddressOf(step, warp_, native::FirstLane(trace_.lanes))});
  return true;
}

bool TraceRecorder::PrepareStep(const native::Step& step, const StepFacts& facts) {
  if (step.guard != native::kSinkSlot) {
    if (Read(step.guard) != Source::kFixed) return false;
    pending_.is_skipped = ((UniformRowOf(step.guard).value & 1) != 0) == step.guard_negated;
    if (pending_.is_skipped) return true;
  }
  switch (step.role) {
    case native::Role::kArithmetic:
    case native::Role::kOffset:
    case native::Role::kPack:
    case native::Role::kUnpack:
      return PrepareComputation(step, facts);
    case native::Role::kLoad:
    case native::Role::kStore:
      return PrepareAccess(step);
    default:
      return step.role == native::Role::kJump;
  }
}

bool TraceRecorder::Prepare(uint32_t index, const StepFacts& facts) {
  pending_ = {};
  pending_.index = index;
  return trace_.steps < Trace::kMostSteps && PrepareStep(warp_.code.steps[index], facts) &&
         (trace_.steps < kStepsOfASettledTrace || pending_.uniform_inputs.empty());
}

void TraceRecorder::Commit() {
  const native::Step& step = warp_.code.steps[pending_.index];
  trace_.furthest_step = std::max(trace_.furthest_step, pending_.index);
  for (const Trace::UniformRow& row : pending_.uniform_inputs) {
    if (states_.emplace(row.slot, RowState{.is_fixed = true}).second) {
      trace_.uniform_inputs.push_back(row);
    }
  }
  for (const native::Slot slot : pending_.plain_inputs) {
    if (states_.emplace(slot, RowState()).second) trace_.plain_inputs.push_back(slot);
  }
  if (pending_.is_skipped) return;
  ++trace_.steps;
  for (const Trace::Work& work : pending_.work) {
    trace_.work.push_back(work);
    if (work.kind == Trace::Work::Kind::kFill) states_[work.index].is_filled = true;
    if (work.kind != Trace::Work::Kind::kAccess) continue;
    trace_.plain_words.emplace_back(work.value, work.value + step.access.bytes);
    if (const Tag tag = provenance_.JustReached(native::FirstLane(trace_.lanes)); IsExtent(tag)) {
      reached_[work.index] = tag;
    }
  }
  if (step.role == native::Role::kJump && step.immediate <= pending_.index) ++trace_.iterations;
  for (uint32_t i = 0; i < step.results; ++i) {
    if (step.result(i) == native::kSinkSlot) continue;
    states_[step.result(i)] = {.is_fixed = pending_.has_fixed_results, .is_output = true};
  }
}

Trace TraceRecorder::Finish() && {
  for (const auto& [slot, state] : states_) {
    if (!state.is_output) continue;
    trace_.outputs.push_back(slot);
    if (state.is_fixed) trace_.uniform_outputs.push_back(UniformRowOf(slot));
  }
  FoldCopies(warp_.code, trace_);
  trace_.plain_words = JoinedRanges(std::move(trace_.plain_words));
  trace_.reached.assign(reached_.begin(), reached_.end());
  trace_.next_step = warp_.path.step;
  return std::move(trace_);
}

}  // namespace davit::null::check
