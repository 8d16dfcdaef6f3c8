// Shuffles, reductions and scans of any type, lane by lane, as compiler/ir/ir.h defines them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/ir.h"

namespace davit::null {
namespace {

static_assert(kSubgroupSize == ir::kSubgroupLanes);

template <typename T>
T Combine(SubgroupForm form, T left, T right) {
  return static_cast<T>(ir::Evaluate(form.combine, form.type, form.type, {left, right}));
}

// Calls `change(subgroup, active lanes, values)` on a copy of the first operand, which then becomes
// the result.
template <typename T, typename Change>
const Step* ForEachSubgroup(const Step* step, Workgroup& workgroup, Change change) {
  const Lanes<T> source(workgroup, step->operands[0]);
  const Lanes<T> result(workgroup, step->result);
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    if (workgroup.active[subgroup] == 0) continue;
    std::array<T, kSubgroupSize> values;
    std::copy_n(source.Of(subgroup), kSubgroupSize, values.data());
    change(subgroup, workgroup.active[subgroup], values);
    std::copy(values.begin(), values.end(), result.Of(subgroup));
  }
  return step + 1;
}

uint32_t SourceLane(ir::Op op, uint32_t lane, uint32_t amount) {
  if (op == ir::Op::kShuffle) return amount;
  if (op == ir::Op::kShuffleXor) return lane ^ amount;
  return op == ir::Op::kShuffleUp ? lane - amount : lane + amount;
}

template <typename T, ir::Op kOp>
const Step* Shuffle(const Step* step, Workgroup& workgroup) {
  const Lanes<uint32_t> amounts(workgroup, step->operands[1]);
  return ForEachSubgroup<T>(step, workgroup, [&](size_t subgroup, Mask active, auto& values) {
    const auto before = values;
    for (uint32_t lane = 0; lane < kSubgroupSize; ++lane) {
      const uint32_t source = SourceLane(kOp, lane, amounts.Of(subgroup)[lane] % kSubgroupSize);
      if (source < kSubgroupSize && (active >> source & 1) != 0) values[lane] = before[source];
    }
  });
}

// The first lane of each block stands for the block, in `values` and in `active`.
template <typename T>
const Step* Reduce(const Step* step, Workgroup& workgroup) {
  const auto form = std::bit_cast<SubgroupForm>(step->detail);
  return ForEachSubgroup<T>(step, workgroup, [&](size_t, Mask active, auto& values) {
    for (uint32_t width = 1; width < form.cluster; width *= 2) {
      for (uint32_t low = 0; low < kSubgroupSize; low += 2 * width) {
        if ((active >> (low + width) & 1) == 0) continue;
        const T high = values[low + width];
        values[low] = (active >> low & 1) != 0 ? Combine(form, values[low], high) : high;
        active |= 1U << low;
      }
    }
    for (uint32_t lane = 0; lane < kSubgroupSize; ++lane) {
      values[lane] = values[lane & ~(form.cluster - 1U)];
    }
  });
}

template <typename T>
const Step* Scan(const Step* step, Workgroup& workgroup) {
  const auto form = std::bit_cast<SubgroupForm>(step->detail);
  return ForEachSubgroup<T>(step, workgroup, [&](size_t, Mask active, auto& values) {
    for (uint32_t width = 1; width < kSubgroupSize; width *= 2) {
      for (uint32_t low = 0; low < kSubgroupSize; low += 2 * width) {
        const Mask lower = active & ((1U << width) - 1) << low;
        if (lower == 0) continue;
        const T total = values[std::bit_width(lower) - 1];
        for (uint32_t lane = low + width; lane < low + 2 * width; ++lane) {
          if ((active >> lane & 1) != 0) values[lane] = Combine(form, total, values[lane]);
        }
      }
    }
  });
}

}  // namespace

Handler SubgroupHandler(InstructionSet set, SubgroupForm form) {
  const ir::Op op = form.op;
  const VectorSteps& steps = VectorStepsOf(set);
  if (op == ir::Op::kBallot) return steps.ballot;
  if (steps.wide != nullptr) {
    if (const Handler wide = steps.wide->subgroup(op, form.combine, form.type)) return wide;
  }
  return ForWidthOf(form.type, [&]<typename T>(T) -> Handler {
    switch (op) {
      case ir::Op::kShuffle:
        return Shuffle<T, ir::Op::kShuffle>;
      case ir::Op::kShuffleXor:
        return Shuffle<T, ir::Op::kShuffleXor>;
      case ir::Op::kShuffleUp:
        return Shuffle<T, ir::Op::kShuffleUp>;
      case ir::Op::kShuffleDown:
        return Shuffle<T, ir::Op::kShuffleDown>;
      default:
        return op == ir::Op::kReduce ? Reduce<T> : Scan<T>;
    }
  });
}

}  // namespace davit::null
