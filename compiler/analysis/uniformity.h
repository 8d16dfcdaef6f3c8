// Which values and which control flow are the same across a workgroup that runs in step, or
// across a subgroup.
//
// Every answer errs towards "differs". Time and memory are linear in the size of the kernel.

#ifndef DAVIT_COMPILER_ANALYSIS_UNIFORMITY_H_
#define DAVIT_COMPILER_ANALYSIS_UNIFORMITY_H_

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.h"

namespace davit::ir {

enum class Among : uint8_t { kWorkgroup, kSubgroup };

// A construct is named by its label; kKernelLabel names the body, which counts as a block.
class Uniformity {
 public:
  explicit Uniformity(const Module& module, Among among = Among::kWorkgroup);

  // The same in all invocations that are active where it is defined. A plain load from one place
  // counts, so where invocations do not really run in step this assumes that it is in no data race.
  bool IsUniform(Value value) const { return !divergent_[value.id]; }

  // The invocations that enter together may part before its end: it branches on a divergent value,
  // or they may leave it by different exits or in different iterations. Its results are divergent.
  // An exit to a construct that does not split is taken by all who entered that, or by none.
  bool Splits(Label construct) const { return constructs_[construct].splits; }

  // Some of those who enter may exit to an outer construct without the others, so what follows it
  // in its region may run with fewer invocations than it did.
  bool Leaks(Label construct) const { return constructs_[construct].leaks; }

  // Whenever one of its regions starts, the whole group starts it. That holds on through the
  // region up to the first construct that leaks.
  bool IsEnteredTogether(Label construct) const { return constructs_[construct].together; }

 private:
  class Solver;

  struct Facts {
    bool splits = false;
    bool leaks = false;
    bool together = false;
  };

  std::vector<bool> divergent_;
  std::vector<Facts> constructs_;
};

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_ANALYSIS_UNIFORMITY_H_
