// A module's global variables: buffers, parameters, built-ins, and workgroup and private memory.

#ifndef DAVIT_COMPILER_SPIRV_VARIABLES_H_
#define DAVIT_COMPILER_SPIRV_VARIABLES_H_

#include "compiler/spirv/context.h"
#include "compiler/spirv/reader.h"

namespace davit::spirv {

// Gives each an object, lists it in `program`, and appends the code that initialises it.
//
// A buffer that is declared and never used still is a binding, so that a host's arguments keep
// their places while a kernel is edited or specialised. With several entry points, though, each has
// only those that it names.
void DeclareVariables(Context& context, Id function, Program& program);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_VARIABLES_H_
