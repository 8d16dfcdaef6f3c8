#ifndef DAVIT_COMPILER_SPIRV_SCOPES_H_
#define DAVIT_COMPILER_SPIRV_SCOPES_H_

#include "compiler/ir/ir.h"

namespace davit::spirv {

// In SPIR-V a value may be used wherever its definition dominates, such as after the loop that
// computes it. In the IR it is visible within its region alone. This sends each value that is used
// further away through a private variable, which promotion later turns into results.
void RepairScopes(ir::Module& module);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_SCOPES_H_
