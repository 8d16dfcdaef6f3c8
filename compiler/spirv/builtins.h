#ifndef DAVIT_COMPILER_SPIRV_BUILTINS_H_
#define DAVIT_COMPILER_SPIRV_BUILTINS_H_

#include "compiler/spirv/context.h"

namespace davit::spirv {

// Appends the code for a built-in variable's value. Empty for one that is not supported.
ir::Values BuiltInValue(ir::Builder& builder, spv::BuiltIn builtin);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_BUILTINS_H_
