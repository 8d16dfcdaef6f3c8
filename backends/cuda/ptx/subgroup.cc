#include "backends/cuda/ptx/subgroup.h"

#include <string>

#include "compiler/passes/passes.h"

namespace davit::ptx {
namespace {

const char* ReductionOpcode(ir::Op combine) {
  switch (combine) {
    case ir::Op::kUMin:
      return "redux.sync.min.u32";
    case ir::Op::kUMax:
      return "redux.sync.max.u32";
    case ir::Op::kSMin:
      return "redux.sync.min.s32";
    case ir::Op::kSMax:
      return "redux.sync.max.s32";
    case ir::Op::kAnd:
      return "redux.sync.and.b32";
    case ir::Op::kOr:
      return "redux.sync.or.b32";
    case ir::Op::kXor:
      return "redux.sync.xor.b32";
    default:
      return "redux.sync.add.u32";
  }
}

const char* ShuffleOpcode(ir::Op op) {
  if (op == ir::Op::kShuffle) return "shfl.sync.idx.b32";
  if (op == ir::Op::kShuffleXor) return "shfl.sync.bfly.b32";
  return op == ir::Op::kShuffleUp ? "shfl.sync.up.b32" : "shfl.sync.down.b32";
}

// The hardware moves 32 bits at a time. It takes the amount modulo 32, and gives a lane its own
// value if the source is past the bound.
void EmitShuffle(Writer& writer, const ir::Instruction& shuffle, const std::string& mask) {
  const auto constant = writer.module().ConstantOf(shuffle.operands[1]);
  const std::string amount = constant ? absl::StrCat(*constant % ir::kSubgroupLanes)
                                      : writer.Register(shuffle.operands[1]);
  const uint32_t bound = shuffle.op == ir::Op::kShuffleUp ? 0 : ir::kSubgroupLanes - 1;
  const auto move = [&](const std::string& to, const std::string& from) {
    writer.Write(ShuffleOpcode(shuffle.op), {to, from, amount, bound, mask});
  };
  const std::string source = writer.Register(shuffle.operands[0]);
  const std::string result = writer.Register(shuffle.result());
  const uint32_t bits = RegisterBits(writer.module().TypeOf(shuffle.result()));
  if (bits == 32) return move(result, source);
  const std::string low = writer.NewRegister(ir::Type::kI32);
  if (bits == 16) {
    writer.Write("cvt.u32.u16", {low, source});
    move(low, low);
    return writer.Write("cvt.u16.u32", {result, low});
  }
  const std::string high = writer.NewRegister(ir::Type::kI32);
  const std::string halves = absl::StrCat("{", low, ", ", high, "}");
  writer.Write("mov.b64", {halves, source});
  move(low, low);
  move(high, high);
  writer.Write("mov.b64", {result, halves});
}

}  // namespace

void LowerSubgroups(ir::Module& module, uint32_t architecture) {
  constexpr uint32_t kFirstWithRedux = 80;
  if (!ir::DeriveLaneMasks(module)) return;
  ir::ExpandReductions(module, /*keep_integer_words=*/architecture >= kFirstWithRedux);
  ir::Fold(module);
  ir::NumberValues(module);
  ir::NarrowByRanges(module);
  ir::Fold(module);
  ir::RemoveDeadCode(module);
}

void EmitSubgroupOperation(Writer& writer, const ir::Instruction& instruction) {
  const std::string mask = writer.Operand(instruction.operands.back());
  if (ir::IsShuffle(instruction.op)) return EmitShuffle(writer, instruction, mask);
  if (instruction.op == ir::Op::kSubgroupBarrier) return writer.Write("bar.warp.sync", {mask});
  const std::string source = writer.Register(instruction.operands[0]);
  writer.Write(instruction.op == ir::Op::kBallot ? "vote.sync.ballot.b32"
                                                 : ReductionOpcode(instruction.combine),
               {writer.Register(instruction.result()), source, mask});
}

}  // namespace davit::ptx
