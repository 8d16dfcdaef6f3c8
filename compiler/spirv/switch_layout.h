// The cases of an OpSwitch, grouped by how they fall through.

#ifndef DAVIT_COMPILER_SPIRV_SWITCH_LAYOUT_H_
#define DAVIT_COMPILER_SPIRV_SWITCH_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

struct Case {
  Id block = 0;
  std::vector<uint64_t> values;
  bool is_default = false;
};

// Each case may fall through to the next.
using CaseChain = std::vector<Case>;

// The default's chain is last. `leaves` tells the blocks that lie beyond the switch.
std::vector<CaseChain> LayOutSwitch(Context& context, const Instruction& instruction,
                                    absl::FunctionRef<bool(Id)> leaves);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_SWITCH_LAYOUT_H_
