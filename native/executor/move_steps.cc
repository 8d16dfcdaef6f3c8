// Steps from registers to registers.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "native/arithmetic/arithmetic.h"
#include "native/executor/addressing.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

void RunComputation(const Step& step, Warp& warp, LaneMask lanes) {
  const Slot* const slots = step.slots.data();
  step.compute({.results = {&warp.Write(slots[0]), &warp.Write(slots[1])},
                .sources = {&warp.Read(slots[2]), &warp.Read(slots[3]), &warp.Read(slots[4]),
                            &warp.Read(slots[5]), &warp.Read(slots[6])},
                .carry = &warp.carry,
                .lanes = lanes,
                .mode = step.mode});
}

void RunOffset(const Step& step, Warp& warp, LaneMask lanes) {
  SetLanes(warp.Write(step.result()), lanes,
           [source = warp.Read(step.source()).data(), offset = step.immediate](uint32_t lane) {
             return source[lane] + offset;
           });
}

void RunNegation(const Step& step, Warp& warp, LaneMask lanes) {
  const Row& source = warp.Read(step.source());
  SetLanes(warp.Write(step.result()), lanes, [&](uint32_t lane) { return ~source[lane] & 1; });
}

// `immediate` is one or minus one.
void RunAddData(const Step& step, Warp& warp, LaneMask lanes) {
  const Row& source = warp.Read(step.source());
  const uint64_t offset = step.immediate * warp.block.grid.launch.data.address;
  SetLanes(warp.Write(step.result()), lanes, [&](uint32_t lane) { return source[lane] + offset; });
}

// For these two, `mode` is the bytes in a piece.
void RunPack(const Step& step, Warp& warp, LaneMask lanes) {
  Row& result = warp.Write(step.result());
  for (const uint32_t lane : EachLane(lanes)) {
    uint64_t whole = 0;
    for (uint32_t i = 0; i < step.sources; ++i) {
      whole |= LowBytes(warp.Read(step.source(i))[lane], step.mode) << (8 * step.mode * i);
    }
    result[lane] = whole;
  }
}

void RunUnpack(const Step& step, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t whole = warp.Read(step.source())[lane];
    for (uint32_t i = 0; i < step.results; ++i) {
      warp.Write(step.result(i))[lane] = LowBytes(whole >> (8 * step.mode * i), step.mode);
    }
  }
}

void RunSpaceTest(const Step& step, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    warp.Write(step.result())[lane] =
        IsInSpace(warp.block.grid, step.access.space, warp.Read(step.source())[lane]);
  }
}

void EmitOffset(Decoder& decoder, Slot result, SlotAddress address) {
  decoder.Emit({RunOffset, Role::kOffset}, {result}, {address.base}).immediate = address.offset;
}

// Between one register and the pieces of it.
void DecodePacking(Decoder& decoder, Type type, bool packs) {
  const Operand& vector = decoder.operand(packs ? 1 : 0);
  const auto count = static_cast<uint32_t>(vector.parts.size());
  if ((count != 2 && count != 4) || BytesOf(type) < count) {
    return decoder.Malformed("needs two or four pieces of at least a byte");
  }
  const uint32_t bytes = BytesOf(type) / count;
  const Type piece = bytes == 8 ? Type::kB64 : bytes == 4 ? Type::kB32 : Type::kB16;
  const Slots pieces =
      packs ? decoder.Sources(vector, piece, count) : decoder.Results(vector, piece, count);
  const Slots words = packs ? decoder.Results(decoder.operand(0), type, 1)
                            : decoder.Sources(decoder.operand(1), type, 1);
  const size_t in_word = count / words.size();
  for (size_t i = 0; i < words.size(); ++i) {
    const auto some = absl::MakeConstSpan(pieces).subspan(i * in_word, in_word);
    Step& step = packs ? decoder.Emit({RunPack, Role::kPack}, {words[i]}, some)
                       : decoder.Emit({RunUnpack, Role::kUnpack}, some, {words[i]});
    step.mode = bytes;
  }
}

}  // namespace

Slot EmitSum(Decoder& decoder, SlotAddress address) {
  if (address.offset == 0) return address.base;
  if (address.base == kZeroSlot) return decoder.Constant(address.offset);
  Step& step = decoder.EmitValue({RunOffset, Role::kOffset}, {address.base});
  step.immediate = address.offset;
  return step.result();
}

Slot EmitNegation(Decoder& decoder, Slot predicate) {
  return decoder.EmitValue(RunNegation, {predicate}).result();
}

void EmitCopy(Decoder& decoder, Slot result, Slot source) { EmitOffset(decoder, result, {source}); }

void DecodeMove(Decoder& decoder) {
  const uint32_t count = decoder.TakeVectorLength();
  const Type type = decoder.TakeType();
  decoder.ExpectOperands(2);
  const auto has_pieces = [&](size_t index) {
    const Operand& operand = decoder.operand(index);
    return count == 1 && operand.kind == Operand::Kind::kVector && operand.parts.size() > 1;
  };
  if (has_pieces(0) || has_pieces(1)) return DecodePacking(decoder, type, has_pieces(1));
  Slots sources = decoder.Sources(decoder.operand(1), type, count);
  const Slots results = decoder.Results(decoder.operand(0), type, count);
  if (count != 1) {
    // The elements move all at once, so they may trade places.
    for (Slot& source : sources)
      source = decoder.EmitValue({RunOffset, Role::kOffset}, {source}).result();
  }
  for (size_t i = 0; i < results.size(); ++i) EmitCopy(decoder, results[i], sources[i]);
}

void DecodeAddressConversion(Decoder& decoder) {
  const uint64_t direction = decoder.Take("to") ? UINT64_MAX : 1;
  const Space space = decoder.TakeSpace();
  if (decoder.TakeType() != Type::kU64) decoder.Unsupported();
  decoder.ExpectOperands(2);
  if (space == Space::kGeneric) decoder.Malformed("needs a space");
  const Slot source = decoder.Source(1, Type::kU64);
  if (space == Space::kConst) {
    decoder.Emit(RunAddData, {decoder.Result(0)}, {source}).immediate = direction;
    return;
  }
  const uint64_t window = space == Space::kShared ? kSharedWindow : kLocalWindow;
  EmitOffset(decoder, decoder.Result(0),
             {source, space == Space::kGlobal ? 0 : direction * window});
}

void DecodeSpaceTest(Decoder& decoder) {
  const Space space = decoder.TakeSpace();
  decoder.ExpectOperands(2);
  if (space == Space::kGeneric) decoder.Malformed("needs a space");
  decoder.Emit(RunSpaceTest, {decoder.Result(0)}, {decoder.Source(1, Type::kU64)}).access.space =
      space;
}

void DecodeComputation(Decoder& decoder) {
  const absl::StatusOr<std::optional<Arithmetic>> found = DecodeArithmetic(decoder.instruction());
  if (!found.ok()) return decoder.Fail(found.status());
  const std::optional<Arithmetic>& arithmetic = *found;
  if (!arithmetic) return decoder.Unsupported();
  decoder.TakeAll();
  Slots sources;
  for (const Type type : arithmetic->source_types) {
    sources.push_back(decoder.Source(1 + sources.size(), type));
  }
  Step& step = decoder.Emit({RunComputation, Role::kArithmetic}, decoder.ResultPair(0), sources);
  step.compute = arithmetic->compute;
  step.mode = arithmetic->mode;
}

}  // namespace davit::native
