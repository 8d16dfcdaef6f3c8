// Which values and private objects may be uninitialised. See compiler/ir/checks.h.

#ifndef DAVIT_COMPILER_ANALYSIS_TAINT_H_
#define DAVIT_COMPILER_ANALYSIS_TAINT_H_

#include <vector>

#include "compiler/ir/ir.h"

namespace davit::ir {

// Those that the result of some `taint` flows into.
struct Tainted {
  std::vector<bool> values;
  std::vector<bool> objects;
};

Tainted FindTainted(const Module& module);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_ANALYSIS_TAINT_H_
