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

enum class Shape : uint8_t { kUniform, kVarying };

// arithmetic_steps.cc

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

// (index)
Handler LoadHandler(InstructionSet set, AccessForm form);
// (index, value). Of the lanes that write one place, the last wins.
Handler StoreHandler(InstructionSet set, AccessForm form);
// (index, value, expected), for one lane after another. `shared` says that other threads can reach
// the memory. Null if there is no such atomic on that scalar.
Handler AtomicHandler(ir::Op op, AccessForm form, bool shared);
// Orders this thread's accesses with other threads'. Only a `total` fence keeps a later load from
// passing an earlier store.
Handler FenceHandler(bool total);

// subgroup_steps.cc. Results are varying, and `type` is the first operand's.

// (bool) for a ballot, (value, amount) for a shuffle, and (value) for reduce and scan, whose
// `detail` is what CombinationDetail gives.
Handler SubgroupHandler(ir::Op op, ir::Type type);
uint32_t CombinationDetail(ir::Op combine, ir::Type type, uint32_t cluster);

// tile_steps.cc

// The steps that follow do nothing but name its operands and then its varying results, one each.
Handler TileHandler();
uint32_t TileDetail(ir::Op op, size_t operands, size_t results);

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
Handler FactHandler(InstructionSet set, ir::Type type);
// (selector). Gives the i32 that case table `detail` has for it.
Handler CaseHandler(ir::Type selector, Shape shape);

enum class Control : uint8_t {
  // These move all the active lanes together.
  kEnd,
  kJump,
  kJumpUnless,  // (uniform bool)
  kSkip,        // (uniform i32): passes over that many steps.
  // These work on masks. The two that replace the active lanes jump if that leaves none.
  kClear,   // (mask): empties it.
  kFork,    // (mask, waiting): empties the first, and sets the second to the active lanes.
  kTake,    // (waiting, bool): the lanes for which it is true stop waiting, and alone are active.
  kArrive,  // (mask): adds the active lanes to it, and jumps.
  kResume,  // (mask): its lanes alone are active.
};
Handler ControlHandler(InstructionSet set, Control control);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_HANDLERS_H_
