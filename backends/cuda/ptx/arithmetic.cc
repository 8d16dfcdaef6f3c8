#include "backends/cuda/ptx/arithmetic.h"

namespace davit::ptx {
namespace {

void EmitSelect(Writer& writer, const ir::Instruction& select) {
  const ir::Type type = writer.module().TypeOf(select.result());
  const std::string result = writer.Register(select.result());
  const std::string condition = writer.Register(select.operands[0]);
  const std::string if_true = writer.Operand(select.operands[1]);
  const std::string if_false = writer.Operand(select.operands[2]);
  if (type != ir::Type::kBool) {
    return writer.Write("selp" + MoveSuffix(type), {result, if_true, if_false, condition});
  }
  writer.Write("mov.pred", {result, if_false});
  writer.WriteIf(condition, "mov.pred", {result, if_true});
}

}  // namespace

void EmitArithmetic(Writer& writer, const ir::Instruction& instruction) {
  if (instruction.op == ir::Op::kSelect) return EmitSelect(writer, instruction);
  if (ir::FormOf(instruction.op) == ir::Form::kConvert) return EmitConversion(writer, instruction);
  if (ir::IsFloat(writer.module().TypeOf(instruction.operands[0]))) {
    return EmitFloat(writer, instruction);
  }
  EmitInteger(writer, instruction);
}

std::string SignExtended(Writer& writer, ir::Value value) {
  const ir::Type type = writer.module().TypeOf(value);
  if (ir::BitsOf(type) >= 32) return writer.Operand(value);
  if (const auto bits = writer.module().ConstantOf(value)) {
    return absl::StrCat(ir::SignExtend(type, *bits));
  }
  return writer.Compute(type, absl::StrCat("cvt.s32.s", ir::BitsOf(type)),
                        {writer.Register(value)});
}

void WriteAndCut(Writer& writer, ir::Value result, absl::string_view opcode,
                 Writer::Operands sources) {
  const ir::Type type = writer.module().TypeOf(result);
  const std::string target = writer.Register(result);
  writer.Write(absl::StrCat(opcode, " ", target, ","), sources);
  if (ir::BitsOf(type) != RegisterBits(type)) {
    writer.Write("and.b32", {target, target, ir::AllOnes(type)});
  }
}

}  // namespace davit::ptx
