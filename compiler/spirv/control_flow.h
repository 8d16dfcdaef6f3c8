// Turns SPIR-V's blocks and branches into nested regions, and inlines every call.

#ifndef DAVIT_COMPILER_SPIRV_CONTROL_FLOW_H_
#define DAVIT_COMPILER_SPIRV_CONTROL_FLOW_H_

#include "compiler/spirv/context.h"

namespace davit::spirv {

// Appends the entry point's body, which ends in a jump. Only what can run is translated, so a
// branch that specialisation rules out may hold anything.
//
// Phis become private variables. A value may be left in use beyond its region, wherever SPIR-V's
// rule of dominance allows that; see scopes.h.
void TranslateEntryPoint(Context& context, Id function);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_CONTROL_FLOW_H_
