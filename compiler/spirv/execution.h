// Choosing the entry point, and what it says about how it runs.

#ifndef DAVIT_COMPILER_SPIRV_EXECUTION_H_
#define DAVIT_COMPILER_SPIRV_EXECUTION_H_

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "compiler/interface.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

// An empty name takes the only one, or else "main".
const EntryPoint& ChooseEntryPoint(const Binary& binary, absl::string_view name);

// Sets the workgroup size, in the module and in `interface`, and settles `fast_math`.
void ApplyExecutionModes(Context& context, Id function, compiler::Interface& interface);

// Refuses at once an entry point whose calls would inline to far more than the limit. The limit
// itself is enforced while translating, since specialisation may rule much of the code out.
void CheckInlinedSize(const Binary& binary, Id function);

// The ids that `function`, or one that it calls, uses as pointers.
absl::flat_hash_set<Id> FindPointersInUse(const Binary& binary, Id function);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_EXECUTION_H_
