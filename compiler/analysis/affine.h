// Integer values as sums: terms with constant factors, plus a constant.

#ifndef DAVIT_COMPILER_ANALYSIS_AFFINE_H_
#define DAVIT_COMPILER_ANALYSIS_AFFINE_H_

#include <compare>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "compiler/analysis/ranges.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// Equal to its value modulo 2 to the type's width, to which all its numbers are cut.
struct AffineSum {
  struct Term {
    Value value;  // Of the sum's type, and not itself known as a sum.
    uint64_t factor = 0;

    auto operator<=>(const Term&) const = default;

    template <typename State>
    friend State AbslHashValue(State state, const Term& term) {
      return State::combine(std::move(state), term.value, term.factor);
    }
  };
  using Terms = absl::InlinedVector<Term, 4>;

  Terms terms;  // In the order of their values. No factor is zero.
  uint64_t constant = 0;

  // Zero if `value` is no term.
  uint64_t FactorOf(Value value) const;

  bool operator==(const AffineSum&) const = default;
};

// `sum + factor * other`.
AffineSum PlusMultiple(Type type, AffineSum sum, uint64_t factor, const AffineSum& other);

// Sees through additions, subtractions, complements, products and left shifts by constants, and
// `or` and `xor` of operands that share no bit. Any other value is a term, and so is a sum of very
// many. A term is visible wherever a value that it is part of is.
class AffineSums {
 public:
  explicit AffineSums(Module& module);

  // A value that was made after this analysis is its own term.
  AffineSum Of(Value value) const;
  // `to - from`, taken as signed, if that is a constant.
  std::optional<int64_t> Distance(Value from, Value to) const;
  // How many low bits of the sum of `terms` are zero; 64 if there are no terms.
  uint32_t ZerosOf(const AffineSum::Terms& terms) const;

  // Where each value is defined.
  const Ranges& ranges() const { return ranges_; }

 private:
  std::optional<AffineSum> Derive(const Instruction& instruction) const;
  bool ShareNoBit(Value left, Value right) const;

  const Module& module_;
  const Ranges ranges_;
  std::vector<uint32_t> positions_;  // By value: one past its place in `sums_`, or zero.
  std::vector<AffineSum> sums_;
};

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_ANALYSIS_AFFINE_H_
