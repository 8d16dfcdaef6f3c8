// Where the elements of a matrix lie in the registers of a warp.
//
// A matrix is cut into tiles of 8 lines, which are its rows or its columns. Lane L holds a run of
// neighbouring elements of line L / 4 of each tile: the (L % 4)th of the four runs there. The lines
// of both factors run along K.

#ifndef DAVIT_NATIVE_EXECUTOR_FRAGMENT_H_
#define DAVIT_NATIVE_EXECUTOR_FRAGMENT_H_

#include <algorithm>
#include <cstdint>

#include "absl/types/span.h"
#include "native/executor/decoder.h"

namespace davit::native {

inline constexpr uint32_t kTileLines = 8;
inline constexpr uint32_t kRunsInLine = 4;
inline constexpr uint32_t kTileRowBytes = 16;

// In a tile of 8 by 8 halves.
struct TilePlace {
  uint32_t row = 0;
  uint32_t column = 0;
};

constexpr TilePlace PlaceOfHalf(uint32_t lane, uint32_t half, bool is_transposed) {
  const uint32_t line = lane / kRunsInLine;
  const uint32_t along = lane % kRunsInLine * 2 + half;
  return is_transposed ? TilePlace{along, line} : TilePlace{line, along};
}

struct Fragment {
  uint32_t tiles_across() const { return lines / kTileLines; }
  uint32_t tiles_along() const { return length / (kRunsInLine * run); }
  uint32_t tile_registers() const { return run * element_bytes / 4; }
  uint32_t registers() const { return tiles_across() * tiles_along() * tile_registers(); }

  // Those of one tile, among all the fragment's.
  absl::Span<const Slot> Tile(absl::Span<const Slot> all, uint32_t across, uint32_t along) const {
    const uint32_t place = (across / band * tiles_along() + along) * band + across % band;
    return all.subspan(place * tile_registers(), tile_registers());
  }

  uint32_t lines = 0;
  uint32_t length = 0;  // Of each line.
  uint32_t element_bytes = 0;
  uint32_t run = 0;
  uint32_t band = 1;  // Tiles across that take turns in the registers.
  bool lines_are_rows = true;
};

struct ProductShape {
  enum class Role : uint8_t { kA, kB, kAccumulator };

  // The hardware has no wide shape. It works out the transposed product, in which B is the tall
  // factor, and the accumulator's lines are columns.
  bool is_transposed() const { return n > m; }

  Fragment FragmentOf(Role role, uint32_t element_bytes) const {
    const uint32_t band = std::min(std::max(m, n) / kTileLines, 2U);
    if (role == Role::kAccumulator) {
      return {std::max(m, n), std::min(m, n), element_bytes, 2, band, !is_transposed()};
    }
    const bool is_a = role == Role::kA;
    return {is_a ? m : n, k, element_bytes, 4 / element_bytes, is_a != is_transposed() ? band : 1,
            is_a};
  }

  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
};

// Takes the modifier that gives the shape of a wmma. All zeros if it has none that is known.
inline ProductShape TakeWmmaShape(Decoder& decoder) {
  if (decoder.Take("m16n16k16")) return {16, 16, 16};
  if (decoder.Take("m32n8k16")) return {32, 8, 16};
  if (decoder.Take("m8n32k16")) return {8, 32, 16};
  return {};
}

// A factor of halves has this many in wmma, whatever its shape: its own, over and over.
inline constexpr uint32_t kWmmaHalfRegisters = 8;

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_FRAGMENT_H_
