#include "backends/cuda/ptx/lowering.h"

#include <utility>

#include "backends/cuda/ptx/access.h"
#include "backends/cuda/ptx/launch_divisors.h"
#include "backends/cuda/ptx/matrix.h"
#include "backends/cuda/ptx/occupancy.h"
#include "backends/cuda/ptx/predication.h"
#include "backends/cuda/ptx/root_addends.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/ptx/subgroup.h"
#include "compiler/ir/tiles.h"
#include "compiler/passes/coarsen.h"
#include "compiler/passes/load_motion.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/replace.h"
#include "compiler/passes/tidy.h"

namespace davit::ptx {
namespace {

void MoveLoads(ir::Module& module, uint32_t assumptions) {
  ir::MotionOptions options = {.buffers_disjoint = (assumptions & kDisjoint) != 0,
                               .spare_words = SpareWords(module),
                               .predicates = CanPredicate};
  for (const auto pass : {ir::BatchLoops, ir::PrefetchLoads, ir::GatherLoads}) {
    if (!pass(module, options)) continue;
    ir::SpeculateBranches(module);
    ir::Tidy(module);
    options.spare_words = SpareWords(module);
  }
}

// Tensor cores get through a tile so quickly that hiding its loads is worth more than any number of
// other workgroups. Vectors take the fewest registers, and are not taken apart until they are used.
void PrefetchVectors(ir::Module& module, uint32_t assumptions) {
  ir::RemoveDeadCode(module);
  const ir::MotionOptions options = {.buffers_disjoint = (assumptions & kDisjoint) != 0,
                                     .spare_words = WordsForTiles(module),
                                     .repeats_last = true};
  if (ir::PrefetchLoads(module, options)) ir::Tidy(module);
}

// ptxas itself moves loads up past a barrier, but only those that are marked read-only.
void GatherVectors(ir::Module& module) {
  constexpr uint32_t kMostGatheredWords = 48;
  const auto is_barrier = [](const ir::Instruction& each) { return each.op == ir::Op::kBarrier; };
  if (!ir::HasInstruction(module, is_barrier)) return;
  ir::RemoveDeadCode(module);
  ir::Module gathered = module;
  if (!ir::GatherLoads(gathered, {.spare_words = kMostGatheredWords, .predicates = CanPredicate})) {
    return;
  }
  ir::Tidy(gathered);
  if (KeepsAsManyThreads(gathered, module)) module = std::move(gathered);
}

// A kernel that loops over its workgroups itself is left as it is.
ir::Coarsening CoarsenForGpu(ir::Module& module, uint32_t assumptions) {
  if ((assumptions & kPlainLaunch) == 0) return {};
  return ir::Coarsen(module, /*allow_wide=*/(~assumptions & (kAligned | kSmall)) == 0);
}

// What this leaves is cheaper to run but harder to analyse, so it comes late.
void CheapenArithmetic(ir::Module& module, Signature& signature) {
  ir::ExpandConstantDivisors(module);
  signature.reciprocals = InvertLaunchDivisors(module);
  ir::BypassWideDivisions(module);
  ir::AccumulateInDots(module);
  ir::ConvertFieldsByBits(module);
}

}  // namespace

Lowering LowerForGpu(ir::Module& module, uint32_t architecture, uint32_t assumptions) {
  Lowering lowering;
  // First, so that every variant relies on the parameters that the usual one has checked.
  lowering.signature.root_addends =
      TrustRootAddends(module, (assumptions & kLargeRootAddends) != 0);
  lowering.signature.coarsening = CoarsenForGpu(module, assumptions);
  LowerSubgroups(module, architecture);
  // Coarsening has put the loads together already.
  if (lowering.signature.coarsening.share == 1) MoveLoads(module, assumptions);
  FormVectors(module, assumptions);
  if (ir::UsesTiles(module)) PrefetchVectors(module, assumptions);
  if ((assumptions & kDisjoint) == 0) GatherVectors(module);
  ShareChecks(module, assumptions);
  CheapenArithmetic(module, lowering.signature);
  LowerMatrices(module, architecture);
  lowering.half_pairs = PairHalves(module, architecture);
  return lowering;
}

}  // namespace davit::ptx
