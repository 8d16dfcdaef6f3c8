// Remainder and Modulo. The remainder of two floats is itself a float, and this finds it exactly.

#include <cmath>
#include <cstdint>
#include <utility>

#include "compiler/math/functions.h"
#include "compiler/math/term.h"

namespace davit::math {

using ir::Op;
using ir::Type;

namespace {

// A positive float, as significand * 2^(exponent - bias - fraction bits). Both are integers.
struct Unpacked {
  Term significand;
  Term exponent;
};

Unpacked Unpack(Term x) {
  const int fraction_bits = FractionBits(x.type());
  const Term bits = Bits(x);
  const Term exponent = Max(bits >> fraction_bits, 1);
  return {bits - ((exponent - 1) << fraction_bits), exponent};
}

// The number significand * 2^exponent with the same remainder and an exponent up to `room` lower.
Unpacked LongDivisionStep(const Unpacked& dividend, Term divisor, int room) {
  const Term step = Min(dividend.exponent, room);
  const Term shifted = dividend.significand << Resize(Type::kI32, step);
  return {Apply(Op::kURem, shifted, divisor), dividend.exponent - step};
}

// significand * 2^exponent modulo `divisor`. The numbers have `room` spare bits at the top.
Term LongDivision(Unpacked dividend, Term divisor, int room) {
  ir::Builder& builder = divisor.builder();
  if (dividend.significand.is_constant() && dividend.exponent.is_constant() &&
      divisor.is_constant()) {
    do {
      dividend = LongDivisionStep(dividend, divisor, room);
    } while (builder.module().ConstantOf(dividend.exponent.value()) != 0);
    return dividend.significand;
  }
  const auto new_term = [&] { return Term(builder, builder.module().NewValue(divisor.type())); };
  const Unpacked current = {new_term(), new_term()};
  const Term result = new_term();
  ir::Instruction loop =
      builder.Make(Op::kLoop, {dividend.significand.value(), dividend.exponent.value()});
  loop.label = builder.module().NewLabel();
  loop.unroll = ir::Unroll::kNever;
  loop.results = {result.value()};
  ir::Region& body = loop.regions.emplace_back();
  body.parameters = {current.significand.value(), current.exponent.value()};
  builder.Fill(body, [&] {
    const Unpacked next = LongDivisionStep(current, divisor, room);
    ir::Instruction test = builder.Make(Op::kIf, {Equal(next.exponent, 0).value()});
    test.label = builder.module().NewLabel();
    test.regions.resize(2);
    builder.Fill(test.regions[0], [&] { builder.Exit(loop.label, {next.significand.value()}); });
    builder.Fill(test.regions[1], [&] { builder.Exit(test.label); });
    builder.Append(std::move(test));
    ir::Instruction repeat =
        builder.Make(Op::kRepeat, {next.significand.value(), next.exponent.value()});
    repeat.label = loop.label;
    builder.Append(std::move(repeat));
  });
  builder.Append(std::move(loop));
  return result;
}

// For x >= y >= 0, or a NaN.
Term RemainderOfLargeQuotient(Term x, Term y) {
  const Type type = x.type();
  const Unpacked dividend = Unpack(x);
  const Unpacked divisor = Unpack(y);
  const Term distance = Max(dividend.exponent - divisor.exponent, 0);
  const Term units =
      LongDivision({dividend.significand, distance}, divisor.significand, ExponentBits(type));
  const Term fraction = Convert(Op::kUToF, type, units) * std::ldexp(1, -FractionBits(type));
  const Term remainder = fraction * FromBits(divisor.exponent << FractionBits(type));
  const Term is_finite = x < kInfinity;
  return Select(is_finite & (y > 0), remainder, kNan);
}

// x - n * y is a multiple of y's last place, so it is exact whenever it is smaller than y. That
// test makes the result independent of how well the division found n.
Term RemainderOfMagnitudes(Term signed_x, Term signed_y) {
  const Term x = Abs(signed_x);
  const Term y = Abs(signed_y);
  const double rounder = std::ldexp(1, FractionBits(x.type()));
  const Term difference = Fma(rounder - (x / y + rounder), y, x);
  const Term rest = Select(x < y, x, difference);
  const auto wrap = [&] {
    const Term is_negative = rest < 0;
    return Select(is_negative, rest + y, rest);
  };
  return Branch(Abs(rest) < y, wrap, [&] { return RemainderOfLargeQuotient(x, y); });
}

}  // namespace

ir::Value Remainder(ir::Builder& builder, ir::Value x, ir::Value y) {
  return CopySign({builder, Widened(builder, x, y, RemainderOfMagnitudes)}, {builder, x}).value();
}

ir::Value Modulo(ir::Builder& builder, ir::Value x, ir::Value y) {
  const Term divisor(builder, y);
  const Term rest(builder, Widened(builder, x, y, RemainderOfMagnitudes));
  const Term period = Abs(divisor);
  // The difference could round up to the period itself.
  const Term largest = FromBits(Bits(period) - 1);
  const Term complement = Min(period - rest, largest);
  const Term x_bits = Bits({builder, x});
  const Term signs_differ = (x_bits ^ Bits(divisor)) < 0;
  return CopySign(Select(signs_differ & (rest > 0), complement, rest), divisor).value();
}

}  // namespace davit::math
