// A loop often steps positions along with its counter. Only the counter is tested, so only it has a
// range. A position that is worked out from the counter has one too.

#include <bit>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/analysis/definitions.h"
#include "compiler/analysis/ranges.h"
#include "compiler/ir/builder.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

// What the loop adds to a parameter each time, if that is a constant i32.
std::optional<uint64_t> ConstantStep(const Definitions& definitions, const Region& loop, size_t i) {
  const Value next = loop.body.back().operands[i];
  const Expression sum = definitions.Of(next);
  if (sum.type != Type::kI32 || sum.operands[0] != loop.parameters[i]) return std::nullopt;
  return definitions.ConstantIn(next, Op::kAdd);
}

// A parameter that never wraps, and is always a multiple of its step, which is a power of two.
std::optional<size_t> FindWholeCounter(const Definitions& definitions, const Instruction& loop,
                                       const Ranges& at_repeat) {
  const Region& region = loop.regions[0];
  for (size_t i = 0; i < region.parameters.size(); ++i) {
    const uint64_t step = ConstantStep(definitions, region, i).value_or(0);
    if (std::has_single_bit(step) && at_repeat.Of(region.parameters[i]).high + step <= INT32_MAX &&
        at_repeat.Of(loop.operands[i]).zeros >= static_cast<uint32_t>(std::countr_zero(step))) {
      return i;
    }
  }
  return std::nullopt;
}

void TieToCounter(const Definitions& definitions, Instruction& loop, size_t counter,
                  Builder& builder, Substitution& substitution) {
  Region& region = loop.regions[0];
  const Value shift =
      builder.Word(std::countr_zero(ConstantStep(definitions, region, counter).value_or(1)));
  const auto steps_in = [&](Value count, uint64_t step) {
    return builder.Emit(Op::kMul, builder.Emit(Op::kUShr, count, shift),
                        builder.Constant(Type::kI32, step));
  };
  Region start;
  for (size_t i = 0; i < region.parameters.size(); ++i) {
    const std::optional<uint64_t> step = ConstantStep(definitions, region, i);
    if (!step || i == counter) continue;
    const Value origin =
        builder.Emit(Op::kSub, loop.operands[i], steps_in(loop.operands[counter], *step));
    builder.Fill(start, [&] {
      substitution.Replace(
          region.parameters[i],
          builder.Emit(Op::kAdd, origin, steps_in(region.parameters[counter], *step)));
    });
  }
  region.body.insert(region.body.begin(), std::make_move_iterator(start.body.begin()),
                     std::make_move_iterator(start.body.end()));
}

}  // namespace

void TieCounters(Module& module) {
  const Definitions definitions(module);
  absl::flat_hash_map<Label, const Instruction*> loops;
  ForEachInstruction(module.body, [&](const Instruction& each) {
    if (each.op == Op::kLoop) loops[each.label] = &each;
  });
  if (loops.empty()) return;
  absl::flat_hash_map<Label, size_t> counters;
  ForEachWithRanges(module, [&](const Instruction& each, const Ranges& ranges) {
    if (each.op != Op::kRepeat) return;
    if (const auto counter = FindWholeCounter(definitions, *loops[each.label], ranges)) {
      counters[each.label] = *counter;
    }
  });
  Builder builder(module);
  Substitution substitution(module);
  builder.Rewrite([&](Instruction& each) {
    const auto counter = each.op == Op::kLoop ? counters.find(each.label) : counters.end();
    if (counter != counters.end()) {
      TieToCounter(definitions, each, counter->second, builder, substitution);
    }
  });
  ForEachInstruction(module.body, [&](Instruction& each) { substitution.Apply(each); });
}

}  // namespace davit::ir
