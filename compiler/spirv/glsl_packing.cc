// The functions of GLSL.std.450 that pack a vector into one scalar, and unpack it.

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/spirv/float_operations.h"
#include "compiler/spirv/operations.h"

namespace davit::spirv {
namespace {

enum class Encoding : uint8_t { kBits, kHalf, kUnsignedNormal, kSignedNormal };

struct Packing {
  uint32_t pack;
  uint32_t unpack;
  ir::Type field;
  Encoding encoding;

  bool is_signed() const { return encoding == Encoding::kSignedNormal; }
  // The field's value that stands for 1.0.
  double unit() const { return static_cast<double>(ir::AllOnes(field) >> (is_signed() ? 1 : 0)); }
};

constexpr std::array kPackings = std::to_array<Packing>({
    {GLSLstd450PackSnorm4x8, GLSLstd450UnpackSnorm4x8, ir::Type::kI8, Encoding::kSignedNormal},
    {GLSLstd450PackUnorm4x8, GLSLstd450UnpackUnorm4x8, ir::Type::kI8, Encoding::kUnsignedNormal},
    {GLSLstd450PackSnorm2x16, GLSLstd450UnpackSnorm2x16, ir::Type::kI16, Encoding::kSignedNormal},
    {GLSLstd450PackUnorm2x16, GLSLstd450UnpackUnorm2x16, ir::Type::kI16, Encoding::kUnsignedNormal},
    {GLSLstd450PackHalf2x16, GLSLstd450UnpackHalf2x16, ir::Type::kF16, Encoding::kHalf},
    {GLSLstd450PackDouble2x32, GLSLstd450UnpackDouble2x32, ir::Type::kI32, Encoding::kBits},
});

ir::Value EncodeField(Context& context, const Packing& packing, ir::Value x) {
  ir::Builder& builder = context.builder();
  if (packing.encoding == Encoding::kBits) return x;
  if (packing.encoding == Encoding::kHalf) {
    return builder.Convert(context.float_controls().Rounded(ir::Op::kFToF, packing.field),
                           packing.field, x);
  }
  const auto real = [&](double number) { return builder.Float(ir::Type::kF32, number); };
  x = builder.Emit(ir::Op::kFMax, x, real(packing.is_signed() ? -1 : 0));
  x = builder.Emit(ir::Op::kFMin, x, real(1));
  x = builder.Emit(ir::Op::kRoundEven, builder.Emit(ir::Op::kFMul, x, real(packing.unit())));
  return builder.Convert(ir::Op::kNarrow, packing.field,
                         builder.Convert(ir::Op::kFToS, ir::Type::kI32, x));
}

ir::Value DecodeField(Context& context, const Packing& packing, ir::Value field) {
  ir::Builder& builder = context.builder();
  constexpr ir::Type kFloat = ir::Type::kF32;
  if (packing.encoding == Encoding::kBits) return field;
  if (packing.encoding == Encoding::kHalf) {
    if (context.float_controls().FlushesPackedHalves()) field = builder.Emit(ir::Op::kFlush, field);
    return builder.Convert(ir::Op::kFToF, kFloat, field);
  }
  const ir::Value whole =
      builder.Convert(packing.is_signed() ? ir::Op::kSToF : ir::Op::kUToF, kFloat, field);
  const ir::Value x = builder.Emit(ir::Op::kFDiv, whole, builder.Float(kFloat, packing.unit()));
  return packing.is_signed() ? builder.Emit(ir::Op::kFMax, x, builder.Float(kFloat, -1)) : x;
}

}  // namespace

bool TranslateGlslPacking(Context& context, const Instruction& instruction) {
  const uint32_t number = instruction[4];
  const auto* packing = std::ranges::find_if(
      kPackings, [&](const Packing& row) { return row.pack == number || row.unpack == number; });
  if (packing == kPackings.end()) return false;
  ir::Builder& builder = context.builder();
  ir::Values scalars = context.Scalars(instruction[kFirstExtendedOperand]);
  if (number == packing->pack) {
    for (ir::Value& x : scalars) x = EncodeField(context, *packing, x);
    scalars = Reinterpret(builder, scalars, context.Type(instruction.type()).scalar);
  } else {
    scalars = Reinterpret(builder, Flushed(context, scalars), packing->field);
    for (ir::Value& x : scalars) x = DecodeField(context, *packing, x);
  }
  context.Define(instruction, std::move(scalars));
  return true;
}

}  // namespace davit::spirv
