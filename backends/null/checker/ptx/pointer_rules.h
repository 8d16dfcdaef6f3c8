// What each step of a kernel does to pointers, as far as its instruction tells.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_POINTER_RULES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_POINTER_RULES_H_

#include <cstdint>
#include <vector>

#include "backends/null/checker/ptx/variables.h"
#include "native/executor/code.h"
#include "native/ptx/module.h"

namespace davit::null::check {

struct PointerRule {
  enum class Kind : uint8_t {
    kNone,      // Its results are no pointers, or its role tells what they are.
    kMake,      // The address of `variable`.
    kCombine,   // A pointer stays one if it is among `kept`, and no other source is one.
    kSubtract,  // Two pointers into one variable give a plain number.
    kSelect,
  };

  Kind kind = Kind::kNone;
  uint8_t kept = 0;  // A bit for each source.
  // For an access too, if it names its variable and has no pointer.
  uint32_t variable = native::kNoIndex;

  // The rest are known only in code that was compiled for debugging.

  // For `array + index * stride`, whose first source is the array.
  uint32_t stride = 0;
  // For that, or for an access with a constant offset: the first source is a row of this size, and
  // the same expression goes on to access an element of it.
  uint32_t row_bytes = 0;
};

// By step.
std::vector<PointerRule> FindPointerRules(const native::Code& code, const PtxVariables& variables);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_POINTER_RULES_H_
