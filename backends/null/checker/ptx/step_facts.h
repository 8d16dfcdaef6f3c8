// What the checker needs to know of each step's instruction, worked out once for a kernel.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_STEP_FACTS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_STEP_FACTS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "backends/null/checker/terms.h"
#include "native/executor/code.h"

namespace davit::null::check {

// Which bits of an arithmetic step's result are uninitialised, if some of its sources' are.
enum class BitFlow : uint8_t {
  kMixes,  // All of them.
  kAnd,    // For these two, an initialised bit may decide the result alone.
  kOr,
  kXor,
  kSelects,
  kPairs,       // Each half of the result comes from that half of each source.
  kMultiplies,  // Integers, of which an initialised zero decides the product alone.
  kMoves,       // The step moves the bits of its first `moved` sources, as the rest say.
};

struct StepFacts {
  // Of an access or a fence.
  Scope scope = Scope::kNone;
  Order order = Order::kRelaxed;
  bool is_volatile = false;
  bool exchanges = false;
  bool compares = false;
  bool may_draw_ticket = false;  // An atomic that counts, gives its result and names no order.
  bool is_signed = false;
  bool is_small_copy = false;  // One that its thread must wait for, and not an mbarrier.

  bool is_aligned = false;  // A barrier that all must reach at the same instruction.
  bool is_ballot = false;   // Each lane gives one bit of the result.

  // Of a function with no source lines, in a module that has some: one of the math library's.
  bool is_in_library = false;

  // Its constants are the same in every lane, and it has no carry.
  bool may_be_uniform = false;
  // For a plain load or store that may reach the stack: an element's bytes, if they are 4 or 8.
  uint8_t private_element = 0;

  BitFlow flow = BitFlow::kMixes;
  uint8_t moved = 0;
  bool divides = false;                     // Integers, by its second source.
  std::array<uint8_t, 5> source_bits = {};  // Registers may hold anything above these.
};

std::vector<StepFacts> FindStepFacts(const native::Code& code);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_STEP_FACTS_H_
