#include <algorithm>
#include <array>
#include <utility>

#include "compiler/analysis/ranges.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

// The unsigned forms are cheaper, or fold further: a division by 16 becomes a shift.
constexpr std::array kUnsignedForms = std::to_array<std::pair<Op, Op>>({
    {Op::kSDiv, Op::kUDiv},
    {Op::kSRem, Op::kURem},
    {Op::kSShr, Op::kUShr},
    {Op::kSignExtend, Op::kZeroExtend},
});

}  // namespace

void NarrowByRanges(Module& module) {
  Substitution substitution(module);
  ForEachWithRanges(module, [&](Instruction& instruction, const Ranges& ranges) {
    if (!IsArithmetic(instruction.op)) return;
    const Range range = ranges.Of(instruction.result());
    if (range.low == range.high) {
      const Type type = module.TypeOf(instruction.result());
      return substitution.Replace(instruction.result(), module.Constant(type, range.low));
    }
    const auto* form = std::ranges::find(kUnsignedForms, instruction.op, &std::pair<Op, Op>::first);
    const auto has_no_sign = [&](Value value) {
      return ranges.Of(value).high < SignBit(module.TypeOf(value));
    };
    if (form != kUnsignedForms.end() && std::ranges::all_of(instruction.operands, has_no_sign)) {
      instruction.op = form->second;
    }
  });
  ForEachInstruction(module.body,
                     [&](Instruction& instruction) { substitution.Apply(instruction); });
}

}  // namespace davit::ir
