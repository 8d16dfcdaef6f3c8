// How being uninitialised passes from an operation's operands to its results.

#ifndef DAVIT_COMPILER_PASSES_ORIGIN_RULES_H_
#define DAVIT_COMPILER_PASSES_ORIGIN_RULES_H_

#include <span>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// Knows the values that shadow each value, and emits those of results.
class OriginRules {
 public:
  struct Shadow {
    Value origin;  // Zero where no bit is uninitialised. No value stands for the constant.
    // Of an integer: its uninitialised bits. No value stands for all, where there is an origin.
    Value bits;
    bool is_merged = false;  // The value is an `or`.
  };

  explicit OriginRules(Builder& builder)
      : builder_(builder), shadows_(builder.module().value_count()) {}

  void Set(Value value, Shadow shadow) { shadows_[value.id] = shadow; }
  Shadow ShadowOf(Value value) const;
  Value Origin(Value value);
  Value WholeOrigin(Value value);
  // For an integer or a bool.
  Value Bits(Value value);

  // Takes a taint, arithmetic, or a subgroup operation.
  void Follow(const Instruction& instruction);

 private:
  bool IsClean(Value value) const { return !ShadowOf(value).origin; }
  Value Zero(Type type) { return builder_.Constant(type, 0); }
  Value Ones(Type type) { return builder_.Constant(type, UINT64_MAX); }
  Value IsSet(Value value);
  Value Either(Value left, Value right) { return builder_.Emit(Op::kUMax, left, right); }
  Value AnyOrigin(std::span<const Value> values);
  Value AmongCluster(Value origin, uint32_t lanes);
  // The origin holds only where there are any `bits`.
  Shadow OfBits(Value bits, Value origin);
  // All of the value is uninitialised where `origin` is set.
  Shadow Overlaid(Shadow shadow, Value origin);

  Shadow Arithmetic(const Instruction& instruction);
  Shadow Logic(const Instruction& instruction);
  Shadow Product(Value left, Value right);
  Shadow Selection(const Instruction& select);
  Shadow AmongSubgroup(const Instruction& instruction);
  void FollowTileMove(const Instruction& instruction);
  void FollowMma(const Instruction& mma);

  Builder& builder_;
  std::vector<Shadow> shadows_;  // By value.
};

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_PASSES_ORIGIN_RULES_H_
