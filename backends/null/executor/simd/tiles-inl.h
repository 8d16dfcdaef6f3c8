// The operations of compiler/ir/tiles.h, for whole subgroups whose numbers are ordinary.

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "backends/null/executor/step.h"
#include "backends/null/executor/tile_step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

// Each lane takes its quarter of line `tile * 8 + lane / 4` from that lane of `words`.
HWY_INLINE SubgroupWords SpreadOf(const SubgroupWords* words, size_t tile) {
  SubgroupWords spread;
  const size_t first = tile * ir::kTileLines;
  for (size_t part = 0; part < kParts; ++part) {
    const Words lanes = LaneNumbers(part * kWidth);
    const Words from = hn::ShiftRight<2>(lanes) + Same(static_cast<uint32_t>(first));
    Words quarters[ir::kLanesPerLine];
    for (size_t i = 0; i < ir::kLanesPerLine; ++i) {
      quarters[i] = LookUp<1>(&words[i].parts[first / kWidth], from);
    }
    spread.parts[part] =
        hn::IfThenElse(hn::TestBit(lanes, Same(2)), hn::OddEven(quarters[3], quarters[2]),
                       hn::OddEven(quarters[1], quarters[0]));
  }
  return spread;
}

HWY_INLINE SubgroupWords TransposeOf(const SubgroupWords& tile) {
  SubgroupWords after;
  for (size_t part = 0; part < kParts; ++part) {
    const Words lanes = LaneNumbers(part * kWidth);
    const Words from = hn::ShiftLeft<3>(lanes & Same(3)) + hn::ShiftRight<3>(lanes);
    const Words shift = hn::ShiftLeft<2>(lanes & Same(4));
    after.parts[part] = ((tile.At(from) >> shift) & Same(0xffff)) |
                        hn::ShiftLeft<16>(tile.At(from + Same(ir::kLanesPerLine)) >> shift);
  }
  return after;
}

// The functions that take a TileStep return false, with nothing written, to leave a subgroup to the
// portable code.

bool Rearrange(const TileStep& tiles, size_t subgroup) {
  SubgroupWords words[ir::kLanesPerLine] = {};
  for (size_t i = 0; i < tiles.operands(); ++i) {
    words[i] = SubgroupWords::Load(tiles.Operand(i, subgroup));
  }
  for (size_t i = 0; i < tiles.results(); ++i) {
    const SubgroupWords tile = ir::IsSpread(tiles.op()) ? SpreadOf(words, i) : words[0];
    (tiles.op() == Op::kSpread ? tile : TransposeOf(tile)).Store(tiles.Result(i, subgroup));
  }
  return true;
}

// A lane's sums need a quarter of its own row at a time, which one of its four neighbours holds,
// and of two columns. This orders a tile of B by quarter, then by which of the two, then by lane
// mod 4.
HWY_INLINE SubgroupWords ColumnsOf(const uint32_t* tile) {
  const auto words = SubgroupWords::Load(tile);
  SubgroupWords columns;
  for (size_t part = 0; part < kParts; ++part) {
    const Words lanes = LaneNumbers(part * kWidth);
    columns.parts[part] =
        words.At(hn::ShiftLeft<3>(lanes & Same(3)) + (lanes & Same(4)) + hn::ShiftRight<3>(lanes));
  }
  return columns;
}

HWY_INLINE Words QuarterOfRows(Words rows, size_t quarter) {
  if (quarter < 2) return quarter == 0 ? hn::Broadcast<0>(rows) : hn::Broadcast<1>(rows);
  return quarter == 2 ? hn::Broadcast<2>(rows) : hn::Broadcast<3>(rows);
}

HWY_INLINE Words QuarterOfColumns(const uint32_t* columns, size_t quarter, size_t place) {
  return hn::LoadDup128(kWord, columns + (2 * quarter + place) * ir::kLanesPerLine);
}

template <Op kOp>
bool MultiplyBytes(const TileStep& tiles, size_t subgroup) {
  SubgroupWords sums[4];
  for (size_t i = 0; i < 4; ++i) sums[i] = SubgroupWords::Load(tiles.Addend(i, subgroup));
  for (size_t slice = 0; slice < tiles.depth(); ++slice) {
    alignas(64) uint32_t columns[kSubgroupSize];
    ColumnsOf(tiles.Right(slice, subgroup)).Store(columns);
    for (size_t i = 0; i < 4 * kParts; ++i) {
      const size_t result = i / kParts;
      const Words rows = LoadWords(tiles.Left(slice, result / 2, subgroup) + i % kParts * kWidth);
      Words& sum = sums[result].parts[i % kParts];
      for (size_t quarter = 0; quarter < ir::kLanesPerLine; ++quarter) {
        sum = AddDotOfBytes<ir::HasSignedLeft(kOp), ir::HasSignedRight(kOp)>(
            QuarterOfRows(rows, quarter), QuarterOfColumns(columns, quarter, result % 2), sum);
      }
    }
  }
  for (size_t i = 0; i < 4; ++i) sums[i].Store(tiles.Result(i, subgroup));
  return true;
}

constexpr uint32_t kExponentBits = 0x7f800000;

// A number, and the power of two that base/tensor_core.h aligns it by, which is zero for a zero.
struct Term {
  Words value;
  Words power;
};

HWY_INLINE Term TermOf(Words value, float least_normal) {
  const Words power = hn::Max(value & Same(kExponentBits), AsWords(hn::Set(kFloat, least_normal)));
  return {value, hn::IfThenZeroElse(AsWordMask(AsFloat(value) == hn::Zero(kFloat)), power)};
}

HWY_INLINE Term TermOfHalves(Words pairs, size_t place) {
  const hn::Rebind<uint16_t, WordTag> tag;
  const auto bits = hn::TruncateTo(tag, place == 0 ? pairs : hn::ShiftRight<16>(pairs));
  return TermOf(AsWords(hn::PromoteTo(kFloat, hn::BitCast(kHalf, bits))), 0x1p-14F);
}

// One tile of a factor. Each word of it has two halves.
struct FactorTile {
  // `largest` takes in the powers.
  HWY_INLINE void Decode(const SubgroupWords& tile, Words& largest) {
    for (size_t i = 0; i < 2 * kParts; ++i) {
      const Term term = TermOfHalves(tile.parts[i / 2], i % 2);
      StoreWords(term.value, values[i % 2] + i / 2 * kWidth);
      StoreWords(term.power, powers[i % 2] + i / 2 * kWidth);
      largest = hn::Max(largest, term.power);
    }
  }

  alignas(64) uint32_t values[2][kSubgroupSize];
  alignas(64) uint32_t powers[2][kSubgroupSize];
};

// Highway's conversion also saturates, which would double the cost of a product.
HWY_INLINE Words Truncated(hn::Vec<decltype(kFloat)> floats) {
  return Words{_mm256_cvttps_epi32(floats.raw)};
}

// The sums of base/tensor_core.h. A product of halves is exact as a float, and so is aligning it.
class HalfProduct {
 public:
  HWY_INLINE HalfProduct(const TileStep& tiles, size_t subgroup)
      : depth_(tiles.depth()), unusual_(Same(0)) {
    Words largest = Same(0);
    for (size_t slice = 0; slice < depth_; ++slice) {
      right_[slice].Decode(ColumnsOf(tiles.Right(slice, subgroup)), largest);
      for (size_t tile = 0; tile < 2; ++tile) {
        left_[tile][slice].Decode(SubgroupWords::Load(tiles.Left(slice, tile, subgroup)), largest);
      }
    }
    Note(largest == Same(kExponentBits));
  }

  // False after a number that is not finite, an extreme addend, or a sum that needs 33 bits.
  HWY_INLINE bool is_exact() const { return IsZero(unusual_); }

  // The sums at both places of the lanes from `lane` on, as floats that are rounded toward zero.
  // With `marks_inexact`, the last bit is set in those that lost anything.
  HWY_INLINE void Sum(size_t tile, size_t lane, const Term* addends, bool marks_inexact,
                      Words* sums) {
    Words largest[] = {addends[0].power, addends[1].power};
    for (size_t i = 0; i < 2 * depth_; ++i) {
      Words powers[2][ir::kLanesPerLine];
      Multiply(left_[tile][i / 2].powers[i % 2] + lane, right_[i / 2].powers[i % 2], powers);
      for (size_t j = 0; j < 8; ++j) largest[j / 4] = hn::Max(largest[j / 4], powers[j / 4][j % 4]);
    }
    Words scales[2];
    Words totals[2];
    for (size_t place = 0; place < 2; ++place) {
      Note(
          hn::And(largest[place] != Same(0), largest[place] - Same(kLeast) > Same(kMost - kLeast)));
      scales[place] = Same((2 * 127 + kAlignedBits) << 23) - hn::Max(largest[place], Same(kLeast));
      totals[place] = Truncated(AsFloat(addends[place].value) * AsFloat(scales[place]));
    }
    for (size_t i = 0; i < 2 * depth_; ++i) {
      Words products[2][ir::kLanesPerLine];
      Multiply(left_[tile][i / 2].values[i % 2] + lane, right_[i / 2].values[i % 2], products);
      for (size_t place = 0; place < 2; ++place) Add(products[place], scales[place], totals[place]);
    }
    for (size_t place = 0; place < 2; ++place) {
      sums[place] = Rounded(totals[place], scales[place], marks_inexact);
    }
  }

 private:
  static constexpr uint32_t kAlignedBits = 25;
  // The powers, as bits, between which scaling neither overflows nor underflows.
  static constexpr uint32_t kLeast = (127 - 100) << 23;
  static constexpr uint32_t kMost = (127 + 100) << 23;

  static HWY_INLINE void Multiply(const uint32_t* left, const uint32_t* right,
                                  Words (&products)[2][ir::kLanesPerLine]) {
    const Words rows = LoadWords(left);
#pragma GCC unroll 8
    for (size_t j = 0; j < 8; ++j) {
      products[j / 4][j % 4] =
          Compute<Op::kFMul>(QuarterOfRows(rows, j % 4), QuarterOfColumns(right, j % 4, j / 4));
    }
  }

  HWY_INLINE void Add(const Words* products, Words scale, Words& total) {
    Words four = Same(0);
    for (size_t i = 0; i < 4; ++i) four = four + Truncated(AsFloat(products[i]) * AsFloat(scale));
    const Words after = total + four;
    unusual_ = unusual_ | ((after ^ total) & (after ^ four) & Same(kSignBit));
    total = after;
  }

  static HWY_INLINE Words Rounded(Words total, Words scale, bool marks_inexact) {
    const Words magnitude = AsWords(hn::Abs(AsSigned(total)));
    const Words nearest = AsWords(hn::Abs(hn::ConvertTo(kFloat, AsSigned(total))));
    const Words back = Truncated(AsFloat(nearest));
    Words bits = hn::IfThenElse(magnitude < back, nearest - Same(1), nearest);
    if (marks_inexact) bits = hn::IfThenElse(magnitude == back, bits, bits | Same(1));
    return Compute<Op::kFMul>(bits | (total & Same(kSignBit)), Same((2 * 127) << 23) - scale);
  }

  HWY_INLINE void Note(WordMask unusual) { unusual_ = unusual_ | hn::VecFromMask(kWord, unusual); }

  size_t depth_;
  Words unusual_;
  FactorTile left_[2][2];  // By tile, and then by slice.
  FactorTile right_[2];
};

// A zero has no sign.
HWY_INLINE Words HalvesInWords(Words floats) {
  const Words bits = hn::PromoteTo(kWord, BitsOfHalves(floats));
  return hn::IfThenZeroElse(bits == Same(0x8000), bits);
}

template <Op kOp>
bool MultiplyHalves(const TileStep& tiles, size_t subgroup) {
  constexpr bool kSumsHalves = kOp == Op::kMmaF16;
  HalfProduct product(tiles, subgroup);
  SubgroupWords results[kSumsHalves ? 2 : 4];
  for (size_t i = 0; i < 2 * kParts; ++i) {
    const size_t tile = i / kParts;
    const size_t lane = i % kParts * kWidth;
    Term addends[2];
    for (size_t place = 0; place < 2; ++place) {
      const Words words =
          LoadWords(tiles.Addend(kSumsHalves ? tile : 2 * tile + place, subgroup) + lane);
      addends[place] = kSumsHalves ? TermOfHalves(words, place) : TermOf(words, 0x1p-126F);
    }
    Words sums[2];
    product.Sum(tile, lane, addends, kSumsHalves, sums);
    if constexpr (kSumsHalves) {
      results[tile].parts[i % kParts] =
          HalvesInWords(sums[0]) | hn::ShiftLeft<16>(HalvesInWords(sums[1]));
    } else {
      results[2 * tile].parts[i % kParts] = sums[0];
      results[2 * tile + 1].parts[i % kParts] = sums[1];
    }
  }
  if (!product.is_exact()) return false;
  for (size_t i = 0; i < (kSumsHalves ? 2 : 4); ++i) results[i].Store(tiles.Result(i, subgroup));
  return true;
}

template <bool (*kTry)(const TileStep&, size_t)>
const Step* OnTiles(const Step* step, Workgroup& workgroup) {
  const TileStep tiles(step, workgroup);
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active != 0 && (active != kAllLanes || !kTry(tiles, subgroup))) tiles.Run(subgroup);
  }
  return tiles.next();
}

Handler WideTileOperation(Op op) {
  if (op == Op::kMmaF16) return OnTiles<MultiplyHalves<Op::kMmaF16>>;
  if (op == Op::kMmaF32) return OnTiles<MultiplyHalves<Op::kMmaF32>>;
  if (op == Op::kMmaUU) return OnTiles<MultiplyBytes<Op::kMmaUU>>;
  if (op == Op::kMmaUS) return OnTiles<MultiplyBytes<Op::kMmaUS>>;
  if (op == Op::kMmaSU) return OnTiles<MultiplyBytes<Op::kMmaSU>>;
  if (op == Op::kMmaSS) return OnTiles<MultiplyBytes<Op::kMmaSS>>;
  return OnTiles<Rearrange>;
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
