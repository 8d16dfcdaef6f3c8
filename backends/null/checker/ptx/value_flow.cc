#include "backends/null/checker/ptx/value_flow.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/null/checker/ptx/byte_accesses.h"
#include "native/arithmetic/arithmetic.h"
#include "native/executor/fragment.h"
#include "native/executor/role.h"

namespace davit::null::check {
namespace {

using native::EachLane;

constexpr uint32_t kWordBits = 32;
constexpr uint32_t kHalfBits = 16;

LaneMask LanesWithDoubtfulSources(const WatchedStep& at) {
  LaneMask lanes = 0;
  for (uint32_t i = 0; i < at.step.sources; ++i) lanes |= at.doubts.Lanes(at.step.source(i));
  return lanes;
}

Doubt DoubtOfSource(const WatchedStep& at, uint32_t source, uint32_t lane, uint32_t bits) {
  return at.Read(at.step.source(source), lane).Within(LowBits(bits));
}

Doubt DoubtOfOperand(const WatchedStep& at, uint32_t source, uint32_t lane) {
  return DoubtOfSource(at, source, lane, at.facts.source_bits[source]);
}

Doubt DoubtOfOperands(const WatchedStep& at, uint32_t first, uint32_t end, uint32_t lane) {
  Doubt all;
  for (uint32_t i = first; i < end; ++i) all.Add(DoubtOfOperand(at, i, lane));
  return all;
}

// An initialised bit that equals the same one of `decisive` settles that bit of the result.
Doubt DoubtOfLogic(const WatchedStep& at, uint32_t lane, uint64_t decisive) {
  Doubt all;
  uint64_t settled = 0;
  for (uint32_t i = 0; i < 2; ++i) {
    const Doubt own = DoubtOfOperand(at, i, lane);
    all.Add(own);
    settled |= ~own.bits & ~(at.warp.Read(at.step.source(i))[lane] ^ decisive);
  }
  return all.Within(~settled);
}

// The step itself shows where the bits go, when it is run on the doubts in place of the values.
Doubt DoubtOfMovedBits(const WatchedStep& at, uint32_t lane) {
  const uint32_t moved = at.facts.moved;
  const Doubt steering = DoubtOfOperands(at, moved, at.step.sources, lane);
  if (steering.bits != 0) return steering.Spread();
  std::array<native::Row, 2> sources = {};
  std::array<native::Row, 2> results = {};
  uint32_t carry = 0;
  native::Rows rows = {{&results[0], &results[1]}, {}, &carry, native::LaneBit(lane), at.step.mode};
  for (uint32_t i = 0; i < rows.sources.size(); ++i) {
    if (i < moved) sources[i][lane] = at.doubts.Get(at.step.source(i), lane).bits;
    rows.sources[i] = i < moved ? &sources[i] : &at.warp.Read(at.step.source(i));
  }
  at.step.compute(rows);
  return {results[0][lane], DoubtOfOperands(at, 0, moved, lane).origin};
}

Doubt DoubtOfSelection(const WatchedStep& at, uint32_t lane) {
  const Doubt condition = DoubtOfOperand(at, 2, lane);
  if (condition.bits != 0) return condition.Spread();
  return DoubtOfOperand(at, (at.warp.Read(at.step.source(2))[lane] & 1) != 0 ? 0 : 1, lane);
}

Doubt DoubtOfProduct(const WatchedStep& at, uint32_t lane) {
  const auto is_zero = [&](uint32_t source) {
    const uint64_t value = at.warp.Read(at.step.source(source))[lane];
    const uint64_t doubtful = at.doubts.Get(at.step.source(source), lane).bits;
    return ((value | doubtful) & LowBits(at.facts.source_bits[source])) == 0;
  };
  return DoubtOfOperands(at, is_zero(0) || is_zero(1) ? 2 : 0, at.step.sources, lane).Spread();
}

Doubt DoubtOfPair(const WatchedStep& at, uint32_t lane) {
  const Doubt all = DoubtOfOperands(at, 0, at.step.sources, lane);
  Doubt pair;
  for (const uint64_t half : {LowBits(kHalfBits), LowBits(kHalfBits) << kHalfBits}) {
    pair.Add(all.Within(half).Spread().Within(half));
  }
  return pair;
}

Doubt DoubtOfArithmetic(const WatchedStep& at, uint32_t lane) {
  switch (at.facts.flow) {
    case BitFlow::kAnd:
      return DoubtOfLogic(at, lane, 0);
    case BitFlow::kOr:
      return DoubtOfLogic(at, lane, UINT64_MAX);
    case BitFlow::kXor:
      return DoubtOfOperands(at, 0, at.step.sources, lane);
    case BitFlow::kSelects:
      return DoubtOfSelection(at, lane);
    case BitFlow::kMultiplies:
      return DoubtOfProduct(at, lane);
    case BitFlow::kPairs:
      return DoubtOfPair(at, lane);
    case BitFlow::kMoves:
      return DoubtOfMovedBits(at, lane);
    default:
      return DoubtOfOperands(at, 0, at.step.sources, lane).Spread();
  }
}

Doubt DoubtOfResult(const WatchedStep& at, uint32_t lane) {
  const native::Step& step = at.step;
  if (step.role == native::Role::kArithmetic) return DoubtOfArithmetic(at, lane);
  if (step.role == native::Role::kOffset && step.immediate == 0) {
    return at.doubts.Get(step.source(), lane);
  }
  const bool packs = step.role == native::Role::kPack;
  Doubt all;
  for (uint32_t i = 0; i < step.sources; ++i) {
    Doubt own = DoubtOfSource(at, i, lane, packs ? 8 * step.mode : 64);
    if (packs) own.bits <<= 8 * step.mode * i;
    all.Add(own);
  }
  return packs || step.role == native::Role::kUnpack ? all : all.Spread();
}

void FlowWithinLane(const WatchedStep& at, uint32_t lane) {
  const Doubt whole = DoubtOfResult(at, lane);
  const uint32_t piece = at.step.role == native::Role::kUnpack ? 8 * at.step.mode : 0;
  for (uint32_t i = 0; i < at.step.results; ++i) {
    const Doubt own = {whole.bits >> (piece * i), whole.origin};
    at.doubts.Set(at.step.result(i), lane, piece == 0 ? own : own.Within(LowBits(piece)));
  }
}

Doubt HalfOfDoubt(const Doubt& word, uint32_t from, uint32_t to) {
  return {((word.bits >> (from * kHalfBits)) & LowBits(kHalfBits)) << (to * kHalfBits),
          word.origin};
}

void FlowThroughTransposition(const WatchedStep& at) {
  PerLane<Doubt> words;
  for (uint32_t lane = 0; lane < kLanes; ++lane) words[lane] = at.Read(at.step.source(), lane);
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    Doubt word;
    for (uint32_t half = 0; half < 2; ++half) {
      const auto [row, column] = native::PlaceOfHalf(lane, half, /*is_transposed=*/true);
      word.Add(HalfOfDoubt(words[row * native::kRunsInLine + column / 2], column % 2, half));
    }
    at.doubts.Set(at.step.result(), lane, word);
  }
}

// An element of the result comes from one line of each factor, so spare lines may hold anything.
void FlowThroughProduct(const WatchedStep& at) {
  const native::Step& step = at.step;
  const auto registers = static_cast<uint32_t>(step.immediate);
  std::array<std::array<Doubt, native::kTileLines>, 2> lines;
  for (uint32_t i = 0; i < 2 * registers; ++i) {
    for (const uint32_t lane : EachLane(at.doubts.Lanes(step.source(i)))) {
      lines[i / registers][lane / native::kRunsInLine].Add(DoubtOfSource(at, i, lane, kWordBits));
    }
  }
  const bool is_addend_packed = step.sources == 2 * registers + 1;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    std::array<Doubt, 2> words;
    for (uint32_t i = 0; i < 2; ++i) {
      Doubt sum = DoubtOfSource(at, 2 * registers + (is_addend_packed ? 0 : i), lane, kWordBits);
      if (is_addend_packed) sum = HalfOfDoubt(sum, i, 0);
      sum.Add(lines[0][lane / native::kRunsInLine]);
      sum.Add(lines[1][lane % native::kRunsInLine * 2 + i]);
      words[i % step.results].Add(step.results == 1 ? HalfOfDoubt(sum.Spread(), 0, i)
                                                    : sum.Spread());
    }
    for (uint32_t i = 0; i < step.results; ++i) at.doubts.Set(step.result(i), lane, words[i]);
  }
}

// `operands` are by lane.
Doubt DoubtOfExchange(const WatchedStep& at, uint32_t lane, LaneMask givers,
                      const PerLane<Doubt>& operands) {
  const bool shuffles = at.step.role == native::Role::kShuffle;
  if (givers == 0 && shuffles) {
    return {UINT64_MAX, at.checker.UngivenValue(at.group, at.Site(lane), at.Local(lane))};
  }
  Doubt all;
  for (const uint32_t giver : EachLane(givers)) all.Add(operands[giver]);
  if (!shuffles) return at.facts.is_ballot ? all : all.Spread();
  for (uint32_t i = 2; i < at.step.sources; ++i) all.Add(at.Read(at.step.source(i), lane).Spread());
  return all;
}

void PassDoubts(const WatchedStep& at, uint32_t lane, const std::vector<native::FramePlace>& from,
                uint64_t from_frame, const std::vector<native::FramePlace>& to, uint64_t to_frame) {
  for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    at.checker.CopyPrivate(at.group, at.Local(lane), from_frame + from[i].offset,
                           to_frame + to[i].offset, std::min(from[i].bytes, to[i].bytes));
  }
}

void SpoilResults(const WatchedStep& at, uint32_t lane, const native::Routine& callee,
                  uint64_t frame) {
  Reached reached = {Space::kPrivate, native::LaneBit(lane)};
  for (const native::FramePlace& result : callee.passing.results) {
    reached.positions[lane] = frame + result.offset;
    at.checker.Write(at.group, AccessesOf(at, reached, Action::kWrite, result.bytes),
                     at.doubts.steering.data());
  }
  at.doubts.steering[lane] = kDefined;
}

}  // namespace

void FlowThroughStep(const WatchedStep& at, LaneMask lanes) {
  const LaneMask doubtful = LanesWithDoubtfulSources(at) & lanes;
  if (doubtful == 0) return at.ClearResults(lanes);
  if (at.step.role == native::Role::kProduct) return FlowThroughProduct(at);
  if (at.step.role == native::Role::kTransposeTile) return FlowThroughTransposition(at);
  at.ClearResults(lanes & ~doubtful);
  for (const uint32_t lane : EachLane(doubtful)) FlowWithinLane(at, lane);
}

void FlowThroughMeeting(WatchedBlock& block, native::Warp& warp, const native::Meeting& meeting) {
  PerLane<Doubt> operands;
  for (const native::Path& path : meeting.paths) {
    const WatchedStep at(block, warp, path.step - 1);
    if (at.step.sources < 2) continue;
    for (const uint32_t lane : EachLane(path.lanes & at.doubts.Lanes(at.step.source(1)))) {
      operands[lane] = at.Read(at.step.source(1), lane);
      if (at.facts.is_ballot) operands[lane].bits = native::LaneBit(lane);
    }
  }
  for (const native::Path& path : meeting.paths) {
    const WatchedStep at(block, warp, path.step - 1);
    if (at.step.result() == native::kSinkSlot && at.step.result(1) == native::kSinkSlot) continue;
    for (const uint32_t lane : EachLane(path.lanes)) {
      const auto givers = static_cast<LaneMask>(meeting.givers[lane]);
      at.doubts.Set(at.step.result(), lane, DoubtOfExchange(at, lane, givers, operands));
    }
    at.doubts.Clear(at.step.result(1), path.lanes);
  }
}

void FlowThroughGuard(const WatchedStep& at) {
  const LaneMask lanes = at.warp.path.lanes & at.doubts.Lanes(at.step.guard);
  if (!at.facts.is_in_library) return at.Uses(at.step.guard, lanes, Use::kBranch);
  for (const uint32_t lane : EachLane(lanes)) {
    at.doubts.steering[lane] = at.Read(at.step.guard, lane).origin;
  }
}

void MarkUnwritten(WarpDoubts& doubts, const native::Routine& routine, LaneMask lanes) {
  for (const native::Slot slot : routine.zeroed) {
    for (const uint32_t lane : EachLane(lanes)) {
      doubts.Set(slot, lane, {UINT64_MAX, Doubt::kUnwritten});
    }
  }
}

void FlowIntoCall(const WatchedStep& at, LaneMask lanes) {
  const native::Code& code = at.warp.code;
  for (const uint32_t lane : EachLane(lanes)) {
    const native::ThreadStack::Call& call = at.warp.stacks[lane].calls.back();
    const native::Routine& callee = code.routines[call.routine];
    for (uint32_t i = 0; call.saved_rows && i < callee.rows; ++i) {
      at.doubts.saved[lane].push_back(at.doubts.Get(callee.first_row + i, lane));
    }
    MarkUnwritten(at.doubts, callee, native::LaneBit(lane));
    const uint64_t frame = at.warp.Read(native::kFrameSlot)[lane];
    at.checker.ForgetPrivate(at.group, at.Local(lane), frame, callee.frame_bytes);
    PassDoubts(at, lane, code.calls[at.step.immediate].parameters, call.caller_frame,
               callee.passing.parameters, frame);
  }
}

void FlowOutOfCall(const WatchedStep& at, LaneMask lanes) {
  const native::Code& code = at.warp.code;
  for (const uint32_t lane : EachLane(lanes)) {
    const native::ThreadStack::Call& call = at.warp.stacks[lane].calls.back();
    const native::Routine& callee = code.routines[call.routine];
    const uint64_t frame = at.warp.Read(native::kFrameSlot)[lane];
    if (at.doubts.steering[lane] != kDefined &&
        !at.block.launch.facts[call.return_step - 1].is_in_library) {
      SpoilResults(at, lane, callee, frame);
    }
    PassDoubts(at, lane, callee.passing.results, frame,
               code.calls[code.steps[call.return_step - 1].immediate].results, call.caller_frame);
    std::vector<Doubt>& saved = at.doubts.saved[lane];
    for (uint32_t i = call.saved_rows ? callee.rows : 0; i-- > 0; saved.pop_back()) {
      at.doubts.Set(callee.first_row + i, lane, saved.back());
    }
  }
}

}  // namespace davit::null::check
