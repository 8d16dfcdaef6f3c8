// For tests: builds a float function on operands that are not constants, and runs its IR.

#ifndef DAVIT_COMPILER_MATH_TEST_KERNEL_H_
#define DAVIT_COMPILER_MATH_TEST_KERNEL_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "compiler/ir/builder.h"

namespace davit::math {

// Operands and results are bits, as in ir/evaluate.h.
class TestKernel {
 public:
  using Emitter = std::function<ir::Value(ir::Builder&, ir::Value, ir::Value)>;

  TestKernel(Emitter emit, ir::Type first, ir::Type second, bool fast_math = false);

  uint64_t Run(uint64_t first, uint64_t second = 0);
  // What the builder makes of constant operands. The test fails unless that is a constant.
  uint64_t Fold(uint64_t first, uint64_t second = 0) const;

  const ir::Module& module() const { return module_; }

 private:
  // Gives the jump that leaves `region`.
  const ir::Instruction& RunRegion(const ir::Region& region);
  const ir::Instruction& RunConstruct(const ir::Instruction& construct);
  void Assign(const ir::Values& targets, const ir::Values& sources);

  Emitter emit_;
  ir::Module module_;
  ir::Value first_;
  ir::Value second_;
  std::vector<uint64_t> bits_;  // By value.
};

// Zeros, infinities, NaN, the ends of the normal and subnormal ranges and a few small numbers.
std::vector<uint64_t> SpecialFloats(ir::Type type);

// The same bits, or both NaN.
bool SameFloat(ir::Type type, uint64_t left, uint64_t right);

}  // namespace davit::math

#endif  // DAVIT_COMPILER_MATH_TEST_KERNEL_H_
