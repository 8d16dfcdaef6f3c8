// Chooses the function that runs a step. Each comment gives the step's operands, in order.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_HANDLERS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_HANDLERS_H_

#include <cstddef>
#include <cstdint>

#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace davit::null {

// A step whose shape is uniform reads and writes single scalars.
enum class Shape : uint8_t { kUniform, kVarying };

// simd/lane_loops.cc

// The operation's own. `shape` is the result's. Null if `op` has no such types.
Handler ArithmeticHandler(InstructionSet set, ir::Op op, ir::Type result, ir::Type operand,
                          Shape shape);

// arithmetic_directed.cc

// What ArithmeticHandler gives for the operations of rounding.h. It needs that `detail`.
Handler DirectedHandler(Shape shape);
uint32_t ArithmeticDetail(ir::Op op, ir::Type result, ir::Type operand);

// memory_steps.cc. `detail` is the place.

struct AccessForm {
  ir::Type scalar;
  ir::Type index;
  // A uniform load is made once. A store is uniform if all lanes write one value to one place.
  Shape shape;
};

// These two are portable. Where WideSteps has a faster one, they are its inner step.

// (index)
Handler LoadHandler(AccessForm form);
// (index, value). Of the lanes that write one place, the last wins.
Handler StoreHandler(AccessForm form);
// (index, value, expected), for one lane after another. `shared` says that other threads can reach
// the memory. Null if there is no such atomic on that scalar.
Handler AtomicHandler(ir::Op op, AccessForm form, bool shared);
// Orders this thread's accesses with other threads'. Only a `total` fence keeps a later load from
// passing an earlier store.
Handler FenceHandler(bool total);

// subgroup_steps.cc. Results are varying, and `type` is the first operand's.

// The bits of `detail`.
struct SubgroupForm {
  ir::Op op;
  ir::Op combine;
  ir::Type type;
  uint8_t cluster;
};

// (bool) for a ballot, (value, amount) for a shuffle, and (value) for reduce and scan.
Handler SubgroupHandler(InstructionSet set, SubgroupForm form);

// print_steps.cc

// Writes message `detail` for each active lane. The steps that follow do nothing but name its
// values, one each.
Handler PrintHandler();

// check_steps.cc

// Tells the observer of site `detail`. The steps that follow do nothing but name its condition,
// with the number of operands as `detail`, and then each operand, with its bytes.
Handler CheckHandler(bool has_result);

// control_steps.cc

// (value). `shape` is the result's. A `masked` move keeps the result's inactive lanes.
Handler MoveHandler(InstructionSet set, ir::Type type, Shape shape, bool masked);
// Gives fact `detail`, as a uniform i32 or i64.
Handler FactHandler(ir::Type type);
// (selector). Gives the i32 that case table `detail` has for it.
Handler CaseHandler(ir::Type selector, Shape shape);

enum class Control : uint8_t {
  // These move all the active lanes together.
  kEnd,
  kJump,
  kJumpUnless,  // (uniform bool)
  kSkip,        // (uniform i32): passes over that many steps.
  // These work on masks. Those that choose the active lanes jump if that leaves none.
  kClear,  // (mask): empties it.
  kFork,   // (mask, waiting): empties the first, and sets the second to the active lanes.
  kTake,   // (waiting, bool): the lanes for which it is true stop waiting, and alone are active.
  // (mask, bool): of the active lanes, those for which it is false go to the mask; or with all bits
  // in `detail`, the others. If that would be all, they stay active and jump.
  kBranch,
  kArrive,  // (mask): adds the active lanes to it, and jumps.
  kJoin,    // (mask): adds its lanes to the active ones, and jumps.
  kResume,  // (mask): its lanes alone are active.
};
Handler ControlHandler(InstructionSet set, Control control);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_HANDLERS_H_
