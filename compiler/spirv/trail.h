// For checking: how the source came by a pointer.

#ifndef DAVIT_COMPILER_SPIRV_TRAIL_H_
#define DAVIT_COMPILER_SPIRV_TRAIL_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/types/span.h"
#include "compiler/check_sites.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

struct Trail {
  compiler::Path path;
  ir::Values indices;   // By subscript.
  uint64_t offset = 0;  // Since the last of those.
  bool is_volatile = false;
  std::string binding;  // Stands for a buffer's name where the module has none.
};

std::shared_ptr<const Trail> TrailOfVariable(const Binary& binary, Id variable);
// For the pointer that value `id` is.
std::shared_ptr<const Trail> TrailOfValue(Context& context, Id id);
// `pointer` has one.
std::shared_ptr<const Trail> TrailOfChain(Context& context, const Pointer& pointer,
                                          absl::Span<const Id> indices);

struct Part {
  std::string text;  // As it follows the text of the whole. Empty only if that is no composite.
  uint64_t offset = 0;
};
// For a scalar of `view`, by its position among them.
Part PartOf(const Binary& binary, View view, uint64_t scalar);

// glslang passes arguments through variables of its own. Gives such a one its parameter's name.
void NameArgument(Context& context, Id argument, Id parameter);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_TRAIL_H_
