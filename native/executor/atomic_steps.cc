// atom, red and fences. Each is sequentially consistent, whatever it asks for.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/synchronization/mutex.h"
#include "native/executor/addressing.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

// `mode` says whether the type is signed.
void RunAtomic(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  const uint32_t bytes = step.access.bytes;
  const Row& operands = warp.Read(step.source(1));
  Row& result = warp.Write(step.result());
  const auto shared = reinterpret_cast<uintptr_t>(warp.block.shared);
  for (const uint32_t lane : EachLane(lanes)) {
    std::byte* const place = places[lane];
    const bool is_shared = reinterpret_cast<uintptr_t>(place) - shared < warp.block.grid.shared_end;
    const Combine combine = step.combine[is_shared];
    uint64_t old = LoadWord(place, bytes);
    for (uint64_t expected = ~old; old != expected;) {
      expected = old;
      old = CompareAndSwapWord(place, bytes, expected, combine(expected, operands[lane]));
    }
    if (step.result() != kSinkSlot) warp.Poll(place, old);
    result[lane] = Extended(old, bytes, step.mode != 0);
  }
}

void RunCompareAndSwap(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t old =
        CompareAndSwapWord(places[lane], step.access.bytes, warp.Read(step.source(1))[lane],
                           warp.Read(step.source(2))[lane]);
    warp.Poll(places[lane], old);
    warp.Write(step.result())[lane] = old;
  }
}

// Of 128 bits. The last two sources are the new value, and any two before them the expected one.
void RunWideSwap(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  const absl::MutexLock lock(&warp.block.grid.wide_mutex);
  for (const uint32_t lane : EachLane(lanes)) {
    const auto source = [&](uint32_t index) { return warp.Read(step.source(index))[lane]; };
    const std::array old = {LoadWord(places[lane], 8), LoadWord(places[lane] + 8, 8)};
    if (step.sources == 3 || old == std::array{source(1), source(2)}) {
      StoreWord(places[lane], 8, source(step.sources - 2));
      StoreWord(places[lane] + 8, 8, source(step.sources - 1));
    }
    for (uint32_t half = 0; half < old.size(); ++half) {
      warp.Poll(places[lane], old[half]);
      warp.Write(step.result(half))[lane] = old[half];
    }
  }
}

void RunFence(const Step&, Warp& warp, LaneMask) { warp.block.grid.fences.fetch_add(1); }

absl::string_view TakeOperation(Decoder& decoder) {
  for (const absl::string_view name :
       {"add", "cas", "exch", "min", "max", "and", "or", "xor", "inc", "dec"}) {
    if (decoder.Take(name)) return name;
  }
  decoder.Malformed("needs an operation");
  return "";
}

}  // namespace

void DecodeAtomic(Decoder& decoder) {
  const size_t first = decoder.instruction().opcode == "atom" ? 1 : 0;  // The address's place.
  const Space space = decoder.TakeSpace();
  const absl::string_view operation = TakeOperation(decoder);
  const bool compares = operation == "cas";
  const uint32_t count = decoder.TakeVectorLength();
  const Type type = decoder.TakeType();
  decoder.TakeOrdering();
  decoder.Take("noftz");
  const bool has_policy = decoder.TakeCacheHints();
  decoder.ExpectOperands(first + (compares ? 3 : 2) + (has_policy ? 1 : 0));
  const bool is_swap = compares || (operation == "exch" && type == Type::kB128);
  const std::array combine = {FindCombine(operation, type, /*in_global=*/true),
                              FindCombine(operation, type, /*in_global=*/false)};
  if (is_swap ? count != 1 || BytesOf(type) < 2 : combine[0] == nullptr || combine[1] == nullptr) {
    return decoder.Unsupported();
  }
  const SlotAddress address = decoder.Address(first, space);
  Slots values = decoder.Sources(decoder.operand(first + 1), type, count);
  const Slots results = first == 0 ? Slots(values.size(), kSinkSlot)
                                   : decoder.Results(decoder.operand(0), type, count);
  Access access = {space, Access::Kind::kAtomic, static_cast<uint8_t>(BytesOf(type) * count),
                   BytesOf(type)};
  if (is_swap) {
    if (compares) {
      const Slots wanted = decoder.Sources(decoder.operand(first + 2), type, 1);
      values.insert(values.end(), wanted.begin(), wanted.end());
    }
    const Handler run = type == Type::kB128 ? RunWideSwap : RunCompareAndSwap;
    decoder.EmitAccess({run, Role::kAtomic}, access, results, address, values);
    return;
  }
  // A vector is atomic only element by element. No result may change a later one's operand.
  for (uint32_t i = 1; i < count; ++i) {
    if (std::ranges::find(results, values[i]) == results.end()) continue;
    const Slot copy = decoder.Temporary();
    EmitCopy(decoder, copy, values[i]);
    values[i] = copy;
  }
  for (uint64_t i = 0; i < count; ++i, access.alignment = access.bytes) {
    Step& step = decoder.EmitAccess({RunAtomic, Role::kAtomic}, access, {results[i]},
                                    {address.base, address.offset + i * access.bytes}, {values[i]});
    step.combine = combine;
    step.mode = IsSigned(type);
  }
}

void DecodeFence(Decoder& decoder) {
  // One host thread runs all of a block, in order.
  const bool is_within_block = decoder.Take("cta");
  decoder.TakeAll();
  if (is_within_block) return decoder.EmitMark(Role::kFence);
  decoder.Emit({RunFence, Role::kFence}, {}, {});
}

}  // namespace davit::native
