#include "backends/null/executor/tile_step.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/types/span.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/step.h"
#include "base/tensor_core.h"
#include "compiler/ir/tiles.h"

namespace davit::null {
namespace {

// One value of each lane. In the order of the lanes, that is a tile's lines one after another.
using TileWords = std::array<uint32_t, kSubgroupSize>;
using TileOperands = std::array<TileWords, 10>;
using TileResults = std::array<TileWords, 4>;

TileWords TransposedTile(const TileWords& tile) {
  using Halves = std::array<std::array<uint16_t, ir::kTileLines>, ir::kTileLines>;
  const auto before = std::bit_cast<Halves>(tile);
  Halves after;
  for (size_t line = 0; line < ir::kTileLines; ++line) {
    for (size_t place = 0; place < ir::kTileLines; ++place)
      after[line][place] = before[place][line];
  }
  return std::bit_cast<TileWords>(after);
}

TileWords SpreadTile(const TileOperands& words, size_t tile) {
  TileWords spread;
  for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
    spread[lane] =
        words[lane % ir::kLanesPerLine][tile * ir::kTileLines + lane / ir::kLanesPerLine];
  }
  return spread;
}

// A row of A or a column of B, through both tiles. It may be read as bytes too.
using FactorLine = std::array<uint16_t, kTensorCoreProducts>;

// Its tiles are the operands `first`, and `first + step` if there are two.
FactorLine LineOfFactor(const TileOperands& operands, size_t first, size_t step, size_t depth,
                        size_t line) {
  FactorLine whole = {};
  for (size_t tile = 0; tile < depth; ++tile) {
    std::memcpy(&whole[tile * ir::kTileLineBytes / sizeof(uint16_t)],
                &operands[first + tile * step][line * ir::kLanesPerLine], ir::kTileLineBytes);
  }
  return whole;
}

uint32_t SumOfByteProducts(ir::Op op, const FactorLine& row, const FactorLine& column,
                           uint32_t sum) {
  using Bytes = std::array<uint8_t, sizeof(FactorLine)>;
  const auto left = std::bit_cast<Bytes>(row);
  const auto right = std::bit_cast<Bytes>(column);
  const uint32_t left_sign = ir::HasSignedLeft(op) ? 0x80 : 0;
  const uint32_t right_sign = ir::HasSignedRight(op) ? 0x80 : 0;
  for (size_t i = 0; i < left.size(); ++i) {
    sum += ((left[i] ^ left_sign) - left_sign) * ((right[i] ^ right_sign) - right_sign);
  }
  return sum;
}

// Adds to the sum at `place`, 0 or 1, of a lane's two in the upper or the lower tile.
void Accumulate(ir::Op op, size_t depth, const FactorLine& row, const FactorLine& column,
                size_t tile, size_t lane, size_t place, TileResults& sums) {
  const size_t halves = depth * ir::kTileLineBytes / sizeof(uint16_t);
  const absl::Span<const uint16_t> left(row.data(), halves);
  const absl::Span<const uint16_t> right(column.data(), halves);
  if (op == ir::Op::kMmaF16) {
    auto pair = std::bit_cast<std::array<uint16_t, 2>>(sums[tile][lane]);
    pair[place] = TensorCoreHalfSum(left, right, pair[place]);
    sums[tile][lane] = std::bit_cast<uint32_t>(pair);
    return;
  }
  uint32_t& sum = sums[2 * tile + place][lane];
  sum = op == ir::Op::kMmaF32 ? TensorCoreFloatSum(left, right, sum)
                              : SumOfByteProducts(op, row, column, sum);
}

void MultiplyTiles(TileForm form, const TileOperands& operands, TileResults& sums) {
  const size_t depth = ir::MmaDepth(form.operands, form.results);
  for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
    for (const size_t tile : {0, 1}) {
      const FactorLine row = LineOfFactor(operands, tile, 2, depth, lane / ir::kLanesPerLine);
      for (const size_t place : {0, 1}) {
        const FactorLine column =
            LineOfFactor(operands, 2 * depth, 1, depth, 2 * (lane % ir::kLanesPerLine) + place);
        Accumulate(form.op, depth, row, column, tile, lane, place, sums);
      }
    }
  }
}

TileResults ComputeTiles(TileForm form, const TileOperands& operands, bool all_active) {
  TileResults results = {};
  if (ir::IsMma(form.op)) {
    for (size_t i = 0; i < form.results; ++i)
      results[i] = operands[form.operands - form.results + i];
    if (all_active) MultiplyTiles(form, operands, results);
    return results;
  }
  for (size_t i = 0; all_active && i < form.results; ++i) {
    results[i] = ir::IsSpread(form.op) ? SpreadTile(operands, i) : operands[0];
    if (form.op != ir::Op::kSpread) results[i] = TransposedTile(results[i]);
  }
  return results;
}

const Step* RunTileOperation(const Step* step, Workgroup& workgroup) {
  const TileStep tiles(step, workgroup);
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    if (workgroup.active[subgroup] != 0) tiles.Run(subgroup);
  }
  return tiles.next();
}

}  // namespace

void TileStep::Run(size_t subgroup) const {
  TileOperands words = {};
  for (size_t i = 0; i < operands(); ++i) {
    std::copy_n(Operand(i, subgroup), kSubgroupSize, words[i].data());
  }
  const TileResults tiles = ComputeTiles(form_, words, workgroup_.active[subgroup] == kAllLanes);
  for (size_t i = 0; i < results(); ++i) std::ranges::copy(tiles[i], Result(i, subgroup));
}

Handler TileHandler(InstructionSet set, ir::Op op) {
  const WideSteps* wide = VectorStepsOf(set).wide;
  return wide == nullptr ? RunTileOperation : wide->tile(op);
}

}  // namespace davit::null
