// Exchanges among the lanes of a warp. Each lane waits for the live lanes of its mask, which may
// come to other instructions of the same kind.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/observer.h"
#include "native/executor/steps.h"

namespace davit::native {

// The operands and results of the lanes that have met.
struct Exchange {
  static constexpr uint32_t kSources = 4;  // The mask comes first.

  uint64_t Source(uint32_t index, uint32_t lane) const { return (*sources[index])[lane]; }
  LaneMask Members(uint32_t lane) const { return static_cast<LaneMask>(Source(0, lane)) & lanes; }

  std::array<const Row*, kSources> sources;
  LaneMask lanes;
  uint32_t mode;
  std::array<Row, 2> results;
};

namespace {

// A mode is the place of its modifier in the list that decodes it.
constexpr uint32_t kShuffleUp = 0;
constexpr uint32_t kVoteBallot = 3;
constexpr uint32_t kSignedReduction = 8;
constexpr uint32_t kMeetingOfMatrices = 1;  // Which bar.warp.sync does not join.

void Meet(Exchange&) {}

// PTX does not say what comes from a lane that takes no part. Here it is zero.
void Shuffle(Exchange& exchange) {
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    const auto own = static_cast<int>(lane);
    const auto amount = static_cast<int>(exchange.Source(2, lane) & 31);
    const auto segment = static_cast<int>((exchange.Source(3, lane) >> 8) & 31);
    const int bound =
        (own & segment) | (static_cast<int>(exchange.Source(3, lane) & 31) & ~segment);
    const std::array choices = {own - amount, own + amount, own ^ amount,
                                (own & segment) | (amount & ~segment)};
    const int wanted = choices[exchange.mode];
    const bool is_within = exchange.mode == kShuffleUp ? wanted >= bound : wanted <= bound;
    const uint32_t from = is_within ? wanted : lane;
    exchange.results[0][lane] =
        (exchange.lanes & LaneBit(from)) != 0 ? exchange.Source(1, from) : 0;
    exchange.results[1][lane] = is_within;
  }
}

void Vote(Exchange& exchange) {
  LaneMask ballot = 0;
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    ballot |= (exchange.Source(1, lane) & 1) << lane;
  }
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    const LaneMask ayes = ballot & exchange.Members(lane);
    const bool all = ayes == exchange.Members(lane);
    const std::array<uint64_t, 4> choices = {all, ayes != 0, all || ayes == 0, ayes};
    exchange.results[0][lane] = choices[exchange.mode];
  }
}

// `mode` is the bytes to compare.
void MatchAny(Exchange& exchange) {
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    LaneMask same = 0;
    for (const uint32_t other : EachLane(exchange.Members(lane))) {
      const uint64_t difference = exchange.Source(1, lane) ^ exchange.Source(1, other);
      if (LowBytes(difference, exchange.mode) == 0) same |= LaneBit(other);
    }
    exchange.results[0][lane] = same;
  }
}

void MatchAll(Exchange& exchange) {
  MatchAny(exchange);
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    const bool all = exchange.results[0][lane] == exchange.Members(lane);
    exchange.results[1][lane] = all;
    if (!all) exchange.results[0][lane] = 0;
  }
}

int64_t Reduced(const Exchange& exchange, LaneMask members) {
  std::optional<int64_t> total;
  for (const uint32_t lane : EachLane(members)) {
    const auto value = static_cast<int64_t>(
        Extended(exchange.Source(1, lane), 4, (exchange.mode & kSignedReduction) != 0));
    const int64_t before = total.value_or(0);
    const std::array choices = {before + value, std::min(before, value), std::max(before, value),
                                before & value, before | value,          before ^ value};
    total = total ? choices[exchange.mode % kSignedReduction] : value;
  }
  return total.value_or(0);
}

void Reduce(Exchange& exchange) {
  LaneMask members = 0;
  uint64_t total = 0;
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    if (exchange.Members(lane) != members) {
      members = exchange.Members(lane);
      total = Reduced(exchange, members);
    }
    exchange.results[0][lane] = total;
  }
}

void Elect(Exchange& exchange) {
  for (const uint32_t lane : EachLane(exchange.lanes)) {
    exchange.results[0][lane] = FirstLane(exchange.Members(lane));
    exchange.results[1][lane] = FirstLane(exchange.Members(lane)) == lane;
  }
}

void Deliver(const Exchange& exchange, const Step& step, Warp& warp, LaneMask lanes) {
  for (uint32_t i = 0; i < exchange.results.size(); ++i) {
    if (step.result(i) == kSinkSlot) continue;
    SetLanes(warp.Write(step.result(i)), lanes,
             [values = exchange.results[i].data()](uint32_t lane) { return values[lane]; });
  }
}

void TellOfMeeting(Warp& warp, const Step& kind, const Exchange& met, std::span<const Path> paths) {
  Exchange exchange = {.sources = met.sources, .lanes = met.lanes, .mode = met.mode, .results = {}};
  Meeting meeting = {paths};
  Row lanes;
  if (kind.exchange == Shuffle) {
    SetLanes(lanes, kWholeWarp, LaneBit);
    exchange.sources[1] = &lanes;
    Shuffle(exchange);
  }
  SetLanes(meeting.givers, exchange.lanes, [&](uint32_t lane) {
    return kind.exchange == Shuffle ? exchange.results[0][lane] : exchange.Members(lane);
  });
  warp.observer->Meet(warp, meeting);
}

LaneMask LiveMask(const Warp& warp, const Step& step, uint32_t lane) {
  return static_cast<LaneMask>(warp.Read(step.source())[lane]) & warp.live;
}

// The lanes that wait at this kind of step with this mask.
LaneMask Gathered(const Warp& warp, const Step& kind, LaneMask mask) {
  LaneMask gathered = 0;
  for (const Parked& waiter : warp.parked) {
    if (waiter.barrier != kNoIndex) continue;
    const Step& step = warp.StepOf(waiter);
    if (step.exchange == kind.exchange && step.mode == kind.mode &&
        LiveMask(warp, step, FirstLane(waiter.path.lanes)) == mask) {
      gathered |= waiter.path.lanes;
    }
  }
  return gathered;
}

void CompleteExchange(Warp& warp, const Step& kind, LaneMask lanes) {
  std::array<Row, Exchange::kSources> sources;
  Exchange exchange;
  exchange.lanes = lanes;
  exchange.mode = kind.mode;
  for (uint32_t i = 0; i < Exchange::kSources; ++i) {
    exchange.sources[i] = &sources[i];
    for (const Parked& waiter : warp.parked) {
      const Row& own = warp.Read(warp.StepOf(waiter).source(i));
      for (const uint32_t lane : EachLane(waiter.path.lanes & lanes)) sources[i][lane] = own[lane];
    }
  }
  if (warp.observer != nullptr) {
    std::vector<Path> paths;
    for (const Parked& waiter : warp.parked) {
      if ((waiter.path.lanes & lanes) != 0) paths.push_back(waiter.path);
    }
    TellOfMeeting(warp, kind, exchange, paths);
  }
  kind.exchange(exchange);
  std::erase_if(warp.parked, [&](const Parked& waiter) {
    if ((waiter.path.lanes & lanes) == 0) return false;
    Deliver(exchange, warp.StepOf(waiter), warp, waiter.path.lanes);
    warp.MakeReady(waiter.path);
    return true;
  });
}

void RunExchange(const Step& step, Warp& warp, LaneMask lanes) {
  const uint64_t* const masks = warp.Read(step.source()).data();
  uint64_t wanted = 0;
  if (lanes != warp.live) {
    for (const uint32_t lane : EachLane(lanes)) wanted |= masks[lane];
  }
  if ((wanted & warp.live & ~lanes) == 0) {
    Exchange exchange;
    for (uint32_t i = 0; i < Exchange::kSources; ++i) {
      exchange.sources[i] = &warp.Read(step.source(i));
    }
    exchange.lanes = lanes;
    exchange.mode = step.mode;
    if (warp.observer != nullptr) [[unlikely]] {
      const Path path = {warp.path.depth, warp.path.step, lanes};
      TellOfMeeting(warp, step, exchange, {&path, 1});
    }
    step.exchange(exchange);
    return Deliver(exchange, step, warp, lanes);
  }
  // The lanes of each parked path have one mask.
  while (lanes != 0) {
    const auto mask = static_cast<LaneMask>(masks[FirstLane(lanes)]);
    const LaneMask same = warp.LanesEqual(step.source(), lanes, mask);
    warp.parked.push_back({warp.Detach(same)});
    lanes &= ~same;
  }
  ReviewExchanges(warp);
}

// Lanes that the guard turns away are not active.
void RunActiveMask(const Step& step, Warp& warp, LaneMask lanes) {
  FillLanes(warp.Write(step.result()), lanes, lanes);
}

void RunWholeWarpCheck(const Step& /*step*/, Warp& warp, LaneMask lanes) {
  if (lanes == kWholeWarp) return;
  warp.Fail(FirstLane(lanes), Fault::Kind::kIllegalInstruction,
            absl::StrCat("a matrix instruction needs all 32 lanes of a warp, but has ",
                         std::popcount(lanes)));
}

// Its operands are any result, a source of each type, and the mask. Without .sync, as before sm_70,
// the lanes that run together are the mask.
void EmitExchange(Decoder& decoder, void (*exchange)(Exchange&), uint32_t mode,
                  absl::Span<const Type> types) {
  const bool has_mask = decoder.Take("sync");
  const size_t first = exchange == Meet ? 0 : 1;
  decoder.ExpectOperands(first + types.size() + (has_mask ? 1 : 0));
  Slots sources = {has_mask ? decoder.Source(first + types.size(), Type::kB32)
                            : decoder.Temporary()};
  if (!has_mask) decoder.Emit(RunActiveMask, sources, {});
  for (size_t i = 0; i < types.size(); ++i) sources.push_back(decoder.Source(first + i, types[i]));
  const Slots results = first == 0 ? Slots(2, kSinkSlot) : decoder.ResultPair(0);
  const bool has_predicate = exchange == Shuffle || exchange == MatchAll || exchange == Elect;
  if (!has_predicate && results[1] != kSinkSlot) decoder.Malformed("has only one result");
  const Role role = exchange == Meet      ? Role::kWarpBarrier
                    : exchange == Shuffle ? Role::kShuffle
                                          : Role::kExchange;
  Step& step = decoder.Emit({RunExchange, role}, results, sources);
  step.exchange = exchange;
  step.mode = mode;
}

}  // namespace

void ReviewExchanges(Warp& warp) {
  for (size_t index = 0; index < warp.parked.size();) {
    const Parked waiter = warp.parked[index++];
    if (waiter.barrier != kNoIndex) continue;
    const Step& step = warp.StepOf(waiter);
    const LaneMask mask = LiveMask(warp, step, FirstLane(waiter.path.lanes));
    const LaneMask gathered = Gathered(warp, step, mask);
    if ((mask & ~gathered) != 0) continue;
    CompleteExchange(warp, step, gathered);
    index = 0;
  }
}

void DecodeShuffle(Decoder& decoder) {
  const std::optional<uint32_t> mode = decoder.TakeOneOf({"up", "down", "bfly", "idx"});
  if (!mode || !decoder.Take("b32")) return decoder.Unsupported();
  EmitExchange(decoder, Shuffle, *mode, {Type::kB32, Type::kB32, Type::kB32});
}

void DecodeVote(Decoder& decoder) {
  const std::optional<uint32_t> mode = decoder.TakeOneOf({"all", "any", "uni", "ballot"});
  if (!mode || !decoder.Take(*mode == kVoteBallot ? "b32" : "pred")) return decoder.Unsupported();
  EmitExchange(decoder, Vote, *mode, {Type::kPred});
}

void DecodeMatch(Decoder& decoder) {
  const std::optional<uint32_t> all = decoder.TakeOneOf({"any", "all"});
  const Type type = decoder.TakeType();
  if (!all || (type != Type::kB32 && type != Type::kB64)) return decoder.Unsupported();
  EmitExchange(decoder, *all != 0 ? MatchAll : MatchAny, BytesOf(type), {type});
}

void DecodeWarpReduction(Decoder& decoder) {
  const std::optional<uint32_t> mode = decoder.TakeOneOf({"add", "min", "max", "and", "or", "xor"});
  const Type type = decoder.TakeType();
  if (!mode || BytesOf(type) != 4 || IsFloat(type)) return decoder.Unsupported();
  EmitExchange(decoder, Reduce, *mode + (IsSigned(type) ? kSignedReduction : 0), {type});
}

void DecodeElection(Decoder& decoder) { EmitExchange(decoder, Elect, 0, {}); }

void DecodeWarpBarrier(Decoder& decoder) { EmitExchange(decoder, Meet, 0, {}); }

void EmitWholeWarpMeeting(Decoder& decoder) {
  if (!decoder.Take("sync")) decoder.Malformed("needs .sync");
  decoder.Take("aligned");  // Implied before PTX 6.3.
  Step& step = decoder.Emit({RunExchange, Role::kExchange}, {kSinkSlot, kSinkSlot},
                            {decoder.Constant(kWholeWarp)});
  step.exchange = Meet;
  step.mode = kMeetingOfMatrices;
  decoder.Emit(RunWholeWarpCheck, {}, {});
}

void DecodeActiveMask(Decoder& decoder) {
  decoder.Take("b32");
  decoder.ExpectOperands(1);
  decoder.Emit(RunActiveMask, {decoder.Result(0)}, {});
}

}  // namespace davit::native
