// A kernel packs its position into one number, and takes that apart again with shifts and masks.
// Where the terms of the sum have bits of their own, each field depends on a few of them alone. The
// copies of an unrolled loop then share their fields, and a loop keeps only what changes in it.

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/checked.h"
#include "compiler/analysis/affine.h"
#include "compiler/analysis/ranges.h"
#include "compiler/ir/builder.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/substitution.h"

namespace davit::ir {
namespace {

class SumSplitter {
 public:
  explicit SumSplitter(Module& module)
      : module_(module),
        builder_(module),
        substitution_(module),
        first_new_(module.value_count()),
        ranges_(module) {}

  void Split(Region& region) {
    const size_t outer_count = in_scope_.size();
    std::vector<Instruction> body = std::exchange(region.body, {});
    region.body.reserve(body.size());
    builder_.Fill(region, [&] {
      for (Instruction& instruction : body) {
        substitution_.Apply(instruction);
        for (Region& inner : instruction.regions) Split(inner);
        builder_.set_location(instruction.location);
        if (const Value simpler = Simplify(instruction)) {
          substitution_.Replace(instruction.result(), simpler);
        } else {
          builder_.Append(std::move(instruction));
        }
      }
    });
    for (; in_scope_.size() > outer_count; in_scope_.pop_back()) fields_.erase(in_scope_.back());
  }

 private:
  static constexpr Type kWord = Type::kI32;
  static constexpr size_t kLongestSum = 10;  // Keeps the pass linear.

  using Field = std::tuple<Op, AffineSum::Terms, uint64_t, uint32_t>;  // Of a sum, by a number.

  // A sum, cut at a bit. Nothing carries from `low` into the other two.
  struct Parts {
    AffineSum low;
    AffineSum middle;
    AffineSum high;  // Its factors are multiples of the bit's value.
  };

  Range RangeOf(Value value) {
    if (module_.IsConstant(value) || value.id < first_new_) return ranges_.Of(value);
    if (const auto known = new_ranges_.find(value); known != new_ranges_.end()) {
      return known->second;
    }
    const Expression step = builder_.DefinitionOf(value);
    const std::array operands = {RangeOf(step.operands[0]), RangeOf(step.operands[1]), Range{}};
    return new_ranges_[value] = Transfer(step.op, kWord, kWord, operands);
  }

  AffineSum SumOf(Value value) const {
    if (const auto constant = module_.ConstantOf(value)) return {.constant = *constant};
    const auto known = sums_.find(value);
    if (known != sums_.end()) return known->second;
    return {.terms = {AffineSum::Term{.value = value, .factor = 1}}};
  }

  // With nothing cut to 32 bits.
  uint64_t Most(const AffineSum& sum) {
    uint64_t most = sum.constant;
    for (const auto& [value, factor] : sum.terms) {
      most = SaturatingAdd(most, RangeOf(value).high * factor);
    }
    return most;
  }

  uint32_t ZerosOf(const AffineSum::Term& term) {
    return RangeOf(term.value).zeros + std::countr_zero(term.factor);
  }

  Parts Cut(const AffineSum& sum, uint32_t bit) {
    Parts parts;
    uint32_t low_bits = bit + 1;
    do {
      parts.low.terms.clear();
      parts.low.constant = sum.constant % (uint64_t{1} << --low_bits);
      std::ranges::copy_if(sum.terms, std::back_inserter(parts.low.terms),
                           [&](const AffineSum::Term& term) { return ZerosOf(term) < low_bits; });
    } while (Most(parts.low) >> low_bits != 0);
    parts.high.constant = sum.constant >> bit << bit;
    parts.middle.constant = sum.constant - parts.high.constant - parts.low.constant;
    for (const AffineSum::Term& term : sum.terms) {
      if (ZerosOf(term) < low_bits) continue;
      (term.factor % (uint64_t{1} << bit) == 0 ? parts.high : parts.middle).terms.push_back(term);
    }
    return parts;
  }

  // How many low zeros all its numbers have, up to `most`.
  static uint32_t CommonZeros(const AffineSum& sum, uint32_t most) {
    uint64_t bits = sum.constant | uint64_t{1} << most;
    for (const AffineSum::Term& term : sum.terms) bits |= term.factor;
    return std::countr_zero(bits);
  }

  static AffineSum Halved(AffineSum sum, uint32_t times) {
    sum.constant >>= times;
    for (AffineSum::Term& term : sum.terms) term.factor >>= times;
    return sum;
  }

  Value Emit(const AffineSum& sum) {
    Value total = builder_.Word(0);
    for (const auto& [value, factor] : sum.terms) {
      total = builder_.Emit(Op::kAdd, total,
                            builder_.Emit(Op::kMul, value, builder_.Constant(kWord, factor)));
    }
    total = builder_.Emit(Op::kAdd, total, builder_.Constant(kWord, sum.constant));
    if (total.id >= first_new_ && !module_.IsConstant(total)) sums_.emplace(total, sum);
    return total;
  }

  // Equal fields are one term, so that they cancel and their sums are found equal.
  AffineSum FieldOf(Op op, const AffineSum& sum, uint32_t number) {
    const Field field = {op, sum.terms, sum.constant, number};
    auto known = fields_.find(field);
    if (known == fields_.end()) {
      known = fields_.emplace(field, builder_.Emit(op, Emit(sum), builder_.Word(number))).first;
      in_scope_.push_back(field);
    }
    return SumOf(known->second);
  }

  AffineSum Shifted(const AffineSum& sum, uint32_t count) {
    const Parts parts = Cut(sum, count);
    if (Most(sum) > UINT32_MAX) {
      return FieldOf(Op::kUShr, PlusMultiple(kWord, parts.middle, 1, parts.high), count);
    }
    const uint32_t zeros = CommonZeros(parts.middle, count);
    return PlusMultiple(kWord, Halved(parts.high, count), 1,
                        FieldOf(Op::kUShr, Halved(parts.middle, zeros), count - zeros));
  }

  AffineSum Masked(const AffineSum& sum, uint32_t bits) {
    Parts parts = Cut(sum, bits);
    AffineSum::Terms& terms = parts.middle.terms;
    const auto is_above = [&](const AffineSum::Term& term) { return ZerosOf(term) >= bits; };
    terms.erase(std::ranges::remove_if(terms, is_above).begin(), terms.end());
    const uint32_t zeros = CommonZeros(parts.middle, bits);
    return PlusMultiple(kWord, parts.low, uint64_t{1} << zeros,
                        FieldOf(Op::kAnd, Halved(parts.middle, zeros), (1U << (bits - zeros)) - 1));
  }

  // Gives no value if the instruction stays.
  Value Simplify(const Instruction& instruction) {
    const Op op = instruction.op;
    if (!IsArithmetic(op) || module_.TypeOf(instruction.result()) != kWord ||
        instruction.operands.size() != 2) {
      return {};
    }
    const AffineSum left = SumOf(instruction.operands[0]);
    const AffineSum right = SumOf(instruction.operands[1]);
    if (op == Op::kAdd || op == Op::kSub) {
      const AffineSum sum = PlusMultiple(kWord, left, op == Op::kAdd ? 1 : UINT64_MAX, right);
      if (sum.terms.size() > kLongestSum) return {};
      const bool cancels = std::ranges::any_of(
          left.terms, [&](const AffineSum::Term& term) { return sum.FactorOf(term.value) == 0; });
      if (cancels) return Emit(sum);
      sums_[instruction.result()] = sum;
      return {};
    }
    if (!right.terms.empty()) return {};
    const uint64_t number = right.constant;
    if (op == Op::kMul || op == Op::kShl) {
      const uint64_t factor = op == Op::kMul ? number : uint64_t{1} << number % BitsOf(kWord);
      sums_[instruction.result()] = PlusMultiple(kWord, {}, factor, left);
    } else if (op == Op::kUShr && number < BitsOf(kWord)) {
      return Emit(Shifted(left, static_cast<uint32_t>(number)));
    } else if (op == Op::kAnd && number != UINT32_MAX && std::has_single_bit(number + 1)) {
      return Emit(Masked(left, std::countr_one(number)));
    }
    return {};
  }

  Module& module_;
  Builder builder_;
  Substitution substitution_;
  const uint32_t first_new_;
  const Ranges ranges_;
  absl::flat_hash_map<Value, Range> new_ranges_;
  absl::flat_hash_map<Value, AffineSum> sums_;
  absl::flat_hash_map<Field, Value> fields_;
  std::vector<Field> in_scope_;
};

}  // namespace

void SplitSums(Module& module) { SumSplitter(module).Split(module.body); }

}  // namespace davit::ir
