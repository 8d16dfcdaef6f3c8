// A tiled loop loads a tile, stores it to workgroup memory, meets at a barrier and works on it, so
// the whole workgroup waits out each load. Here the loaded values become parameters of the loop:
// the first are loaded before it, and the next just before the barrier that precedes the work.

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/counted_loop.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/early_loads.h"
#include "compiler/passes/load_motion.h"

namespace davit::ir {
namespace {

// A loop with more levels of loops in it has so much work that one wait does not show.
constexpr int kMostInnerLevels = 2;

// How many loops deep the instruction goes, up to `limit`.
int LoopLevels(const Instruction& instruction, int limit) {
  const int own = instruction.op == Op::kLoop ? 1 : 0;
  int levels = own;
  for (const Region& region : instruction.regions) {
    for (const Instruction& inner : region.body) {
      if (levels >= limit) return levels;
      levels = std::max(levels, own + LoopLevels(inner, limit - own));
    }
  }
  return levels;
}

// The first barrier after the loads, by when their registers are usually free again. Nothing after
// it may leave the loop, or the next iteration's loads would not be certain.
std::optional<size_t> PlaceToPrefetch(const Region& region, size_t last_load) {
  std::optional<size_t> place;
  for (size_t position = region.body.size() - 1; position > last_load; --position) {
    const Instruction& instruction = region.body[position];
    if (CanJumpOut(instruction)) break;
    if (instruction.op == Op::kBarrier) place = position;
  }
  return place;
}

void Extend(Values& values, const Values& more) {
  values.insert(values.end(), more.begin(), more.end());
}

bool Prefetch(Instruction& loop, const std::vector<bool>& steady, const MotionOptions& options,
              Builder& builder) {
  Region& region = loop.regions[0];
  EarlyLoads early(builder.module(), region, steady);
  const EarlyLoads::Group group = early.LookAhead();
  // With only some of them early, the workgroup would wait just as long.
  if (group.loads.empty() || group.words > options.spare_words) return false;
  const auto is_early = [&](const EarlyLoads::Load& load) {
    return early.IsForNextIteration(load);
  };
  if (std::ranges::any_of(group.loads, is_early)) return false;
  const std::optional<size_t> place = PlaceToPrefetch(region, group.loads.back().position);
  if (!place) return false;
  const Values results = EarlyLoads::Results(group);

  Copier first(builder);
  first.Bind(region.parameters, loop.operands);
  early.Issue(group, first);
  Extend(loop.operands, first.Map(results));

  Copier next(builder);
  std::map<size_t, Region> code;
  builder.Fill(code[*place], [&] {
    if (options.repeats_last) {
      early.AdvanceUnlessLast(group, next);
    } else {
      early.Advance(next);
    }
    early.Issue(group, next);
  });
  Extend(region.body.back().operands, next.Map(results));

  const Values carried = next.Renew(results);
  Extend(region.parameters, carried);
  early.Replace({group}, carried, std::move(code));
  return true;
}

bool IsTiledLoop(const Instruction& instruction) {
  return instruction.op == Op::kLoop &&
         std::ranges::count(instruction.regions[0].body, Op::kBarrier, &Instruction::op) != 0 &&
         LoopLevels(instruction, kMostInnerLevels + 2) <= kMostInnerLevels + 1;
}

}  // namespace

bool PrefetchLoads(Module& module, const MotionOptions& options) {
  const std::vector<bool> steady = FindSteadyBuffers(module, options.buffers_disjoint);
  bool changed = false;
  Builder builder(module);
  builder.Rewrite([&](Instruction& instruction) {
    if (IsTiledLoop(instruction)) {
      changed = Prefetch(instruction, steady, options, builder) || changed;
    }
  });
  return changed;
}

}  // namespace davit::ir
