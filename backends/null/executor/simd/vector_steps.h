// The steps that Highway compiles once for each instruction set. handlers.h gives their operands.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_SIMD_VECTOR_STEPS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_SIMD_VECTOR_STEPS_H_

#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/link.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::null {

// Faster forms of portable steps. A function gives null if it has none for its arguments. A step
// that meets a case it is not made for runs Step::inner, which must be the portable one.
struct WideSteps {
  // Runs the links from number `detail` to the next that ends.
  Handler chain;
  LinkHandler (*reading_link)(Packing packing);
  LinkHandler (*computing_link)(LinkForm form);
  LinkHandler (*writing_link)(Packing packing);
  LinkHandler (*end_link)();
  // Each does the work of the four steps after it, which move neighbouring words at one i32 index,
  // and passes over them; or leaves it to them.
  Handler load_four;
  Handler store_four;
  // For an i32 index.
  Handler (*access)(ir::Op op, ir::Type scalar);
  Handler (*arithmetic)(ir::Op op, ir::Type operand);
  Handler (*subgroup)(ir::Op op, ir::Op combine, ir::Type type);
  Handler (*tile)(ir::Op op);
};

struct VectorSteps {
  Handler take;
  Handler branch;
  Handler ballot;
  Handler (*move)(ir::Type type, bool masked);
  // Runs Step::inner, and repeats the scalar that it gave across the result.
  Handler (*repeat)(ir::Type type);
  const WideSteps* wide;  // Null for the baseline.
};

const VectorSteps& VectorStepsOf(InstructionSet set);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_SIMD_VECTOR_STEPS_H_
