// Accesses through pointers.

#ifndef DAVIT_COMPILER_SPIRV_MEMORY_H_
#define DAVIT_COMPILER_SPIRV_MEMORY_H_

#include "absl/functional/function_ref.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

// Calls `emit` with the index and the access that cover all that `pointer` points to, and returns
// what it does. For an array of buffers, that happens once for each, inside a switch.
ir::Values AtAddress(Context& context, const Pointer& pointer,
                     absl::FunctionRef<ir::Values(ir::Value index, ir::Access access)> emit);

// Applies the memory operands that start at word `word`, if any, and returns the word after them.
size_t ApplyMemoryOperands(Context& context, const Instruction& instruction, size_t word,
                           Pointer& pointer);

// Of a coherent or volatile access.
ir::Scope CoherentScope(ir::Space space);

// With any checks, for which the pointer must have been reached.
ir::Value LoadScalar(Context& context, ir::Type type, ir::Value index, const ir::Access& access);
void StoreScalar(Context& context, ir::Value index, const ir::Access& access, ir::Value value);

// One access for each scalar. They share one extent, so they take place or not together.
ir::Values Load(Context& context, const Pointer& pointer);
void Store(Context& context, const Pointer& pointer, const ir::Values& scalars);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_MEMORY_H_
