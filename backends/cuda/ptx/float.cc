// Float operations. Each names its rounding, because ptxas may fuse those that do not.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "backends/cuda/ptx/arithmetic.h"
#include "compiler/ir/rounding.h"

namespace davit::ptx {
namespace {

struct FloatRow {
  ir::Op op;
  const char* opcode;
  bool has_half_form = false;  // On every architecture. Otherwise halves go through f32.
  const char* fast = nullptr;  // For f32 under fast_math.
  bool is_conversion = false;  // It takes two type suffixes.
};

constexpr std::array kFloatRows = std::to_array<FloatRow>({
    {ir::Op::kFNeg, "neg", true},
    {ir::Op::kFAbs, "abs"},
    {ir::Op::kSqrt, "sqrt.rn", false, "sqrt.approx.ftz"},
    {ir::Op::kFloor, "cvt.rmi", false, nullptr, true},
    {ir::Op::kCeil, "cvt.rpi", false, nullptr, true},
    {ir::Op::kTrunc, "cvt.rzi", false, nullptr, true},
    {ir::Op::kRoundEven, "cvt.rni", false, nullptr, true},
    {ir::Op::kFAdd, "add.rn", true},
    {ir::Op::kFSub, "sub.rn", true},
    {ir::Op::kFMul, "mul.rn", true},
    // Not div.approx, which gives zero for the largest divisors.
    {ir::Op::kFDiv, "div.rn", false, "div.full.ftz"},
    {ir::Op::kFMin, "min"},
    {ir::Op::kFMax, "max"},
    {ir::Op::kFma, "fma.rn", true},
    // Halves have no such forms. Cutting to a float and then to a half equals cutting once.
    {ir::Op::kFAddRz, "add.rz"},
    {ir::Op::kFSubRz, "sub.rz"},
    {ir::Op::kFMulRz, "mul.rz"},
    {ir::Op::kFDivRz, "div.rz"},
    {ir::Op::kSqrtRz, "sqrt.rz"},
    {ir::Op::kFmaRz, "fma.rz"},
    {ir::Op::kFEq, "setp.eq", true},
    {ir::Op::kFNe, "setp.neu", true},
    {ir::Op::kFLt, "setp.lt", true},
    {ir::Op::kFLe, "setp.le", true},
    {ir::Op::kApproxRsqrt, "rsqrt.approx", false, "rsqrt.approx.ftz"},
    {ir::Op::kApproxExp2, "ex2.approx", false, "ex2.approx.ftz"},
    {ir::Op::kApproxLog2, "lg2.approx", false, "lg2.approx.ftz"},
    {ir::Op::kApproxSin, "sin.approx", false, "sin.approx.ftz"},
    {ir::Op::kApproxCos, "cos.approx", false, "cos.approx.ftz"},
});

// An instruction of its own, and not .ftz on the one before: PTX does not say whether that flushes
// a result which rounds up to the least normal number.
void EmitFlush(Writer& writer, const ir::Instruction& flush) {
  const ir::Type type = writer.module().TypeOf(flush.result());
  const std::string result = writer.Register(flush.result());
  const std::string source = writer.Register(flush.operands[0]);
  if (type == ir::Type::kF32) return writer.Write("add.rn.ftz.f32", {result, source, "0f80000000"});
  if (type == ir::Type::kF16) {
    const std::string minus_zero = writer.Compute(type, "mov.b16", {ir::SignBit(type)});
    return writer.Write("add.rn.ftz.f16", {result, source, minus_zero});
  }
  const std::string exponent = writer.Compute(type, "and.b64", {source, "0x7ff0000000000000"});
  const std::string is_tiny = writer.Compute(ir::Type::kBool, "setp.eq.b64", {exponent, 0});
  const std::string zero = writer.Compute(type, "and.b64", {source, "0x8000000000000000"});
  writer.Write("selp.b64", {result, zero, source, is_tiny});
}

}  // namespace

void EmitFloat(Writer& writer, const ir::Instruction& instruction) {
  if (instruction.op == ir::Op::kFlush) return EmitFlush(writer, instruction);
  const ir::Module& module = writer.module();
  const FloatRow& row = *std::ranges::find(kFloatRows, instruction.op, &FloatRow::op);
  const std::string result = writer.Register(instruction.result());
  ir::Type type = module.TypeOf(instruction.operands[0]);
  if (type == ir::Type::kF16 && row.op == ir::Op::kFAbs) {
    return writer.Write("and.b16",
                        {result, writer.Register(instruction.operands[0]), ir::SignBit(type) - 1});
  }

  const bool widens = type == ir::Type::kF16 && !row.has_half_form;
  if (widens) type = ir::Type::kF32;
  std::vector<std::string> sources;
  for (const ir::Value operand : instruction.operands) {
    sources.push_back(widens ? writer.Compute(type, "cvt.f32.f16", {writer.Register(operand)})
                             : writer.Operand(operand));
  }
  const bool is_fast = module.fast_math && type == ir::Type::kF32 && row.fast != nullptr;
  const std::string suffix = Suffix('f', type);
  const std::string opcode =
      absl::StrCat(is_fast ? row.fast : row.opcode, suffix, row.is_conversion ? suffix : "");
  const std::string operands = absl::StrJoin(sources, ", ");
  if (widens) {
    writer.Write(ir::IsDirected(row.op) ? "cvt.rz.f16.f32" : "cvt.rn.f16.f32",
                 {result, writer.Compute(type, opcode, {operands})});
  } else {
    writer.Write(opcode, {result, operands});
  }
}

}  // namespace davit::ptx
