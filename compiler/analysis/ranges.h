// The range of every value of a kernel.

#ifndef DAVIT_COMPILER_ANALYSIS_RANGES_H_
#define DAVIT_COMPILER_ANALYSIS_RANGES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/analysis/range.h"  // IWYU pragma: export
#include "compiler/ir/ir.h"

namespace davit::ir {

class Ranges;
using RangeVisitor = absl::FunctionRef<void(Instruction&, const Ranges&)>;

// Follows constants, the workgroup's size, arithmetic and the conditions of branches. It takes a
// bounded number of walks over the kernel.
class Ranges {
 public:
  explicit Ranges(Module& module) : Ranges(module, [](Instruction&, const Ranges&) {}) {}

  // Where it is defined; or during ForEachWithRanges, at the instruction being visited.
  Range Of(Value value) const;

 private:
  class Solver;
  friend void ForEachWithRanges(Module& module, RangeVisitor visit);

  Ranges(Module& module, RangeVisitor visit);

  const Module& module_;
  std::vector<Range> ranges_;  // By value.
};

// Visits each instruction but the constructs, in order, with what the conditions around it tell.
// `visit` may change the instruction into one that gives the same, and may make constants.
void ForEachWithRanges(Module& module, RangeVisitor visit);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_ANALYSIS_RANGES_H_
