// Moves of matrices between memory and a warp's registers: ldmatrix, stmatrix, movmatrix,
// wmma.load and wmma.store.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "absl/strings/str_cat.h"
#include "native/executor/addressing.h"
#include "native/executor/fragment.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

// The first 8 lanes have the addresses of the first tile's rows, and so on.
bool LocateRows(const Step& step, Warp& warp, uint32_t tiles, HostPlaces& rows) {
  const LaneMask lanes = kWholeWarp >> (kWarpSize - tiles * kTileLines);
  for (const uint32_t lane : EachLane(step.access.space == Space::kGeneric ? lanes : 0)) {
    const uint64_t address = warp.Read(step.source())[lane] + step.immediate;
    if (IsInSpace(warp.block.grid, Space::kShared, address)) continue;
    warp.Fail(lane, Fault::Kind::kIllegalAddress,
              absl::StrCat("a matrix's row at 0x", absl::Hex(address), " is not in shared memory"));
    return false;
  }
  return Locate(step, warp, lanes, rows);
}

// `mode` is whether the tiles are transposed.
std::byte* HalfInRows(const Step& step, const HostPlaces& rows, uint32_t tile, uint32_t lane,
                      uint32_t half) {
  const TilePlace place = PlaceOfHalf(lane, half, step.mode != 0);
  return rows[tile * kTileLines + place.row] + place.column * sizeof(uint16_t);
}

void RunLoadTiles(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces rows;
  if (!LocateRows(step, warp, step.results, rows)) return;
  for (uint32_t tile = 0; tile < step.results; ++tile) {
    SetLanes(warp.Write(step.result(tile)), lanes, [&](uint32_t lane) {
      return LoadRelaxed<uint16_t>(HalfInRows(step, rows, tile, lane, 0)) |
             uint32_t{LoadRelaxed<uint16_t>(HalfInRows(step, rows, tile, lane, 1))} << 16;
    });
  }
}

void RunStoreTiles(const Step& step, Warp& warp, LaneMask lanes) {
  HostPlaces rows;
  const uint32_t tiles = step.sources - 1;
  if (!LocateRows(step, warp, tiles, rows)) return;
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    const Row& words = warp.Read(step.source(1 + tile));
    for (const uint32_t lane : EachLane(lanes)) {
      StoreRelaxed<uint16_t>(HalfInRows(step, rows, tile, lane, 0), words[lane]);
      StoreRelaxed<uint16_t>(HalfInRows(step, rows, tile, lane, 1), words[lane] >> 16);
    }
  }
}

void RunTransposeTile(const Step& step, Warp& warp, LaneMask lanes) {
  const Row words = warp.Read(step.source());
  const auto half_for = [&](uint32_t lane, uint32_t half) {
    const TilePlace place = PlaceOfHalf(lane, half, /*is_transposed=*/true);
    return LowBytes(words[place.row * kRunsInLine + place.column / 2] >> (place.column % 2 * 16),
                    2);
  };
  SetLanes(warp.Write(step.result()), lanes,
           [&](uint32_t lane) { return half_for(lane, 0) | half_for(lane, 1) << 16; });
}

// The sources are a matrix's address and its stride in elements. `mode` is the bytes in one of
// those, and `immediate` what each row or column in memory must be aligned to.
void RunCheckMatrix(const Step& step, Warp& warp, LaneMask /*lanes*/) {
  const uint64_t address = warp.Read(step.source(0))[0];
  const uint64_t stride = LowBytes(warp.Read(step.source(1))[0], 4) * step.mode;
  if ((address | stride) % step.immediate == 0) return;
  warp.Fail(0, Fault::Kind::kMisaligned,
            absl::StrCat("a matrix at 0x", absl::Hex(address), " with a stride of ", stride,
                         " bytes is misaligned; both need a multiple of ", step.immediate));
}

// One register's part of a fragment. It fits in a step's `mode`.
struct RegisterPlace {
  uint8_t first_line;
  uint8_t first_along;
  uint8_t run;
  uint8_t lines_are_strided;  // Or else the elements of a line are.
};

// The sources are the matrix's address and its stride, and for a store the register.
void RunMoveRegister(const Step& step, Warp& warp, LaneMask lanes) {
  const auto place = std::bit_cast<RegisterPlace>(step.mode);
  const uint32_t bytes = step.access.bytes;
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t stride = LowBytes(warp.Read(step.source(1))[lane], 4);
    const uint64_t line = place.first_line + lane / kRunsInLine;
    uint64_t word = 0;
    for (uint32_t i = 0; i < 4 / bytes; ++i) {
      const uint64_t along = place.first_along + lane % kRunsInLine * place.run + i;
      const uint64_t index =
          place.lines_are_strided != 0 ? line * stride + along : along * stride + line;
      std::byte* const element =
          LocateOne(warp, lane, step.access, warp.Read(step.source())[lane] + index * bytes);
      if (element == nullptr) return;
      if (step.results == 0) {
        StoreWord(element, bytes, warp.Read(step.source(2))[lane] >> (8 * bytes * i));
      } else {
        word |= LoadWord(element, bytes) << (8 * bytes * i);
      }
    }
    if (step.results != 0) warp.Write(step.result())[lane] = word;
  }
}

struct FragmentMove {
  Fragment fragment;
  Access access;
  bool lines_are_strided = false;
  uint32_t registers = 0;
  Slot address = kZeroSlot;
  Slot stride = kZeroSlot;
};

// The registers that a load fills may be these too.
Slot KeptCopy(Decoder& decoder, Slot source) {
  const Slot copy = decoder.Temporary();
  EmitCopy(decoder, copy, source);
  return copy;
}

void EmitFragmentMove(Decoder& decoder, const FragmentMove& move, absl::Span<const Slot> slots) {
  const Fragment& fragment = move.fragment;
  for (uint32_t across = 0; across < fragment.tiles_across(); ++across) {
    for (uint32_t along = 0; along < fragment.tiles_along(); ++along) {
      RegisterPlace place = {static_cast<uint8_t>(across * kTileLines),
                             static_cast<uint8_t>(along * kRunsInLine * fragment.run),
                             static_cast<uint8_t>(fragment.run), move.lines_are_strided};
      for (const Slot slot : fragment.Tile(slots, across, along)) {
        Step& step = move.access.kind == Access::Kind::kLoad
                         ? decoder.Emit({RunMoveRegister, Role::kMoveFragment}, {slot},
                                        {move.address, move.stride})
                         : decoder.Emit({RunMoveRegister, Role::kMoveFragment}, {},
                                        {move.address, move.stride, slot});
        step.access = move.access;
        step.mode = std::bit_cast<uint32_t>(place);
        ++place.first_along;
      }
    }
  }
}

// Takes the modifiers of a wmma.load or a wmma.store. Nothing if they do not run here.
std::optional<FragmentMove> TakeFragmentMove(Decoder& decoder, Access::Kind kind) {
  const std::optional<uint32_t> role =
      decoder.TakeOneOf({"a", "b", kind == Access::Kind::kLoad ? "c" : "d"});
  const std::optional<uint32_t> layout = decoder.TakeOneOf({"row", "col"});
  const ProductShape shape = TakeWmmaShape(decoder);
  const Space space = decoder.TakeSpace();
  uint32_t bytes = decoder.Take("f16") ? 2 : 0;
  if (bytes == 0 && role < 2U && decoder.TakeOneOf({"s8", "u8"})) bytes = 1;
  if (bytes == 0 && role == 2U && decoder.TakeOneOf({"s32", "f32"})) bytes = 4;
  if (!role || (*role < 2 && kind == Access::Kind::kStore) || !layout || shape.k == 0 || bytes == 0)
    return std::nullopt;
  const Fragment fragment = shape.FragmentOf(static_cast<ProductShape::Role>(*role), bytes);
  return FragmentMove{
      .fragment = fragment,
      .access = {space, kind, static_cast<uint8_t>(bytes), bytes},
      .lines_are_strided = fragment.lines_are_rows == (*layout == 0),
      .registers = *role < 2 && bytes == 2 ? kWmmaHalfRegisters : fragment.registers()};
}

void DecodeFragmentMove(Decoder& decoder, Access::Kind kind) {
  std::optional<FragmentMove> move = TakeFragmentMove(decoder, kind);
  if (!move) return decoder.Unsupported();
  EmitWholeWarpMeeting(decoder);
  decoder.ExpectOperands(2, 3);
  const Fragment& fragment = move->fragment;
  const bool is_load = kind == Access::Kind::kLoad;
  const uint32_t dense = move->lines_are_strided ? fragment.length : fragment.lines;
  const SlotAddress address = decoder.Address(is_load ? 1 : 0, move->access.space);
  move->address = KeptCopy(decoder, EmitSum(decoder, address));
  move->stride = decoder.operand_count() == 3 ? KeptCopy(decoder, decoder.Source(2, Type::kU32))
                                              : decoder.Constant(dense);
  Step& check = decoder.Emit(RunCheckMatrix, {}, {move->address, move->stride});
  check.mode = fragment.element_bytes;
  check.immediate = std::min(dense * fragment.element_bytes, kTileRowBytes);

  const uint32_t count = move->registers;
  const Slots slots = is_load ? decoder.Results(decoder.operand(0), Type::kB32, count)
                              : decoder.Sources(decoder.operand(1), Type::kB32, count);
  for (uint32_t first = 0; first < count; first += fragment.registers()) {
    EmitFragmentMove(decoder, *move, absl::MakeConstSpan(slots).subspan(first));
  }
}

}  // namespace

void DecodeTileMove(Decoder& decoder) {
  const bool is_load = decoder.instruction().opcode == "ldmatrix";
  const Space space = decoder.TakeSpace();
  const std::optional<uint32_t> tiles = decoder.TakeOneOf({"x1", "x2", "x4"});
  const bool is_transposed = decoder.Take("trans");
  if (!tiles || !decoder.Take("m8n8") || !decoder.Take("b16") ||
      (space != Space::kShared && space != Space::kGeneric)) {
    return decoder.Unsupported();
  }
  EmitWholeWarpMeeting(decoder);
  decoder.ExpectOperands(2);
  const Access access = {space, is_load ? Access::Kind::kLoad : Access::Kind::kStore, kTileRowBytes,
                         kTileRowBytes};
  const SlotAddress address = decoder.Address(is_load ? 1 : 0, space);
  if (is_load) {
    const Slots results = decoder.Results(decoder.operand(0), Type::kB32, 1U << *tiles);
    decoder.EmitAccess({RunLoadTiles, Role::kLoadTiles}, access, results, address).mode =
        is_transposed;
  } else {
    const Slots values = decoder.Sources(decoder.operand(1), Type::kB32, 1U << *tiles);
    decoder.EmitAccess({RunStoreTiles, Role::kStoreTiles}, access, {}, address, values).mode =
        is_transposed;
  }
}

void DecodeTileTransposition(Decoder& decoder) {
  if (!decoder.Take("m8n8") || !decoder.Take("trans") || !decoder.Take("b16")) {
    return decoder.Unsupported();
  }
  EmitWholeWarpMeeting(decoder);
  decoder.ExpectOperands(2);
  decoder.Emit({RunTransposeTile, Role::kTransposeTile}, {decoder.Result(0)},
               {decoder.Source(1, Type::kB32)});
}

void DecodeWmma(Decoder& decoder) {
  if (decoder.Take("mma")) return DecodeWmmaProduct(decoder);
  if (decoder.Take("load")) return DecodeFragmentMove(decoder, Access::Kind::kLoad);
  if (decoder.Take("store")) return DecodeFragmentMove(decoder, Access::Kind::kStore);
  decoder.Unsupported();
}

}  // namespace davit::native
