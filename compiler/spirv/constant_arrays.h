// glslang compiles each index into a constant array as a copy of the whole array into a variable,
// and then a load. Translated as they stand, a few hundred lookups in a large table would pass the
// limit on instructions, so these variables become read-only tables as they are read.

#ifndef DAVIT_COMPILER_SPIRV_CONSTANT_ARRAYS_H_
#define DAVIT_COMPILER_SPIRV_CONSTANT_ARRAYS_H_

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

class ConstantArrays {
 public:
  explicit ConstantArrays(Context& context) : context_(context) {}

  // Finds the function's variables that are only ever given one constant array, and read.
  void Survey(Id function);
  // Returns false unless `instruction` declares or fills such a variable.
  bool Translate(const Instruction& instruction);

 private:
  Pointer MakeTable(Id constant, Id variable);

  Context& context_;
  absl::flat_hash_set<Id> surveyed_;
  absl::flat_hash_map<Id, Id> constants_;    // By variable.
  absl::flat_hash_map<Id, Pointer> tables_;  // By constant.
};

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_CONSTANT_ARRAYS_H_
