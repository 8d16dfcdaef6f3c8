#include "compiler/math/term.h"

#include <cstddef>

namespace davit::math {

using ir::Op;
using ir::Type;

namespace {

Term FirstValue(Term first, Term second) { return first.is_literal() ? second : first; }

Term ApplyByType(Op on_floats, Op on_integers, Term left, Term right) {
  return Apply(ir::IsFloat(FirstValue(left, right).type()) ? on_floats : on_integers, left, right);
}

Term Shift(Op op, Term x, Term count) { return Apply(op, x, x.Typed(Type::kI32, count)); }

Term Widen(ir::Builder& builder, ir::Value value) {
  const Term x(builder, value);
  return x.type() == Type::kF16 ? Convert(Op::kFToF, Type::kF32, x) : x;
}

}  // namespace

Term Term::Typed(Type type, Term other) const {
  if (!other.is_literal()) return other;
  return {builder(), ir::IsFloat(type) ? builder().Float(type, other.real_)
                                       : builder().Constant(type, other.integer_)};
}

Term Apply(Op op, Term x) { return {x.builder(), x.builder().Emit(op, x.value())}; }

Term Apply(Op op, Term left, Term right) {
  const Term model = FirstValue(left, right);
  return {model.builder(),
          model.builder().Emit(op, model.Like(left).value(), model.Like(right).value())};
}

Term Convert(Op op, Type type, Term x) {
  return {x.builder(), x.builder().Convert(op, type, x.value())};
}

Term Resize(Type type, Term x) {
  return {x.builder(), x.builder().Resize(type, x.value(), /*is_signed=*/true)};
}

Term operator+(Term left, Term right) { return ApplyByType(Op::kFAdd, Op::kAdd, left, right); }
Term operator-(Term left, Term right) { return ApplyByType(Op::kFSub, Op::kSub, left, right); }
Term operator*(Term left, Term right) { return ApplyByType(Op::kFMul, Op::kMul, left, right); }
Term operator<(Term left, Term right) { return ApplyByType(Op::kFLt, Op::kSLt, left, right); }
Term operator<=(Term left, Term right) { return ApplyByType(Op::kFLe, Op::kSLe, left, right); }
Term Equal(Term left, Term right) { return ApplyByType(Op::kFEq, Op::kEq, left, right); }
Term Min(Term left, Term right) { return ApplyByType(Op::kFMin, Op::kSMin, left, right); }
Term Max(Term left, Term right) { return ApplyByType(Op::kFMax, Op::kSMax, left, right); }

Term operator<<(Term x, Term count) { return Shift(Op::kShl, x, count); }
Term operator>>(Term x, Term count) { return Shift(Op::kUShr, x, count); }

Term Fma(Term left, Term right, Term addend) {
  const Term model = FirstValue(left, FirstValue(right, addend));
  return {model.builder(),
          model.builder().Emit(Op::kFma, model.Like(left).value(), model.Like(right).value(),
                               model.Like(addend).value())};
}

Term Bits(Term x) { return Convert(Op::kBitcast, ir::IntegerType(ir::BitsOf(x.type())), x); }

Term FromBits(Term bits) {
  return Convert(Op::kBitcast, ir::FloatType(ir::BitsOf(bits.type())), bits);
}

Term CopySign(Term magnitude, Term sign) {
  const uint64_t sign_bit = ir::SignBit(sign.type());
  const Term rest = Bits(magnitude) & ~sign_bit;
  return FromBits(rest | (Bits(sign) & sign_bit));
}

Term Select(Term condition, Term if_true, Term if_false) {
  const Term model = condition.Typed(Type::kF32, FirstValue(if_true, if_false));
  return {model.builder(),
          model.builder().Emit(Op::kSelect, condition.value(), model.Like(if_true).value(),
                               model.Like(if_false).value())};
}

Term Branch(Term condition, absl::FunctionRef<Term()> if_true, absl::FunctionRef<Term()> if_false) {
  const ir::Values results = condition.builder().If(
      condition.value(), [&] { return ir::Values{if_true().value()}; },
      [&] { return ir::Values{if_false().value()}; });
  return {condition.builder(), results.front()};
}

Term Polynomial(Term x, absl::Span<const float> coefficients) {
  Term sum = x.Like(coefficients.back());
  for (size_t power = coefficients.size() - 1; power > 0; --power) {
    sum = Fma(x, sum, coefficients[power - 1]);
  }
  return sum;
}

Term OddPolynomial(Term x, Term square, absl::Span<const float> coefficients) {
  // Adding zero makes a vanishing correction +0, whose product with -0 leaves -0 as it is.
  return Fma(x, Fma(square, Polynomial(square, coefficients), 0), x);
}

ir::Value Widened(ir::Builder& builder, ir::Value x, absl::FunctionRef<Term(Term)> function) {
  return Convert(Op::kFToF, builder.TypeOf(x), function(Widen(builder, x))).value();
}

ir::Value Widened(ir::Builder& builder, ir::Value x, ir::Value y,
                  absl::FunctionRef<Term(Term, Term)> function) {
  return Widened(builder, x, [&](Term wide) { return function(wide, Widen(builder, y)); });
}

}  // namespace davit::math
