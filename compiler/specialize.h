// Recompiles an optimised kernel for one shape of launch.

#ifndef DAVIT_COMPILER_SPECIALIZE_H_
#define DAVIT_COMPILER_SPECIALIZE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/ir/ir.h"

namespace davit::compiler {

// A number that each launch gives, and that the code would be faster for knowing.
struct LaunchFact {
  enum class Kind : uint8_t {
    kParameter,    // The 32 bits at byte `index` of the parameters.
    kGroupCount,   // Along axis `index`, of the whole grid that was asked for.
    kBindingSize,  // In bytes, of the range that is bound at slot `index`.
    kSharedSize,   // In bytes, of the SHARED binding.
  };

  Kind kind = Kind::kParameter;
  uint32_t index = 0;

  bool operator==(const LaunchFact&) const = default;
};

// The facts worth fixing, in the order of their kinds. They leave out what only feeds data, such as
// a scale or a seed, so that it may change from launch to launch. None if there is nothing to gain.
// `module` is from Compile.
std::vector<LaunchFact> FindLaunchFacts(const ir::Module& module);

// Gives a module that computes the same bits as `module` in each launch where `facts` have these
// `values`, and that must run in no other; but a binding whose size `module` does not ask for may
// be longer. No group count is zero. Objects keep their numbers and slots, but the result may use
// fewer. It fails only by a fault of the compiler.
absl::StatusOr<ir::Module> Specialize(const ir::Module& module, absl::Span<const LaunchFact> facts,
                                      absl::Span<const uint64_t> values);

}  // namespace davit::compiler

#endif  // DAVIT_COMPILER_SPECIALIZE_H_
