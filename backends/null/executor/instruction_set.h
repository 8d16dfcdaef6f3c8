// Compiles a handler once for each instruction set, so that one binary suits every processor.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_INSTRUCTION_SET_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_INSTRUCTION_SET_H_

#include <cstdint>

#include "absl/base/config.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

namespace davit::null {

// All give the same results.
enum class InstructionSet : uint8_t {
  kBaseline,  // What the build targets.
  kAvx2,      // With FMA, F16C, BMI and POPCNT.
};

// The best that this processor runs.
InstructionSet HostInstructionSet();

// A sanitizer would check the same source twice, and take minutes to compile it.
#if defined(__x86_64__) && !defined(ABSL_HAVE_ADDRESS_SANITIZER) && \
    !defined(ABSL_HAVE_THREAD_SANITIZER)
#define DAVIT_NULL_HAS_AVX2_HANDLERS
template <Handler kHandler>
[[gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt"), gnu::flatten]] const Step* WithAvx2(
    const Step* step, Workgroup& workgroup) {
  return kHandler(step, workgroup);
}
#endif

// What `kHandler` calls must be marked always_inline, or be small enough to be inlined anyway.
template <Handler kHandler>
Handler CompiledFor([[maybe_unused]] InstructionSet set) {
#ifdef DAVIT_NULL_HAS_AVX2_HANDLERS
  if (set == InstructionSet::kAvx2) return WithAvx2<kHandler>;
#endif
  return kHandler;
}

// Returns `choose(T{})` for the unsigned integer T that is as wide as `type`.
template <typename Choose>
Handler ForWidthOf(ir::Type type, Choose choose) {
  switch (ir::BytesOf(type)) {
    case 1:
      return choose(uint8_t{});
    case 2:
      return choose(uint16_t{});
    case 4:
      return choose(uint32_t{});
    default:
      return choose(uint64_t{});
  }
}

// The same for a type of 32 or 64 bits.
template <typename Choose>
Handler ForWordOf(ir::Type type, Choose choose) {
  return ir::BytesOf(type) == 4 ? choose(uint32_t{}) : choose(uint64_t{});
}

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_INSTRUCTION_SET_H_
