#include "backends/cuda/ptx/lowering.h"

#include "backends/cuda/ptx/access.h"
#include "backends/cuda/ptx/launch_divisors.h"
#include "backends/cuda/ptx/matrix.h"
#include "backends/cuda/ptx/occupancy.h"
#include "backends/cuda/ptx/predication.h"
#include "backends/cuda/ptx/root_addends.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/ptx/subgroup.h"
#include "compiler/passes/coarsen.h"
#include "compiler/passes/load_motion.h"
#include "compiler/passes/passes.h"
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
  LowerAccesses(module, assumptions);
  CheapenArithmetic(module, lowering.signature);
  LowerMatrices(module, architecture);
  lowering.half_pairs = PairHalves(module, architecture);
  return lowering;
}

}  // namespace davit::ptx
