// Loads and stores.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "absl/synchronization/mutex.h"
#include "native/executor/addressing.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

constexpr uint32_t kMaxAccessBytes = 32;

// Bits of `mode`.
constexpr uint32_t kSignedElements = 1;
constexpr uint32_t kStrongAccess = 2;  // Threads may be talking through it.

template <typename T>
void RunLoad(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  uint64_t* const result = warp.Write(step.result()).data();
  for (const uint32_t lane : EachLane(lanes)) result[lane] = LoadRelaxed<T>(places[lane]);
}

template <typename T>
void RunStore(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  const uint64_t* const value = warp.Read(step.source(1)).data();
  for (const uint32_t lane : EachLane(lanes)) StoreRelaxed<T>(places[lane], value[lane]);
}

// A GPU moves an aligned vector of up to 16 bytes at once, and CUB's scans count on that.
absl::Mutex* MutexFor(const Step& step, Warp& warp) {
  const bool is_whole = (step.mode & kStrongAccess) != 0 && step.access.bytes > sizeof(uint64_t);
  return is_whole ? &warp.block.grid.wide_mutex : nullptr;
}

void RunAnyLoad(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  const uint32_t element = step.access.bytes / step.results;
  const uint32_t word = std::min(step.access.bytes, 8U);
  const absl::MutexLockMaybe lock(MutexFor(step, warp));
  for (const uint32_t lane : EachLane(lanes)) {
    uint64_t value = 0;
    for (uint32_t i = 0, at = 0; i < step.results; ++i, at += element) {
      if (at % 8 == 0) {
        value = LoadWord(places[lane] + at, word);
        if ((step.mode & kStrongAccess) != 0) warp.Poll(places[lane], value);
      }
      warp.Write(step.result(i))[lane] =
          Extended(value >> (at % 8 * 8), element, (step.mode & kSignedElements) != 0);
    }
  }
}

void RunAnyStore(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces places;
  if (!Locate(step, warp, lanes, places)) return;
  const uint32_t element = step.access.bytes / (step.sources - 1);
  const uint32_t word = std::min(step.access.bytes, 8U);
  const absl::MutexLockMaybe lock(MutexFor(step, warp));
  for (const uint32_t lane : EachLane(lanes)) {
    uint32_t source = 1;
    for (uint32_t start = 0; start < step.access.bytes; start += word) {
      uint64_t value = 0;
      for (uint32_t at = 0; at < word; at += element) {
        value |= LowBytes(warp.Read(step.source(source++))[lane], element) << (8 * at);
      }
      StoreWord(places[lane] + start, word, value);
    }
  }
}

// `immediate` is an offset that is known to be within the arguments.
void RunLoadArgument(const Step& step, Warp& warp, LaneMask lanes) {
  uint64_t value = 0;
  std::memcpy(&value, warp.block.grid.arguments.data() + step.immediate, step.access.bytes);
  FillLanes(warp.Write(step.result()), lanes,
            Extended(value, step.access.bytes, (step.mode & kSignedElements) != 0));
}

Handler ScalarHandler(Access::Kind kind, uint32_t bytes, bool is_signed) {
  constexpr std::array<Handler, 4> kLoads = {RunLoad<uint8_t>, RunLoad<uint16_t>, RunLoad<uint32_t>,
                                             RunLoad<uint64_t>};
  constexpr std::array<Handler, 4> kStores = {RunStore<uint8_t>, RunStore<uint16_t>,
                                              RunStore<uint32_t>, RunStore<uint64_t>};
  const int width = std::countr_zero(bytes);
  if (kind == Access::Kind::kStore) return kStores[width];
  if (!is_signed || bytes == 8) return kLoads[width];
  return bytes == 4 ? RunLoad<int32_t> : RunAnyLoad;
}

struct Transfer {
  Type type = Type::kNone;
  uint32_t count = 1;
  Access access;
  uint32_t mode = 0;
  Handler run = nullptr;
};

Transfer DecodeTransfer(Decoder& decoder, Access::Kind kind) {
  const Space space = decoder.TakeSpace();
  // Code from before sm_70 passes the first cache to see what others write.
  const bool passes_cache = decoder.TakeOneOf({"cg", "cv", "wt"}).has_value();
  const bool is_strong = decoder.TakeOrdering() || passes_cache;
  decoder.TakeOneOf({"ca", "cs", "lu", "wb"});
  decoder.TakeOneOf({"nc", "weak"});
  const bool has_policy = decoder.TakeCacheHints();
  Transfer transfer = {.type = decoder.TakeType(), .count = decoder.TakeVectorLength()};
  decoder.ExpectOperands(has_policy ? 3 : 2);
  const uint32_t bytes = BytesOf(transfer.type) * transfer.count;
  if (transfer.type == Type::kPred) decoder.Malformed("cannot move a predicate");
  if (bytes > kMaxAccessBytes) decoder.Malformed("moves more than 32 bytes");
  transfer.access = {space, kind, static_cast<uint8_t>(bytes), bytes};
  transfer.mode = (IsSigned(transfer.type) ? kSignedElements : 0) | (is_strong ? kStrongAccess : 0);
  if (transfer.count == 1 && bytes <= sizeof(uint64_t) && !is_strong) {
    transfer.run = ScalarHandler(kind, bytes, IsSigned(transfer.type));
  } else {
    transfer.run = kind == Access::Kind::kLoad ? RunAnyLoad : RunAnyStore;
  }
  return transfer;
}

}  // namespace

void DecodeLoad(Decoder& decoder) {
  const Transfer load = DecodeTransfer(decoder, Access::Kind::kLoad);
  const SlotAddress address = decoder.Address(1, load.access.space);
  const Slots results = decoder.Results(decoder.operand(0), load.type, load.count);
  const uint64_t offset = address.offset - kArgumentsAddress;
  const uint64_t end = decoder.code().argument_bytes;
  if (load.access.space != Space::kParam || address.base != kZeroSlot || offset > end ||
      offset + load.access.bytes > end) {
    decoder.EmitAccess({load.run, Role::kLoad}, load.access, results, address).mode = load.mode;
    return;
  }
  const Access element = {.bytes = load.access.bytes / static_cast<uint32_t>(results.size())};
  for (uint64_t i = 0; i < results.size(); ++i) {
    const SlotAddress argument = {.offset = offset + i * element.bytes};
    decoder.EmitAccess({RunLoadArgument, Role::kLoadArgument}, element, {results[i]}, argument)
        .mode = load.mode;
  }
}

void DecodeStore(Decoder& decoder) {
  const Transfer store = DecodeTransfer(decoder, Access::Kind::kStore);
  const SlotAddress address = decoder.Address(0, store.access.space);
  const Slots values = decoder.Sources(decoder.operand(1), store.type, store.count);
  decoder.EmitAccess({store.run, Role::kStore}, store.access, {}, address, values).mode =
      store.mode;
}

void DecodeHint(Decoder& decoder) { decoder.TakeAll(); }

void DecodeCachePolicy(Decoder& decoder) {
  decoder.TakeAll();
  EmitCopy(decoder, decoder.Result(0), kZeroSlot);
}

void EmitFrameAccess(Decoder& decoder, Access::Kind kind, Slot slot, FramePlace place) {
  const Handler run = ScalarHandler(kind, place.bytes, /*is_signed=*/false);
  const Access access = {Space::kParam, kind, static_cast<uint8_t>(place.bytes), place.bytes};
  if (kind == Access::Kind::kLoad) {
    decoder.EmitAccess({run, Role::kLoad}, access, {slot}, {kFrameSlot, place.offset});
  } else {
    decoder.EmitAccess({run, Role::kStore}, access, {}, {kFrameSlot, place.offset}, {slot});
  }
}

}  // namespace davit::native
