// Kernels that grow by repeating a piece, each of which stresses another part of the compiler.

#ifndef DAVIT_TOOLS_SCALING_SHAPES_H_
#define DAVIT_TOOLS_SCALING_SHAPES_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "davit/program.hpp"

namespace davit::scaling {

// Every kernel has this specialisation constant, which changes nothing but the caches' keys.
inline constexpr uint32_t kSaltId = 99;

struct Shape {
  std::string name;
  // At 1, the kernel has at least as much SPIR-V as the example.
  std::function<Program(uint32_t factor)> build;
};

// The first is the example itself, run `factor` times over. `example` is GLSL.
std::vector<Shape> ShapesAsLargeAs(const std::string& example);

}  // namespace davit::scaling

#endif  // DAVIT_TOOLS_SCALING_SHAPES_H_
