// Which variables a pointer that is chosen at run time may point into.

#ifndef DAVIT_COMPILER_SPIRV_POINTS_TO_H_
#define DAVIT_COMPILER_SPIRV_POINTS_TO_H_

#include <set>

#include "absl/container/flat_hash_map.h"
#include "compiler/spirv/binary.h"

namespace davit::spirv {

class Context;

// For each value that is or holds a pointer, the ids of its variables.
using PointsTo = absl::flat_hash_map<Id, std::set<Id>>;

// Andersen's analysis, which ignores the order of instructions and tells no two calls or members
// apart. What it leaves out is never accessed, and so keeps its role in the plan.
PointsTo FindPointsTo(Context& context);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_POINTS_TO_H_
