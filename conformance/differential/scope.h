// What a generated statement may use, and where it may jump, at one place in a kernel.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_SCOPE_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_SCOPE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "conformance/differential/type.h"

namespace davit::differential {

enum class Access : uint8_t { kRead, kWrite, kUniform /* Read, and the same for a workgroup. */ };

struct Variable {
  Type type;
  std::string text;  // A form, since an element has holes for its index.
  Access access = Access::kRead;
};

// A barrier must be reached by all invocations or none. So a construct that may hold one can be
// left only by all at once.
enum class Exit : uint8_t { kNever, kTogether, kFreely };

struct Scope {
  std::vector<Variable> variables;
  bool uniform = false;  // All invocations that have not ended are here together.
  Exit breaks = Exit::kNever;
  Exit continues = Exit::kNever;
  Exit returns = Exit::kNever;
  std::string return_form;
  uint32_t depth = 0;  // Of blocks.
  uint32_t loops = 0;  // Round this place. A function counts as one.

  // Under a condition that may differ between invocations.
  Scope Diverged() const {
    Scope inner = *this;
    inner.uniform = false;
    for (Exit* exit : {&inner.breaks, &inner.continues, &inner.returns}) {
      if (*exit == Exit::kTogether) *exit = Exit::kNever;
    }
    return inner;
  }

  // The forms of the jumps that may be taken here, the likelier ones more than once.
  std::vector<std::string> Jumps() const {
    std::vector<std::string> jumps;
    if (breaks != Exit::kNever) jumps.insert(jumps.end(), 2, "break;");
    if (continues != Exit::kNever) jumps.insert(jumps.end(), 2, "continue;");
    if (returns != Exit::kNever) jumps.push_back(return_form);
    return jumps;
  }
};

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_SCOPE_H_
