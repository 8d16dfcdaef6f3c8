#include "compiler/analysis/affine.h"

#include <algorithm>
#include <bit>

namespace davit::ir {
namespace {

// Keeps the analysis linear.
constexpr size_t kMostTerms = 10;

}  // namespace

AffineSum PlusMultiple(Type type, AffineSum sum, uint64_t factor, const AffineSum& other) {
  sum.constant = (sum.constant + factor * other.constant) & AllOnes(type);
  for (const AffineSum::Term& term : other.terms) {
    auto* place = std::ranges::lower_bound(sum.terms, term.value, {}, &AffineSum::Term::value);
    if (place == sum.terms.end() || place->value != term.value) {
      place = sum.terms.insert(place, {.value = term.value});
    }
    place->factor = (place->factor + factor * term.factor) & AllOnes(type);
    if (place->factor == 0) sum.terms.erase(place);
  }
  return sum;
}

uint64_t AffineSum::FactorOf(Value value) const {
  const auto* term = std::ranges::find(terms, value, &Term::value);
  return term == terms.end() ? 0 : term->factor;
}

AffineSums::AffineSums(Module& module)
    : module_(module), ranges_(module), positions_(module.value_count()) {
  ForEachInstruction(module.body, [&](const Instruction& instruction) {
    if (!IsArithmetic(instruction.op) || !IsInteger(module.TypeOf(instruction.result()))) return;
    std::optional<AffineSum> sum = Derive(instruction);
    if (!sum || sum->terms.size() > kMostTerms) return;
    sums_.push_back(*std::move(sum));
    positions_[instruction.result().id] = static_cast<uint32_t>(sums_.size());
  });
}

AffineSum AffineSums::Of(Value value) const {
  if (const auto constant = module_.ConstantOf(value)) return {.constant = *constant};
  const uint32_t position = value.id < positions_.size() ? positions_[value.id] : 0;
  if (position != 0) return sums_[position - 1];
  return {.terms = {AffineSum::Term{.value = value, .factor = 1}}};
}

std::optional<int64_t> AffineSums::Distance(Value from, Value to) const {
  const Type type = module_.TypeOf(from);
  const AffineSum start = Of(from);
  const AffineSum end = Of(to);
  if (type != module_.TypeOf(to) || start.terms != end.terms) return std::nullopt;
  return SignExtend(type, (end.constant - start.constant) & AllOnes(type));
}

uint32_t AffineSums::ZerosOf(const AffineSum::Terms& terms) const {
  uint32_t zeros = 64;
  for (const auto& [value, factor] : terms) {
    const uint32_t own = value.id < positions_.size() ? ranges_.Of(value).zeros : 0;
    zeros = std::min<uint32_t>(zeros, own + std::countr_zero(factor));
  }
  return zeros;
}

// One lies wholly in the other's low zeros; or it is a constant, and they are known to be there.
bool AffineSums::ShareNoBit(Value left, Value right) const {
  const auto fits_below = [&](Value low, Value high) {
    const AffineSum sum = Of(high);
    const uint64_t most = ranges_.Of(low).high;
    const auto width = static_cast<uint32_t>(std::bit_width(most));
    if (width <= ranges_.Of(high).zeros) return true;
    return module_.IsConstant(low) && width <= ZerosOf(sum.terms) && (most & sum.constant) == 0;
  };
  return fits_below(left, right) || fits_below(right, left);
}

std::optional<AffineSum> AffineSums::Derive(const Instruction& instruction) const {
  if (instruction.operands.size() != 2) return std::nullopt;
  const Type type = module_.TypeOf(instruction.result());
  const Value left = instruction.operands[0];
  const Value right = instruction.operands[1];
  const std::optional<uint64_t> constant = module_.ConstantOf(right);
  switch (instruction.op) {
    case Op::kXor:
      if (constant == AllOnes(type)) return PlusMultiple(type, Of(right), UINT64_MAX, Of(left));
      [[fallthrough]];
    case Op::kOr:
      if (!ShareNoBit(left, right)) return std::nullopt;
      [[fallthrough]];
    case Op::kAdd:
      return PlusMultiple(type, Of(left), 1, Of(right));
    case Op::kSub:
      return PlusMultiple(type, Of(left), UINT64_MAX, Of(right));
    case Op::kMul:
      if (!constant) return std::nullopt;
      return PlusMultiple(type, {}, *constant, Of(left));
    case Op::kShl:
      if (!constant) return std::nullopt;
      return PlusMultiple(type, {}, uint64_t{1} << *constant % BitsOf(type), Of(left));
    default:
      return std::nullopt;
  }
}

}  // namespace davit::ir
