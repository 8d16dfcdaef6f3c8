// For checking: how the source came by a pointer.

#ifndef DAVIT_COMPILER_SPIRV_TRAIL_H_
#define DAVIT_COMPILER_SPIRV_TRAIL_H_

#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "compiler/check_sites.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

struct Trail {
  compiler::Path path;
  ir::Values indices;   // By subscript.
  uint64_t offset = 0;  // Since the last of those.
  bool is_volatile = false;
};

std::shared_ptr<const Trail> TrailOfVariable(const Binary& binary, Id variable);
// For the pointer that value `id` is.
std::shared_ptr<const Trail> TrailOfValue(Context& context, Id id);
// `pointer` has one.
std::shared_ptr<const Trail> TrailOfChain(Context& context, const Pointer& pointer,
                                          absl::Span<const Id> indices);

// glslang passes arguments through variables of its own. Gives such a one its parameter's name.
void NameArgument(Context& context, Id argument, Id parameter);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_TRAIL_H_
