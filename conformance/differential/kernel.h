// A generated kernel as a tree of GLSL, which stays valid and race-free when it is pruned.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_KERNEL_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_KERNEL_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/differential/job.h"
#include "conformance/differential/type.h"

namespace davit::differential {

struct Form;

// Whatever makes a node safe, such as the mask on an index, is in its own text and not in a child.
// So any value of the right type may stand for an expression, and any statement may go.
struct Node {
  enum class Kind : uint8_t { kFixed, kExpression, kBlock };

  Kind kind = Kind::kFixed;
  std::string text{};  // "$0" stands for the first child. A block has none.
  std::vector<Node> children{};
  Type type{};                 // Of an expression.
  const Form* form = nullptr;  // The row that it came from, if any.
};

// How a buffer is sized and filled.
struct Storage {
  uint32_t binding = 0;
  bool uniform = false;
  uint32_t offset = 0;
  uint32_t fixed_bytes = 0;  // Random data, unless there are bytes for each invocation.
  uint32_t invocation_bytes = 0;
};

// Left out of the source unless `main` needs its name.
struct Global {
  std::string name;
  Node declaration;
  std::string setup{};  // Statements for the start of `main`.
  std::optional<Storage> storage{};
};

struct Kernel {
  uint64_t seed = 0;
  Settings settings;
  std::array<uint32_t, 3> workgroup = {1, 1, 1};
  uint32_t width_step = 1;      // workgroup[0] must stay a multiple of it.
  std::vector<Global> globals;  // Each uses only earlier ones.
  Node main;                    // Its statements.
};

std::string Print(const Node& node);

// The kernel's source, with its data.
Job JobFor(const Kernel& kernel);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_KERNEL_H_
