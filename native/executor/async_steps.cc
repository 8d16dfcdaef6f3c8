// cp.async and mbarrier. A copy is complete as soon as it is asked for.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "native/executor/addressing.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

// An mbarrier's word, which is also the state that an arrival gives.
struct BarrierWord {
  static constexpr uint64_t kCountMask = (uint64_t{1} << 20) - 1;
  static constexpr uint64_t kBytesMask = (uint64_t{1} << 23) - 1;

  static BarrierWord From(uint64_t bits) {
    return {bits & kCountMask, (bits >> 20) & kCountMask, (bits >> 40) & kBytesMask, bits >> 63};
  }
  uint64_t bits() const {
    return (expected & kCountMask) | (pending & kCountMask) << 20 | (bytes & kBytesMask) << 40 |
           phase << 63;
  }

  uint64_t expected = 0;
  uint64_t pending = 0;
  uint64_t bytes = 0;  // Of copies that are under way.
  uint64_t phase = 0;
};

constexpr Access BarrierAccess(Space space) { return {space, Access::Kind::kAtomic, 8, 8}; }

void RunBarrierInit(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t count = warp.Read(step.source(1))[lane];
    StoreWord(places[lane], 8, BarrierWord{.expected = count, .pending = count}.bits());
  }
}

// Its sources after the address: arrivals, bytes expected, and bytes done. `mode` says whether the
// arrivals are the last of their threads.
void RunBarrierUpdate(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  for (const uint32_t lane : EachLane(lanes)) {
    const auto source = [&](uint32_t index) { return warp.Read(step.source(index))[lane]; };
    const uint64_t before = LoadWord(places[lane], 8);
    BarrierWord word = BarrierWord::From(before);
    if (step.mode != 0) word.expected -= source(1);
    word.pending -= source(1);
    word.bytes += source(2) - source(3);
    word = BarrierWord::From(word.bits());
    if (word.pending == 0 && word.bytes == 0) {
      word.pending = word.expected;
      word.phase ^= 1;
    }
    StoreWord(places[lane], 8, word.bits());
    warp.Write(step.result())[lane] = before;
  }
}

// `mode` is the bit of the second source that holds the phase.
void RunBarrierTest(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t phase = BarrierWord::From(LoadWord(places[lane], 8)).phase;
    warp.Poll(places[lane], phase);
    warp.Write(step.result())[lane] = phase ^ ((warp.Read(step.source(1))[lane] >> step.mode) & 1);
  }
}

void RunPendingCount(const Step& step, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    warp.Write(step.result())[lane] = BarrierWord::From(warp.Read(step.source())[lane]).pending;
  }
}

// Its sources: where to, where from, the bytes to write, how many of those are read and not zero,
// and whether to read none. `mode` is the space that it reads.
void RunAsyncCopy(const Step& step, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    const auto source = [&](uint32_t index) { return warp.Read(step.source(index))[lane]; };
    Access store = step.access;
    store.bytes = static_cast<uint32_t>(source(2));
    const Access load = {
        static_cast<Space>(step.mode), Access::Kind::kLoad, store.alignment,
        source(4) != 0 ? 0 : std::min(store.bytes, static_cast<uint32_t>(source(3)))};
    if (store.bytes == 0) continue;
    const std::byte* from = load.bytes == 0 ? nullptr : LocateOne(warp, lane, load, source(1));
    if (from == nullptr && load.bytes != 0) return;
    std::byte* const to = LocateOne(warp, lane, store, source(0) + step.immediate);
    if (to == nullptr) return;
    for (uint32_t at = 0; at < store.bytes; ++at) {
      StoreRelaxed<uint8_t>(to + at, at < load.bytes ? LoadRelaxed<uint8_t>(from + at) : 0);
    }
  }
}

struct BarrierUpdate {
  Slot result = kSinkSlot;
  Slot arrivals = kZeroSlot;
  Slot expected_bytes = kZeroSlot;
  Slot done_bytes = kZeroSlot;
  bool drops = false;
};

void EmitBarrierUpdate(Decoder& decoder, size_t address, Space space, const BarrierUpdate& update) {
  decoder
      .EmitAccess({RunBarrierUpdate, Role::kUpdateMemoryBarrier}, BarrierAccess(space),
                  {update.result}, decoder.Address(address, space),
                  {update.arrivals, update.expected_bytes, update.done_bytes})
      .mode = update.drops;
}

void EmitAsyncCopy(Decoder& decoder, Space to, Space from, uint8_t alignment, Slot read_bytes,
                   Slot reads_none) {
  const Slot source = EmitSum(decoder, decoder.Address(1, from));
  decoder
      .EmitAccess({RunAsyncCopy, Role::kCopyAsync}, {to, Access::Kind::kStore, alignment}, {},
                  decoder.Address(0, to),
                  {source, decoder.Source(2, Type::kU32), read_bytes, reads_none})
      .mode = static_cast<uint32_t>(from);
}

void DecodeBulkCopy(Decoder& decoder) {
  const Space to = decoder.TakeSpace();
  const Space from = decoder.TakeSpace();
  const bool has_barrier = decoder.Take("mbarrier::complete_tx::bytes");
  if (from == Space::kGeneric || has_barrier == decoder.Take("bulk_group")) decoder.Unsupported();
  const bool has_policy = decoder.TakeCacheHints();
  decoder.ExpectOperands(3 + (has_barrier ? 1 : 0) + (has_policy ? 1 : 0));
  const Slot bytes = decoder.Source(2, Type::kU32);
  EmitAsyncCopy(decoder, to, from, 16, bytes, kZeroSlot);
  if (has_barrier) EmitBarrierUpdate(decoder, 3, Space::kShared, {.done_bytes = bytes});
}

void DecodeSmallCopy(Decoder& decoder) {
  decoder.TakeOneOf({"ca", "cg"});
  if (decoder.TakeSpace() != Space::kShared || !decoder.Take("global")) decoder.Unsupported();
  const size_t fixed = decoder.TakeCacheHints() ? 4 : 3;
  decoder.ExpectOperands(fixed, fixed + 1);
  const Operand& size = decoder.operand(2);
  if (size.kind != Operand::Kind::kInteger ||
      (size.bits != 4 && size.bits != 8 && size.bits != 16)) {
    decoder.Malformed("copies 4, 8 or 16 bytes");
  }
  const Operand& extra = decoder.operand_count() > fixed ? decoder.operand(3) : size;
  const bool is_predicate = extra.kind == Operand::Kind::kRegister &&
                            decoder.function().registers[extra.index].type == Type::kPred;
  EmitAsyncCopy(decoder, Space::kShared, Space::kGlobal, static_cast<uint8_t>(size.bits),
                decoder.Source(is_predicate ? size : extra, Type::kU32),
                is_predicate ? decoder.Source(extra, Type::kPred) : kZeroSlot);
}

void MarkAwaitOfAllCopies(Decoder& decoder) {
  decoder.EmitMark(Role::kCommitCopies);
  decoder.EmitMark(Role::kAwaitCopies);
}

void DecodeArrival(Decoder& decoder, Space space, bool drops) {
  const bool expects = decoder.Take("expect_tx");
  decoder.Take("noComplete");
  decoder.ExpectOperands(expects ? 3 : 2, 3);
  const Slot one = decoder.Constant(1);
  const Slot amount = decoder.operand_count() == 3 ? decoder.Source(2, Type::kU32) : one;
  EmitBarrierUpdate(decoder, 1, space,
                    {.result = decoder.Result(0),
                     .arrivals = expects ? one : amount,
                     .expected_bytes = expects ? amount : kZeroSlot,
                     .drops = drops});
}

}  // namespace

void DecodeAsyncCopy(Decoder& decoder) {
  if (!decoder.Take("async")) return decoder.Unsupported();
  const bool is_bulk = decoder.Take("bulk");
  if (decoder.Take("tensor")) return decoder.Unsupported();
  if (is_bulk) {
    const bool does_nothing =
        decoder.TakeOneOf({"commit_group", "wait_group", "prefetch"}).has_value();
    return does_nothing ? decoder.TakeAll() : DecodeBulkCopy(decoder);
  }
  if (decoder.Take("commit_group")) return decoder.EmitMark(Role::kCommitCopies);
  if (decoder.Take("wait_all")) return MarkAwaitOfAllCopies(decoder);
  if (decoder.Take("wait_group"))
    return decoder.EmitMark(Role::kAwaitCopies, decoder.operand(0).bits);
  if (!decoder.Take("mbarrier")) return DecodeSmallCopy(decoder);
  // Without .noinc it adds to the count what it then takes away.
  const bool arrives = decoder.Take("noinc");
  const Space space = decoder.TakeSpace();
  decoder.Take("arrive");
  decoder.Take("b64");
  decoder.ExpectOperands(1);
  if (!arrives && !decoder.code().is_observed) return;
  MarkAwaitOfAllCopies(decoder);
  EmitBarrierUpdate(decoder, 0, space, {.arrivals = decoder.Constant(arrives ? 1 : 0)});
}

void DecodeMemoryBarrier(Decoder& decoder) {
  const Space space = decoder.TakeSpace();
  decoder.TakeOrdering();
  decoder.Take("b64");
  if (const std::optional<uint32_t> drops = decoder.TakeOneOf({"arrive", "arrive_drop"})) {
    DecodeArrival(decoder, space, *drops != 0);
  } else if (decoder.TakeOneOf({"test_wait", "try_wait"})) {
    const uint32_t phase_bit = decoder.Take("parity") ? 0 : 63;
    decoder.ExpectOperands(3, 4);
    decoder
        .EmitAccess({RunBarrierTest, Role::kTestMemoryBarrier}, BarrierAccess(space),
                    {decoder.Result(0)}, decoder.Address(1, space), {decoder.Source(2, Type::kB64)})
        .mode = phase_bit;
  } else if (const std::optional<uint32_t> done = decoder.TakeOneOf({"expect_tx", "complete_tx"})) {
    decoder.ExpectOperands(2);
    BarrierUpdate update;
    (*done != 0 ? update.done_bytes : update.expected_bytes) = decoder.Source(1, Type::kU32);
    EmitBarrierUpdate(decoder, 0, space, update);
  } else if (decoder.Take("pending_count")) {
    decoder.ExpectOperands(2);
    decoder.Emit(RunPendingCount, {decoder.Result(0)}, {decoder.Source(1, Type::kB64)});
  } else if (const std::optional<uint32_t> has_count = decoder.TakeOneOf({"inval", "init"})) {
    decoder.ExpectOperands(1 + *has_count);
    decoder.EmitAccess({RunBarrierInit, Role::kInitMemoryBarrier}, BarrierAccess(space), {},
                       decoder.Address(0, space),
                       {*has_count != 0 ? decoder.Source(1, Type::kU32) : kZeroSlot});
  } else {
    decoder.Unsupported();
  }
}

}  // namespace davit::native
