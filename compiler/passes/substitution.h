#ifndef DAVIT_COMPILER_PASSES_SUBSTITUTION_H_
#define DAVIT_COMPILER_PASSES_SUBSTITUTION_H_

#include <vector>

#include "compiler/ir/ir.h"

namespace davit::ir {

// Replaces uses during a walk in program order, which needs no use lists: a definition is always
// met before its uses.
class Substitution {
 public:
  explicit Substitution(const Module& module) : replacements_(module.value_count()) {}

  void Replace(Value old_value, Value new_value) {
    replacements_[old_value.id] = Resolve(new_value);
  }

  void Apply(Instruction& instruction) const {
    for (Value& operand : instruction.operands) operand = Resolve(operand);
  }

 private:
  Value Resolve(Value value) const {
    return value.id < replacements_.size() && replacements_[value.id] ? replacements_[value.id]
                                                                      : value;
  }

  std::vector<Value> replacements_;  // By value.
};

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_PASSES_SUBSTITUTION_H_
