// Fits the arrays in .npy files to bindings, and gives outputs a dtype and a shape.

#ifndef DAVIT_TOOLS_DAVIT_DATA_BINDING_DATA_H_
#define DAVIT_TOOLS_DAVIT_DATA_BINDING_DATA_H_

#include <cstdint>
#include <span>
#include <string>

#include "davit/plan.hpp"
#include "tools/davit/data/npy.h"

namespace davit::cli {

// `binding 1 "sums"`.
std::string DescribeBinding(const Binding& binding);

// Gives the same values in the binding's scalar type. Throws a Failure that starts with `path` if
// a value would change, or if the kernel would take the bytes for something else.
NpyArray FitToBinding(NpyArray array, const Binding& binding, const std::string& path);

// The layout of an output of `size` bytes. `own` is that of the binding's input, or null; `others`
// are those of all the .npy inputs.
NpyLayout OutputLayout(const Binding& binding, uint64_t size, const NpyLayout* own,
                       std::span<const NpyLayout> others);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_BINDING_DATA_H_
