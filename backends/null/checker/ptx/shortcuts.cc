#include "backends/null/checker/ptx/shortcuts.h"

#include <algorithm>
#include <utility>

#include "backends/null/checker/ptx/stack_moves.h"
#include "backends/null/checker/ptx/trace_recorder.h"
#include "native/executor/role.h"

namespace davit::null::check {

Shortcuts::Shortcuts(native::Warp& warp, WarpDoubts& doubts, Provenance& provenance, Traces& traces,
                     std::span<const StepFacts> facts)
    : warp_(warp),
      doubts_(doubts),
      provenance_(provenance),
      traces_(traces),
      facts_(facts),
      tags_(provenance.RowsOf(warp)),
      rows_(warp, tags_) {}

inline Shortcuts::Marks Shortcuts::MarksOf(const native::Step& step, uint32_t first) const {
  Marks marks;
  for (uint32_t i = first; i < step.sources; ++i) {
    if (!IsRow(step.source(i))) continue;
    marks.doubtful |= doubts_.Lanes(step.source(i));
    marks.tagged |= tags_[step.source(i)].tagged;
  }
  return marks;
}

inline void Shortcuts::WidenSources(const native::Step& step, uint32_t first) {
  for (uint32_t i = first; i < step.sources; ++i) {
    if (IsRow(step.source(i))) rows_.Widen(step.source(i));
  }
}

// With plain values.
inline void Shortcuts::OverwriteResults(const native::Step& step, LaneMask lanes) {
  for (uint32_t i = 0; i < step.results; ++i) OverwriteWithPlain(step.result(i), lanes);
}

inline bool Shortcuts::TryUniform(uint32_t index, const native::Step& step, LaneMask lanes) {
  const StepFacts& facts = facts_[index];
  if (!facts.may_be_uniform) return false;
  LaneMask tagged = 0;
  for (uint32_t i = 0; i < step.sources; ++i) {
    const native::Slot slot = step.source(i);
    if (!IsRow(slot)) continue;
    if ((doubts_.Lanes(slot) & lanes) != 0 || !rows_.IsUniform(slot, lanes)) return false;
    tagged |= tags_[slot].tagged;
  }
  const uint32_t first = native::FirstLane(lanes);
  if (facts.divides && (warp_.Read(step.source(1))[first] & LowBits(facts.source_bits[1])) == 0) {
    return false;
  }
  const LaneMask one = native::LaneBit(first);
  const bool has_pointer = (tagged & one) != 0 || provenance_.MakesPointer(index);
  for (uint32_t i = 0; i < step.results; ++i) {
    const native::Slot slot = step.result(i);
    if (slot == native::kSinkSlot) continue;
    rows_.OverwriteFirst(slot, lanes);
    doubts_.Clear(slot, lanes);
    if (!has_pointer) tags_[slot].tagged &= ~lanes;
  }
  if (has_pointer) provenance_.Before(index, warp_, one);
  step.run(step, warp_, one);
  return true;
}

bool Shortcuts::TryByLane(uint32_t index, const native::Step& step, LaneMask lanes) {
  WidenSources(step, 0);
  const Marks marks = MarksOf(step, 0);
  if ((marks.doubtful & lanes) != 0 || facts_[index].divides) return false;
  if ((marks.tagged & lanes) == 0 && !provenance_.MakesPointer(index)) {
    OverwriteResults(step, lanes);
  } else {
    for (uint32_t i = 0; i < step.results; ++i) {
      rows_.Overwrite(step.result(i), lanes);
      doubts_.Clear(step.result(i), lanes);
    }
    provenance_.Before(index, warp_, lanes);
  }
  step.run(step, warp_, lanes);
  return true;
}

// For plain words that lie at the same place in each lane's stack.
bool Shortcuts::TryAccess(uint32_t index, const native::Step& step, LaneMask lanes) {
  const native::Slot base = step.source();
  if (facts_[index].private_element == 0 || !IsRow(base) || (doubts_.Lanes(base) & lanes) != 0 ||
      !rows_.IsUniform(base, lanes)) {
    return false;
  }
  const uint32_t first = native::FirstLane(lanes);
  const uint64_t offset = LocalAddressOf(step, warp_, first);
  if (offset >= native::kArgumentsAddress || (offset & (step.access.alignment - 1)) != 0 ||
      !words_.Has(lanes, offset, offset + step.access.bytes) ||
      !provenance_.StaysWithin(index, warp_, first, native::kLocalWindow + offset)) {
    return false;
  }
  if (step.role == native::Role::kLoad) {
    OverwriteResults(step, lanes);
  } else {
    WidenSources(step, 1);
    const Marks marks = MarksOf(step, 1);
    if (((marks.doubtful | marks.tagged) & lanes) != 0) return false;
  }
  MoveInStacks(step, facts_[index], warp_, lanes, offset);
  return true;
}

inline bool Shortcuts::TryStep(uint32_t index, const native::Step& step, LaneMask lanes) {
  switch (step.role) {
    case native::Role::kArithmetic:
    case native::Role::kOffset:
    case native::Role::kPack:
    case native::Role::kUnpack:
      return TryUniform(index, step, lanes) || TryByLane(index, step, lanes);
    case native::Role::kLoad:
    case native::Role::kStore:
      return TryAccess(index, step, lanes);
    case native::Role::kJump:
      step.run(step, warp_, lanes);
      return true;
    default:
      return false;
  }
}

[[gnu::always_inline]] inline bool Shortcuts::TryNext(uint64_t& count) {
  const uint32_t index = warp_.path.step;
  const native::Step& step = warp_.code.steps[index];
  LaneMask lanes = warp_.path.lanes;
  if (step.guard != native::kSinkSlot) {
    if ((doubts_.Lanes(step.guard) & lanes) != 0) return false;
    lanes = GuardedLanes(step);
  }
  ++warp_.path.step;
  if (lanes == 0) return true;
  if (!TryStep(index, step, lanes)) {
    warp_.path.step = index;
    return false;
  }
  ++count;
  return true;
}

uint64_t Shortcuts::RunSteps(uint64_t most) {
  uint64_t count = 0;
  while (count < most && warp_.PathGoesOn()) {
    if (!TryNext(count)) break;
  }
  return count;
}

uint64_t Shortcuts::Record(Traces::Start& start, uint64_t most) {
  TraceRecorder recorder(warp_, doubts_, rows_, provenance_);
  uint64_t count = 0;
  while (count < most && warp_.PathGoesOn() &&
         recorder.Prepare(warp_.path.step, facts_[warp_.path.step]) && TryNext(count)) {
    recorder.Commit();
  }
  traces_.Add(start, std::move(recorder).Finish());
  return count;
}

uint64_t Shortcuts::RunTrace(Traces::Start& start, uint64_t most) {
  const auto trace =
      std::ranges::find_if(start.traces, [this](const Trace& each) { return Fits(each); });
  if (trace == start.traces.end()) return traces_.MayRecord(start) ? Record(start, most) : 0;
  if (trace->steps > most ||
      !warp_.TrySkip(trace->furthest_step, trace->iterations, trace->next_step)) {
    return 0;
  }
  Replay(*trace);
  Traces::NoteReplay(start);
  return trace->steps;
}

uint64_t Shortcuts::Run(uint64_t most) {
  uint64_t count = 0;
  while (Traces::Start* const start = traces_.At(warp_.path.step)) {
    const uint64_t traced = RunTrace(*start, most - count);
    if (traced == 0) break;
    count += traced;
    if (!warp_.PathGoesOn()) return count;
  }
  const uint32_t first = warp_.path.step;
  const uint64_t rest = RunSteps(most - count);
  if (rest >= Trace::kLeastSteps) traces_.NoteLongRun(first);
  return count + rest;
}

LaneMask Shortcuts::GuardedLanes(const native::Step& step) {
  const LaneMask lanes = warp_.path.lanes;
  if (step.guard == native::kSinkSlot) return lanes;
  if (!rows_.IsUniform(step.guard, lanes)) return warp_.GuardedLanes(step);
  const bool holds = (warp_.Read(step.guard)[native::FirstLane(lanes)] & 1) != 0;
  return holds != step.guard_negated ? lanes : 0;
}

void Shortcuts::BeforeWatched(const native::Step& step, LaneMask lanes) {
  using enum native::Role;
  if (step.role == kCall || step.role == kReturn) rows_.WidenAndForgetAll();
  if (step.role == kReturn) ForgetFrames(lanes);
  if (step.role == kRestoreStack) words_.ForgetAll();
  WidenSources(step, 0);
  for (uint32_t i = 0; i < step.results; ++i) rows_.Overwrite(step.result(i), lanes);
  stores_plain_ = 0;
  if (step.role != kStore) return;
  const Marks marks = MarksOf(step, 1);
  stores_plain_ = lanes & ~(marks.doubtful | marks.tagged);
}

void Shortcuts::NoteWrite(uint32_t lane, uint64_t generic, uint32_t bytes, bool takes_place) {
  const uint64_t offset = generic - native::kLocalWindow;
  if (offset >= native::kArgumentsAddress) return;
  if (takes_place && (stores_plain_ & native::LaneBit(lane)) != 0) {
    words_.Add(native::LaneBit(lane), offset, offset + bytes);
  } else {
    words_.Forget(native::LaneBit(lane), offset, offset + bytes);
  }
}

// A return gives up the callee's frame, and writes its results in the caller's.
void Shortcuts::ForgetFrames(LaneMask lanes) {
  const native::Code& code = warp_.code;
  for (const uint32_t lane : native::EachLane(lanes)) {
    const native::ThreadStack& stack = warp_.stacks[lane];
    const native::ThreadStack::Call& call = stack.calls.back();
    words_.Forget(native::LaneBit(lane), call.caller_top, stack.memory.size());
    for (const auto& result : code.calls[code.steps[call.return_step - 1].immediate].results) {
      const uint64_t begin = uint64_t{call.caller_frame} + result.offset;
      words_.Forget(native::LaneBit(lane), begin, begin + result.bytes);
    }
  }
}

}  // namespace davit::null::check
