// Shuffles, reductions and scans of 32-bit values and of halves, in the order that ir.h defines.

#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

HWY_INLINE Words SourceLanes(Op op, Words lanes, Words amounts) {
  if (op == Op::kShuffle) return amounts;
  if (op == Op::kShuffleXor) return lanes ^ amounts;
  return op == Op::kShuffleUp ? lanes - amounts : lanes + amounts;
}

template <typename T>
const Step* ShuffleWords(const Step* step, Workgroup& workgroup) {
  const Op op = std::bit_cast<SubgroupForm>(step->detail).op;
  const Lanes<T> source(workgroup, step->operands[0]);
  const Lanes<uint32_t> amounts(workgroup, step->operands[1]);
  const Lanes<T> result(workgroup, step->result);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
    const Mask active = workgroup.active[subgroup];
    if (active == 0) continue;
    const uint32_t leader = *amounts.Of(subgroup) % kSubgroupSize;
    if (op == Op::kShuffle && amounts.is_uniform() && (active >> leader & 1) != 0) {
      Fill(source.Of(subgroup)[leader], result.Of(subgroup));
      continue;
    }
    const auto values = SubgroupWords::Load(source.Of(subgroup));
    for (size_t lane = 0; lane < kSubgroupSize; lane += kWidth) {
      const Words amount = LoadWords(amounts.Of(subgroup) + lane) & Same(kSubgroupSize - 1);
      const Words from = SourceLanes(op, LaneNumbers(lane), amount);
      const WordMask is_active = hn::TestBit(Same(active) >> (from & Same(31)), Same(1));
      const WordMask exists = hn::And(from < Same(kSubgroupSize), is_active);
      StoreWords(hn::IfThenElse(exists, values.At(from), values.parts[lane / kWidth]),
                 result.Of(subgroup) + lane);
    }
  }
  return step + 1;
}

// The word that changes nothing that it is combined with. It stands in for inactive lanes.
constexpr uint32_t IdentityOf(Op op) {
  if (op == Op::kUMin || op == Op::kAnd) return UINT32_MAX;
  if (op == Op::kSMin) return kSignBit - 1;
  if (op == Op::kSMax || op == Op::kFAdd) return kSignBit;
  if (op == Op::kFMul) return std::bit_cast<uint32_t>(1.0F);
  if (op == Op::kFMin || op == Op::kFMax) return 0x7fc00000;  // A NaN.
  return 0;
}

// T is uint16_t for halves, which are held as floats.
template <Op kOp, typename T>
class Combiner {
 public:
  static const Step* Run(const Step* step, Workgroup& workgroup) {
    const auto form = std::bit_cast<SubgroupForm>(step->detail);
    const Lanes<T> source(workgroup, step->operands[0]);
    const Lanes<T> result(workgroup, step->result);
    const size_t subgroups = workgroup.subgroups;
    for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
      const Mask active = workgroup.active[subgroup];
      if (active == 0) continue;
      SubgroupWords values = Read(source.Of(subgroup), active);
      if (form.op == Op::kScan) {
        Scan(values);
      } else {
        Reduce(values, form.cluster);
      }
      Write(values, result.Of(subgroup));
    }
    return step + 1;
  }

 private:
  static constexpr bool kOnHalves = std::is_same_v<T, uint16_t>;

  static HWY_INLINE SubgroupWords Read(const T* from, Mask active) {
    SubgroupWords values;
    for (size_t lane = 0; lane < kSubgroupSize; lane += kWidth) {
      Words words;
      if constexpr (kOnHalves) {
        words = LoadHalves(from + lane);
      } else {
        words = LoadWords(from + lane);
      }
      if (active != kAllLanes) {
        words = hn::IfThenElse(MaskOf(kWord, active >> lane), words, Same(IdentityOf(kOp)));
      }
      values.parts[lane / kWidth] = words;
    }
    return values;
  }

  static HWY_INLINE void Write(const SubgroupWords& values, T* to) {
    if constexpr (kOnHalves) {
      for (size_t part = 0; part < kParts; ++part) {
        StoreHalves(values.parts[part], to + part * kWidth);
      }
    } else {
      values.Store(to);
    }
  }

  static HWY_INLINE Words Both(Words lower, Words upper) {
    const Words both = Compute<kOp>(lower, upper);
    return kOnHalves ? RoundedToHalves(both) : both;
  }

  // After each level, all lanes of a cluster have its total. Every combination commutes.
  static HWY_INLINE void Reduce(SubgroupWords& values, uint32_t cluster) {
    auto& parts = values.parts;
    for (Words& part : parts) {
      if (cluster >= 2) part = Both(part, hn::Shuffle2301(part));
      if (cluster >= 4) part = Both(part, hn::Shuffle1032(part));
      if (cluster >= 8) part = Both(part, hn::SwapAdjacentBlocks(part));
    }
    if (cluster < 16) return;
    parts[0] = parts[1] = Both(parts[0], parts[1]);
    parts[2] = parts[3] = Both(parts[2], parts[3]);
    if (cluster == 32) parts[0] = parts[1] = parts[2] = parts[3] = Both(parts[0], parts[2]);
  }

  // At each level, the upper half of a pair takes in the last lane of the lower.
  static HWY_INLINE void Scan(SubgroupWords& values) {
    const auto take_in = [](Words& part, Words lower, uint32_t width) HWY_ATTR {
      part = hn::IfThenElse(hn::TestBit(LaneNumbers(0), Same(width)), Both(lower, part), part);
    };
    auto& parts = values.parts;
    for (Words& part : parts) {
      take_in(part, hn::DupEven(part), 1);
      take_in(part, hn::Broadcast<1>(part), 2);
      take_in(part, hn::SwapAdjacentBlocks(hn::Broadcast<3>(part)), 4);
    }
    parts[1] = Both(LookUp<1>(&parts[0], Same(kWidth - 1)), parts[1]);
    parts[3] = Both(LookUp<1>(&parts[2], Same(kWidth - 1)), parts[3]);
    const Words lower = LookUp<1>(&parts[1], Same(kWidth - 1));
    parts[2] = Both(lower, parts[2]);
    parts[3] = Both(lower, parts[3]);
  }
};

template <typename T, Op... kCombinations>
Handler CombinerOf(Op combine) {
  Handler found = nullptr;
  ((found = combine == kCombinations ? Combiner<kCombinations, T>::Run : found), ...);
  return found;
}

Handler WideSubgroupOperation(Op op, Op combine, ir::Type type) {
  const uint32_t bytes = ir::BytesOf(type);
  if (ir::IsShuffle(op) && bytes == 2) return ShuffleWords<uint16_t>;
  if (ir::IsShuffle(op) && bytes == 4) return ShuffleWords<uint32_t>;
  if (!ir::Combines(op)) return nullptr;
  if (type == ir::Type::kF16) return CombinerOf<uint16_t, Op::kFAdd, Op::kFMax>(combine);
  if (bytes != 4) return nullptr;
  return CombinerOf<uint32_t, Op::kAdd, Op::kUMin, Op::kUMax, Op::kSMin, Op::kSMax, Op::kAnd,
                    Op::kOr, Op::kXor, Op::kFAdd, Op::kFMul, Op::kFMin, Op::kFMax>(combine);
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
