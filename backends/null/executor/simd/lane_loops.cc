// Lane loops round the folder's own functions, so that a computed value equals a folded one. They
// serve every operation and type, and the compiler vectorises them for each of Highway's targets.

#include "backends/null/executor/simd/targets.h"

// The targets have the same source here, and a sanitizer is slow to compile it twice.
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#define HWY_COMPILE_ONLY_STATIC
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/null/executor/simd/lane_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "backends/null/executor/handlers.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/simd/vector_steps.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/rounding.h"
#include "compiler/ir/scalar.h"
#include "compiler/ir/type.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

// An inactive lane may hold any byte, which a C++ bool may not.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <typename Function, typename Result, typename Positions, typename... Arguments>
struct Arithmetic;

template <typename Function, typename Result, size_t... kPositions, typename... Arguments>
struct Arithmetic<Function, Result, std::index_sequence<kPositions...>, Arguments...> {
  static const Step* Uniform(const Step* step, Workgroup& workgroup) {
    const Result value = Function{}(static_cast<Arguments>(
        *Lanes<Stored<Arguments>>(workgroup, step->operands[kPositions]).Of(0))...);
    *Lanes<Result>(workgroup, step->result).Of(0) = value;
    return step + 1;
  }

  [[gnu::flatten]] static const Step* Varying(const Step* step, Workgroup& workgroup) {
    ForSubgroups(workgroup, Lanes<Result>(workgroup, step->result),
                 Lanes<Stored<Arguments>>(workgroup, step->operands[kPositions])...);
    return step + 1;
  }

  [[gnu::always_inline]] static void ForSubgroups(const Workgroup& workgroup, Lanes<Result> result,
                                                  Lanes<Stored<Arguments>>... operands) {
    const size_t subgroups = workgroup.subgroups;
    for (size_t subgroup = 0; subgroup < subgroups; ++subgroup) {
      if (workgroup.active[subgroup] != 0) ForLanes(result.Of(subgroup), operands.Of(subgroup)...);
    }
  }

  [[gnu::always_inline]] static void ForLanes(Result* result,
                                              const Stored<Arguments>*... operands) {
    // The result may be an operand, but no lane depends on another.
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety) unroll(disable)
#else
#pragma GCC ivdep
#endif
    for (size_t lane = 0; lane < kSubgroupSize; ++lane) {
      result[lane] = Function{}(static_cast<Arguments>(operands[lane])...);
    }
  }
};

template <typename Function, typename Result, typename... Arguments>
Handler HandlerOfCall(Result (Function::*)(Arguments...) const, [[maybe_unused]] Shape shape) {
  using Loops =
      Arithmetic<Function, Stored<Result>, std::index_sequence_for<Arguments...>, Arguments...>;
#if HWY_TARGET == HWY_STATIC_TARGET
  if (shape == Shape::kUniform) return Loops::Uniform;
#endif
  return Loops::Varying;
}

// Only the baseline has uniform steps, which are scalar.
Handler LaneLoop(ir::Op op, ir::Type result, ir::Type operand, Shape shape) {
  Handler handler = nullptr;
  ir::VisitArithmetic(op, result, operand, [&]<typename Function>(Function /*function*/) {
    handler = HandlerOfCall(&Function::operator(), shape);
    return true;
  });
  return handler;
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace davit::null {

Handler ArithmeticHandler(InstructionSet set, ir::Op op, ir::Type result, ir::Type operand,
                          Shape shape) {
  if (ir::IsDirected(op)) return DirectedHandler(shape);
  if (shape == Shape::kUniform) return HWY_STATIC_DISPATCH(LaneLoop)(op, result, operand, shape);
  if (const WideSteps* wide = VectorStepsOf(set).wide) {
    if (const Handler handler = wide->arithmetic(op, operand)) return handler;
  }
  return DAVIT_VERSION_FOR(set, LaneLoop)(op, result, operand, shape);
}

}  // namespace davit::null
#endif
