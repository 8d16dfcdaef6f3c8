// The instruction sets that steps are compiled for, so that one binary suits every processor.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_INSTRUCTION_SET_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_INSTRUCTION_SET_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

namespace davit::null {

// All give the same results. Only the bits of a NaN may differ.
enum class InstructionSet : uint8_t {
  kBaseline,  // What the build targets.
  kAvx2,      // With FMA, F16C and BMI.
};

// The best that this processor runs.
InstructionSet HostInstructionSet();
// The same, but no more than $DAVIT_SIMD names.
absl::StatusOr<InstructionSet> ConfiguredInstructionSet();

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
