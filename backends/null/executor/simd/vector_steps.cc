// Highway includes this file again for each target, and with it the headers whose names end in
// "-inl.h". So those have no guards, and nothing else includes them.

#include "backends/null/executor/simd/vector_steps.h"

#include "backends/null/executor/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/null/executor/simd/vector_steps.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each of these needs the ones before it.
// clang-format off
#include "backends/null/executor/simd/masks-inl.h"
#if HWY_TARGET == HWY_AVX2
#include "backends/null/executor/simd/words-inl.h"
#include "backends/null/executor/simd/operations-inl.h"
#include "backends/null/executor/simd/arithmetic-inl.h"
#include "backends/null/executor/simd/chain-inl.h"
#include "backends/null/executor/simd/memory-inl.h"
#include "backends/null/executor/simd/subgroup-inl.h"
#include "backends/null/executor/simd/tiles-inl.h"
#endif
// clang-format on

namespace davit::null::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
constexpr WideSteps kWideSteps = {.chain = RunChain,
                                  .reading_link = ReadingLink,
                                  .computing_link = ComputingLink,
                                  .writing_link = WritingLink,
                                  .end_link = EndLink,
                                  .load_four = MoveFour<Op::kLoad>,
                                  .store_four = MoveFour<Op::kStore>,
                                  .access = WideAccess,
                                  .arithmetic = WideArithmetic,
                                  .subgroup = WideSubgroupOperation,
                                  .tile = WideTileOperation};
constexpr const WideSteps* kWideStepsOrNull = &kWideSteps;
#else
constexpr const WideSteps* kWideStepsOrNull = nullptr;
#endif

constexpr VectorSteps kVectorSteps = {.take = Take,
                                      .branch = Branch,
                                      .ballot = Ballot,
                                      .move = MoveOf,
                                      .repeat = RepeatOf,
                                      .wide = kWideStepsOrNull};

}  // namespace davit::null::HWY_NAMESPACE

#if HWY_ONCE
namespace davit::null {

const VectorSteps& VectorStepsOf(InstructionSet set) {
  return *DAVIT_VERSION_FOR(set, kVectorSteps);
}

}  // namespace davit::null
#endif
