// The functions of GLSL.std.450 that work on each component alone.

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "compiler/ir/rounding.h"
#include "compiler/math/functions.h"
#include "compiler/spirv/float_operations.h"
#include "compiler/spirv/memory.h"
#include "compiler/spirv/operations.h"

namespace davit::spirv {
namespace {

constexpr std::array kGlslOps = std::to_array<std::pair<uint32_t, ir::Op>>({
    {GLSLstd450Round, ir::Op::kRoundEven},  // The direction of a tie is ours to choose.
    {GLSLstd450RoundEven, ir::Op::kRoundEven},
    {GLSLstd450Trunc, ir::Op::kTrunc},
    {GLSLstd450Floor, ir::Op::kFloor},
    {GLSLstd450Ceil, ir::Op::kCeil},
    {GLSLstd450FAbs, ir::Op::kFAbs},
    {GLSLstd450Sqrt, ir::Op::kSqrt},
    {GLSLstd450Fma, ir::Op::kFma},
    {GLSLstd450FMin, ir::Op::kFMin},
    {GLSLstd450NMin, ir::Op::kFMin},
    {GLSLstd450UMin, ir::Op::kUMin},
    {GLSLstd450SMin, ir::Op::kSMin},
    {GLSLstd450FMax, ir::Op::kFMax},
    {GLSLstd450NMax, ir::Op::kFMax},
    {GLSLstd450UMax, ir::Op::kUMax},
    {GLSLstd450SMax, ir::Op::kSMax},
});

using UnaryFunction = ir::Value (*)(ir::Builder&, ir::Value);
constexpr std::array kGlslFunctions = std::to_array<std::pair<uint32_t, UnaryFunction>>({
    {GLSLstd450Sin, math::Sin},
    {GLSLstd450Cos, math::Cos},
    {GLSLstd450Tan, math::Tan},
    {GLSLstd450Asin, math::Asin},
    {GLSLstd450Acos, math::Acos},
    {GLSLstd450Atan, math::Atan},
    {GLSLstd450Sinh, math::Sinh},
    {GLSLstd450Cosh, math::Cosh},
    {GLSLstd450Tanh, math::Tanh},
    {GLSLstd450Asinh, math::Asinh},
    {GLSLstd450Acosh, math::Acosh},
    {GLSLstd450Atanh, math::Atanh},
    {GLSLstd450Exp, math::Exp},
    {GLSLstd450Log, math::Log},
    {GLSLstd450Exp2, math::Exp2},
    {GLSLstd450Log2, math::Log2},
    {GLSLstd450InverseSqrt, math::InverseSqrt},
});

// The functions that are short formulas, on one component.
class Formulas {
 public:
  Formulas(Context& context, const Context::Component& operands)
      : context_(context),
        builder_(context.builder()),
        x_(operands[0]),
        y_(operands[1]),
        z_(operands[2]),
        type_(builder_.TypeOf(x_)) {}

  ir::Value Radians() { return Times(x_, Real(std::numbers::pi / 180)); }
  ir::Value Degrees() { return Times(x_, Real(180 / std::numbers::pi)); }
  ir::Value Fract() {
    return EmitRounded(context_, ir::Op::kFSub, x_, builder_.Emit(ir::Op::kFloor, x_));
  }
  ir::Value Atan2() { return math::Atan2(builder_, x_, y_); }
  ir::Value Pow() { return math::Pow(builder_, x_, y_); }
  ir::Value Ldexp() {
    const bool cuts = ir::IsDirected(context_.float_controls().Rounded(ir::Op::kFMul, type_));
    return cuts ? math::LdexpTowardZero(builder_, x_, y_) : math::Ldexp(builder_, x_, y_);
  }
  ir::Value FloatClamp() { return Clamp(ir::Op::kFMax, ir::Op::kFMin, x_, y_, z_); }
  ir::Value UnsignedClamp() { return Clamp(ir::Op::kUMax, ir::Op::kUMin, x_, y_, z_); }
  ir::Value SignedClamp() { return Clamp(ir::Op::kSMax, ir::Op::kSMin, x_, y_, z_); }
  ir::Value SignedSign() { return Clamp(ir::Op::kSMax, ir::Op::kSMin, x_, Whole(-1), Whole(1)); }
  ir::Value SignedAbs() { return builder_.Emit(ir::Op::kSMax, x_, Negated(x_)); }
  ir::Value Step() { return IfBelow(y_, x_, Real(0), Real(1)); }

  ir::Value FloatSign() {
    return IfBelow(x_, Real(0), Real(-1), IfBelow(Real(0), x_, Real(1), x_));
  }

  ir::Value Mix() {
    const ir::Value from_x = Times(x_, Minus(Real(1), z_));
    return context_.Fusible(ir::Op::kFAdd, from_x, Times(y_, z_));
  }

  ir::Value SmoothStep() {
    const ir::Value distance = Minus(z_, x_);
    const ir::Value share = builder_.Emit(ir::Op::kFDiv, distance, Minus(y_, x_));
    const ir::Value t = Clamp(ir::Op::kFMax, ir::Op::kFMin, share, Real(0), Real(1));
    const ir::Value square = Times(t, t);
    return Times(square, Minus(Real(3), Times(t, Real(2))));
  }

  ir::Value LowestBit() { return HighestOne(builder_.Emit(ir::Op::kAnd, x_, Negated(x_))); }
  ir::Value UnsignedHighestBit() { return HighestOne(x_); }
  ir::Value SignedHighestBit() {
    const ir::Value sign = builder_.Emit(ir::Op::kSShr, x_, builder_.Word(ir::BitsOf(type_) - 1));
    return HighestOne(builder_.Emit(ir::Op::kXor, x_, sign));
  }

 private:
  ir::Value Real(double number) { return builder_.Float(type_, number); }
  ir::Value Whole(int64_t number) {
    return builder_.Constant(type_, static_cast<uint64_t>(number));
  }
  ir::Value Negated(ir::Value value) { return builder_.Emit(ir::Op::kSub, Whole(0), value); }
  ir::Value Times(ir::Value a, ir::Value b) { return context_.Fusible(ir::Op::kFMul, a, b); }
  ir::Value Minus(ir::Value a, ir::Value b) { return context_.Fusible(ir::Op::kFSub, a, b); }

  ir::Value Clamp(ir::Op maximum, ir::Op minimum, ir::Value value, ir::Value low, ir::Value high) {
    return builder_.Emit(minimum, builder_.Emit(maximum, value, low), high);
  }

  ir::Value IfBelow(ir::Value left, ir::Value right, ir::Value if_true, ir::Value if_false) {
    return builder_.Emit(ir::Op::kSelect, builder_.Emit(ir::Op::kFLt, left, right), if_true,
                         if_false);
  }

  // The position of the highest set bit as an i32, or -1.
  ir::Value HighestOne(ir::Value value) {
    const auto in_word = [&](ir::Value word, uint32_t top) {
      return builder_.Emit(ir::Op::kSub, builder_.Word(top),
                           builder_.Emit(ir::Op::kLeadingZeros, word));
    };
    if (type_ != ir::Type::kI64) return in_word(builder_.Resize(ir::Type::kI32, value, false), 31);
    const ir::Values words = Reinterpret(builder_, {value}, ir::Type::kI32);
    const ir::Value low = in_word(words[0], 31);
    const ir::Value high = in_word(words[1], 63);
    return builder_.Emit(ir::Op::kSelect, builder_.Emit(ir::Op::kEq, words[1], builder_.Word(0)),
                         low, high);
  }

  Context& context_;
  ir::Builder& builder_;
  const ir::Value x_;
  const ir::Value y_;
  const ir::Value z_;
  const ir::Type type_;
};

constexpr std::array kGlslFormulas = std::to_array<std::pair<uint32_t, ir::Value (Formulas::*)()>>({
    {GLSLstd450Radians, &Formulas::Radians},
    {GLSLstd450Degrees, &Formulas::Degrees},
    {GLSLstd450Fract, &Formulas::Fract},
    {GLSLstd450Atan2, &Formulas::Atan2},
    {GLSLstd450Pow, &Formulas::Pow},
    {GLSLstd450Ldexp, &Formulas::Ldexp},
    {GLSLstd450FClamp, &Formulas::FloatClamp},
    {GLSLstd450NClamp, &Formulas::FloatClamp},
    {GLSLstd450UClamp, &Formulas::UnsignedClamp},
    {GLSLstd450SClamp, &Formulas::SignedClamp},
    {GLSLstd450SSign, &Formulas::SignedSign},
    {GLSLstd450SAbs, &Formulas::SignedAbs},
    {GLSLstd450Step, &Formulas::Step},
    {GLSLstd450FSign, &Formulas::FloatSign},
    {GLSLstd450FMix, &Formulas::Mix},
    {GLSLstd450SmoothStep, &Formulas::SmoothStep},
    {GLSLstd450FindILsb, &Formulas::LowestBit},
    {GLSLstd450FindUMsb, &Formulas::UnsignedHighestBit},
    {GLSLstd450FindSMsb, &Formulas::SignedHighestBit},
});

// Modf and Frexp give their second result through a pointer, or as a struct's second member.
void TranslateSplit(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  const bool is_modf = instruction[4] == GLSLstd450Modf || instruction[4] == GLSLstd450ModfStruct;
  const bool has_pointer = instruction[4] == GLSLstd450Modf || instruction[4] == GLSLstd450Frexp;
  const Pointer* pointer = has_pointer ? &context.PointerAt(instruction[6]) : nullptr;
  const DataType& second_type =
      has_pointer ? *pointer->view.type : *context.Type(instruction.type()).members.at(1).type;
  ir::Values firsts;
  ir::Values seconds;
  for (const ir::Value x : Flushed(context, context.Scalars(instruction[kFirstExtendedOperand]))) {
    const auto [first, second] = is_modf ? math::Modf(builder, x) : math::Frexp(builder, x);
    firsts.push_back(first);
    seconds.push_back(is_modf ? second : builder.Resize(second_type.scalar, second, true));
  }
  if (has_pointer) {
    Store(context, *pointer, seconds);
  } else {
    firsts.insert(firsts.end(), seconds.begin(), seconds.end());
  }
  context.Define(instruction, std::move(firsts));
}

// Calls `use` with what `rows` hold for `number`, if they have it.
template <typename Rows, typename Use>
bool WithRow(const Rows& rows, uint32_t number, Use use) {
  const auto* row = std::ranges::find(rows, number, &Rows::value_type::first);
  if (row != rows.end()) use(row->second);
  return row != rows.end();
}

}  // namespace

bool TranslateGlslComponents(Context& context, const Instruction& instruction) {
  const uint32_t number = instruction[4];
  if (number == GLSLstd450Modf || number == GLSLstd450ModfStruct || number == GLSLstd450Frexp ||
      number == GLSLstd450FrexpStruct) {
    TranslateSplit(context, instruction);
    return true;
  }
  ir::Builder& builder = context.builder();
  using Component = Context::Component;
  const auto each = [&](auto compute) {
    DefineEachFlushed(context, instruction, kFirstExtendedOperand, compute);
  };
  const auto apply_op = [&](ir::Op op) {
    each([&](const Component& x) { return EmitRounded(context, op, x[0], x[1], x[2]); });
  };
  const auto apply_function = [&](UnaryFunction function) {
    each([&](const Component& x) { return function(builder, x[0]); });
  };
  const auto apply_formula = [&](ir::Value (Formulas::*formula)()) {
    const ir::Type type = context.Type(instruction.type()).scalar;
    each([&](const Component& x) {
      const ir::Value result = (Formulas(context, x).*formula)();
      return ir::IsInteger(type) ? builder.Resize(type, result, /*is_signed=*/true) : result;
    });
  };
  return WithRow(kGlslOps, number, apply_op) || WithRow(kGlslFunctions, number, apply_function) ||
         WithRow(kGlslFormulas, number, apply_formula);
}

}  // namespace davit::spirv
