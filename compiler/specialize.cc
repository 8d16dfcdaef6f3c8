#include "compiler/specialize.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/float_environment.h"
#include "base/status.h"
#include "compiler/analysis/definitions.h"
#include "compiler/analysis/pressure.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/verifier.h"
#include "compiler/passes/inexact_operands.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"
#include "compiler/passes/tidy.h"

namespace davit::compiler {
namespace {

// How many words a loop may load once it is written out, in the order in which they are tried.
constexpr std::array<uint32_t, 2> kUnrolledWords = {32, 8};
// Unrolling may raise the live words to this, which leaves a GPU half its threads.
constexpr uint32_t kAffordableLiveWords = 44;

// The values of the facts.
struct LaunchShape {
  absl::flat_hash_map<uint64_t, uint64_t> parameters;  // By offset.
  absl::flat_hash_map<uint32_t, uint64_t> sizes;       // By slot.
  std::array<std::optional<uint64_t>, 3> grid;
  std::optional<uint64_t> shared_size;
};

LaunchShape ShapeOf(absl::Span<const LaunchFact> facts, absl::Span<const uint64_t> values) {
  LaunchShape shape;
  for (size_t i = 0; i < facts.size(); ++i) {
    const auto [kind, index] = facts[i];
    if (kind == LaunchFact::Kind::kParameter) shape.parameters[index] = values[i];
    if (kind == LaunchFact::Kind::kGroupCount) shape.grid[index] = values[i];
    if (kind == LaunchFact::Kind::kBindingSize) shape.sizes[index] = values[i];
    if (kind == LaunchFact::Kind::kSharedSize) shape.shared_size = values[i];
  }
  return shape;
}

std::optional<uint64_t> SizeInShape(const ir::Object& object, const LaunchShape& shape) {
  if (object.size) return object.size;
  if (object.space == ir::Space::kWorkgroup) return shape.shared_size;
  const auto size = shape.sizes.find(object.slot);
  if (object.space != ir::Space::kBuffer || size == shape.sizes.end()) return std::nullopt;
  return size->second;
}

void FixSizes(ir::Module& module, ir::Space space, const LaunchShape& shape) {
  for (ir::Object& object : module.objects) {
    if (object.space == space) object.size = SizeInShape(object, shape);
  }
}

std::optional<uint64_t> GroupsAlong(const ir::Module& module, const ir::Instruction& position,
                                    const LaunchShape& shape) {
  return shape.grid[module.ConstantOf(position.operands[0]).value_or(0)];
}

std::optional<uint64_t> FixedResult(const ir::Module& module, const ir::Instruction& instruction,
                                    const LaunchShape& shape) {
  if (instruction.op == ir::Op::kGroupCount) return GroupsAlong(module, instruction, shape);
  if (instruction.op == ir::Op::kSize) return SizeInShape(module.ObjectOf(instruction), shape);
  if (!ir::IsParameterWord(module, instruction) || ir::IsFloat(module.AccessType(instruction))) {
    return std::nullopt;
  }
  const auto word = shape.parameters.find(instruction.access.offset);
  return word == shape.parameters.end() ? std::nullopt : std::optional(word->second);
}

// Each group id gets its range from a `umin` that changes nothing.
void FixValues(ir::Module& module, const LaunchShape& shape) {
  ir::Substitution substitution(module);
  ir::Builder builder(module);
  builder.Rewrite([&](const ir::Instruction& each) {
    if (const std::optional<uint64_t> bits = FixedResult(module, each, shape)) {
      substitution.Replace(each.result(), module.Constant(module.TypeOf(each.result()), *bits));
    }
    if (each.op != ir::Op::kGroupId) return;
    if (const std::optional<uint64_t> count = GroupsAlong(module, each, shape)) {
      const auto axis = static_cast<uint32_t>(module.ConstantOf(each.operands[0]).value_or(0));
      const ir::Value last = module.Constant(ir::Type::kI32, *count - 1);
      substitution.Replace(each.result(),
                           builder.Emit(ir::Op::kUMin, builder.Position(each.op, axis), last));
    }
  });
  ir::ForEachInstruction(module.body, [&](ir::Instruction& each) { substitution.Apply(each); });
}

void FreeGroupIds(ir::Module& module, const LaunchShape& shape) {
  absl::flat_hash_map<ir::Value, uint64_t> last_groups;  // By id.
  ir::Substitution substitution(module);
  ir::ForEachInstruction(module.body, [&](ir::Instruction& each) {
    substitution.Apply(each);
    if (each.op == ir::Op::kGroupId) {
      if (const auto count = GroupsAlong(module, each, shape))
        last_groups[each.result()] = *count - 1;
    } else if (each.op == ir::Op::kUMin) {
      const auto last = last_groups.find(each.operands[0]);
      if (last != last_groups.end() && module.ConstantOf(each.operands[1]) == last->second) {
        substitution.Replace(each.result(), each.operands[0]);
      }
    }
  });
}

// Twice, since a branch that goes tightens the ranges after it.
void Settle(ir::Module& module) {
  ir::Tidy(module);
  for (int round = 0; round < 2; ++round) {
    ir::NarrowByRanges(module);
    ir::Tidy(module);
  }
  ir::PromoteAll(module);
}

// Returns whether it found any loop.
bool UnrollAndSettle(ir::Module& module, uint32_t most_words) {
  int round = 0;
  for (; round < ir::kMostRounds && ir::UnrollBoundedLoops(module, most_words); ++round) {
    Settle(module);
  }
  return round != 0;
}

// As a GPU will have it, with every load reused that can be.
uint32_t LiveWordsWithReuse(ir::Module module) {
  ir::UnveilInexactOperands(module);
  ir::ResolveBoundsChecks(module, /*waive=*/false);
  ir::NumberValuesOfSteadyBuffers(module, /*buffers_disjoint=*/true);
  ir::RemoveDeadCode(module);
  return ir::PeakLiveWords(module);
}

void UnrollWithinRegisters(ir::Module& module) {
  UnrollAndSettle(module, /*most_words=*/0);
  std::optional<uint32_t> affordable;
  for (const uint32_t most_words : kUnrolledWords) {
    ir::Module unrolled = module;
    if (!UnrollAndSettle(unrolled, most_words)) return;
    if (!affordable) affordable = std::max(kAffordableLiveWords, LiveWordsWithReuse(module));
    if (LiveWordsWithReuse(unrolled) <= *affordable) {
      module = std::move(unrolled);
      return;
    }
  }
}

}  // namespace

absl::StatusOr<ir::Module> Specialize(const ir::Module& module, absl::Span<const LaunchFact> facts,
                                      absl::Span<const uint64_t> values) {
  const DefaultFloatEnvironment environment;
  const LaunchShape shape = ShapeOf(facts, values);
  ir::Module special = module;
  FixSizes(special, ir::Space::kWorkgroup, shape);
  FixValues(special, shape);
  ir::VeilInexactOperands(special);
  Settle(special);
  UnrollWithinRegisters(special);
  ir::TieCounters(special);
  ir::SplitSums(special);
  Settle(special);
  ir::SpeculateBranches(special);
  ir::Tidy(special);
  // Only now, so that no access is dropped which a longer binding would hold.
  FixSizes(special, ir::Space::kBuffer, shape);
  ir::ProveBoundsClosely(special);
  ir::ResolveBoundsChecks(special, /*waive=*/false);
  FreeGroupIds(special, shape);
  ir::UnveilInexactOperands(special);
  ir::RemoveDeadCode(special);
  // A check costs a GPU no more against an argument than against a constant. So sizes are the
  // launch's to give again, and a backend finds nothing new in the module.
  special.objects = module.objects;
  DAVIT_RETURN_IF_ERROR(ir::Verify(special));
  return special;
}

}  // namespace davit::compiler
