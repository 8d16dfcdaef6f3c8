#include <algorithm>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// Beyond this many, a trip to local memory is cheaper than a select for each element.
constexpr uint64_t kMostChoices = 8;

uint64_t ChoicesOf(const Module& module, const Instruction& instruction) {
  const Access& access = instruction.access;
  return IndexLimit(module.ObjectOf(instruction).size.value_or(0), access.stride, access.extent);
}

// Emits all but the last step, which `instruction` itself becomes.
void Expand(Builder& builder, Instruction& instruction) {
  const Module& module = builder.module();
  const Type type = module.AccessType(instruction);
  const Value index = instruction.operands[0];
  const Value zero = builder.Word(0);
  const Access whole = instruction.access;
  const uint64_t choices = ChoicesOf(module, instruction);
  Value loaded = builder.Constant(type, 0);
  for (uint64_t choice = 0; choice < choices; ++choice) {
    const Access element = {.object = whole.object,
                            .offset = choice * whole.stride + whole.offset,
                            .extent = choice * whole.stride + whole.extent};
    const Value chosen =
        builder.Emit(Op::kEq, index, builder.Constant(module.TypeOf(index), choice));
    const Value old = builder.Load(type, zero, element);
    const bool is_last = choice + 1 == choices;
    if (instruction.op == Op::kLoad && is_last) {
      instruction.op = Op::kSelect;
      instruction.operands = {chosen, old, loaded};
      instruction.access = {};
    } else if (instruction.op == Op::kLoad) {
      loaded = builder.Emit(Op::kSelect, chosen, old, loaded);
    } else if (is_last) {
      instruction.operands = {zero,
                              builder.Emit(Op::kSelect, chosen, instruction.operands[1], old)};
      instruction.access = element;
    } else {
      builder.Store(zero, element, builder.Emit(Op::kSelect, chosen, instruction.operands[1], old));
    }
  }
}

}  // namespace

bool ExpandShortIndices(Module& module) {
  const auto is_indexed = [&](const Instruction& instruction) {
    return IsAccess(instruction.op) && instruction.access.stride != 0 &&
           module.ObjectOf(instruction).space == Space::kPrivate;
  };
  std::vector<uint64_t> most_choices(module.objects.size());
  ForEachInstruction(module.body, [&](const Instruction& instruction) {
    if (!is_indexed(instruction)) return;
    uint64_t& most = most_choices[instruction.access.object];
    most = Module::AccessCount(instruction) == 1 ? std::max(most, ChoicesOf(module, instruction))
                                                 : UINT64_MAX;
  });
  const auto is_short = [](uint64_t choices) { return choices != 0 && choices <= kMostChoices; };
  if (std::ranges::none_of(most_choices, is_short)) return false;

  Builder builder(module);
  builder.Rewrite([&](Instruction& instruction) {
    if (is_indexed(instruction) && is_short(most_choices[instruction.access.object])) {
      Expand(builder, instruction);
    }
  });
  return true;
}

}  // namespace davit::ir
