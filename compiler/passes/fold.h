// Copies a module through the builder, which simplifies it on the way.

#ifndef DAVIT_COMPILER_PASSES_FOLD_H_
#define DAVIT_COMPILER_PASSES_FOLD_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// For loops to unroll, by label: how often the region starts, at most.
using Unrollings = absl::flat_hash_map<Label, uint64_t>;

// Fold, with these loops written out. Each copy of a body is folded as it is made.
void FoldAndUnroll(Module& module, const Unrollings& unrollings);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_PASSES_FOLD_H_
