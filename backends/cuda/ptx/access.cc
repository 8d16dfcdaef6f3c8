#include "backends/cuda/ptx/access.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "backends/cuda/ptx/retried_atomic.h"
#include "backends/cuda/ptx/signature.h"
#include "compiler/passes/passes.h"

namespace davit::ptx {
namespace {

struct AtomicRow {
  ir::Op op;
  const char* opcode;
  char kind;
  bool has_reduction;  // A form that gives no result.
};

constexpr std::array kAtomicRows = std::to_array<AtomicRow>({
    {ir::Op::kAtomicAdd, ".add", 'u', true},
    {ir::Op::kAtomicUMin, ".min", 'u', true},
    {ir::Op::kAtomicUMax, ".max", 'u', true},
    {ir::Op::kAtomicSMin, ".min", 's', true},
    {ir::Op::kAtomicSMax, ".max", 's', true},
    {ir::Op::kAtomicAnd, ".and", 'b', true},
    {ir::Op::kAtomicOr, ".or", 'b', true},
    {ir::Op::kAtomicXor, ".xor", 'b', true},
    {ir::Op::kAtomicExchange, ".exch", 'b', false},
    {ir::Op::kAtomicCompareExchange, ".cas", 'b', false},
    {ir::Op::kAtomicFAdd, ".add", 'f', true},
});

const char* ScopeSuffix(ir::Scope scope) { return scope == ir::Scope::kDevice ? ".gpu" : ".cta"; }

// Such as ".v4.f32".
std::string Shape(ir::Type type, size_t count) {
  const std::string scalar = type == ir::Type::kBool || ir::BitsOf(type) != RegisterBits(type)
                                 ? absl::StrCat(".u", 8 * ir::BytesOf(type))
                                 : MoveSuffix(type);
  return count == 1 ? scalar : absl::StrCat(".v", count, scalar);
}

std::string List(const std::vector<std::string>& registers) {
  if (registers.size() == 1) return registers[0];
  return absl::StrCat("{", absl::StrJoin(registers, ", "), "}");
}

// What an access that does not take place gives.
void Clear(Writer& writer, const std::string& target, ir::Type type) {
  writer.Write("mov" + Suffix('b', type), {target, 0});
}

void EmitNativeAtomic(Writer& writer, const ir::Instruction& atomic, const std::string& guard,
                      const std::string& address, bool result_is_used) {
  const AtomicRow& row = *std::ranges::find(kAtomicRows, atomic.op, &AtomicRow::op);
  const std::string opcode = absl::StrCat(Qualifiers(writer.module(), atomic), row.opcode,
                                          Suffix(row.kind, writer.module().AccessType(atomic)));
  std::string sources = writer.Operand(atomic.operands[1]);
  if (atomic.op == ir::Op::kAtomicCompareExchange) {
    sources = absl::StrCat(writer.Operand(atomic.operands[2]), ", ", sources);
  }
  const ir::Order order = atomic.access.order;
  if (!result_is_used && row.has_reduction &&
      (order == ir::Order::kRelaxed || order == ir::Order::kRelease)) {
    return writer.WriteIf(guard, "red" + opcode, {address, sources});
  }
  writer.WriteIf(guard, "atom" + opcode, {writer.Register(atomic.result()), address, sources});
}

// In global memory, the hardware's f32 sum takes subnormal operands and results as zero. That
// cannot show if the addend is 2^-101 or more in size: a subnormal is then under half the gap to
// either of its neighbours, and what cancellation leaves is a multiple of 2^-125. So only the
// addends below that take the slow way, and a zero among them is just a load.
void EmitExactFloatSum(Writer& writer, const ir::Instruction& atomic, const std::string& guard,
                       const std::string& address, bool result_is_used) {
  constexpr char kLeastSafeAddend[] = "0f0D000000";
  const std::string size =
      writer.Compute(ir::Type::kF32, "abs.f32", {writer.Register(atomic.operands[1])});
  const auto where = [&](const char* comparison) {
    const std::string holds = writer.Compute(ir::Type::kBool, comparison, {size, kLeastSafeAddend});
    return guard.empty() ? holds : writer.Compute(ir::Type::kBool, "and.pred", {guard, holds});
  };
  EmitNativeAtomic(writer, atomic, where("setp.geu.f32"), address, result_is_used);
  EmitRetriedAtomic(writer, atomic, where("setp.lt.f32"), address);
}

ir::MergeOptions MergeOptionsUnder(uint32_t assumptions) {
  return {.buffers_aligned = (assumptions & kAligned) != 0,
          .buffers_disjoint = (assumptions & kDisjoint) != 0,
          .whole_vectors = (assumptions & kWholeVectors) != 0};
}

}  // namespace

void FormVectors(ir::Module& module, uint32_t assumptions) {
  const bool small = (assumptions & kSmall) != 0;
  const ir::MergeOptions options = MergeOptionsUnder(assumptions);
  ir::LiftConstants(module);
  ir::NumberValuesOfSteadyBuffers(module, options.buffers_disjoint);
  ir::ShareBases(module, small);
  if (small) ir::SplitShiftedIndices(module);
  ir::NumberValuesOfSteadyBuffers(module, options.buffers_disjoint);
  ir::MergeAccesses(module, options);
}

void ShareChecks(ir::Module& module, uint32_t assumptions) {
  // Loads that have lost their checks may merge, and need no promise of a size for it.
  if (ir::GuardLoads(module, (assumptions & kSmall) != 0)) {
    ir::MergeAccesses(module, MergeOptionsUnder(assumptions & ~kWholeVectors));
  }
  ir::RemoveDeadCode(module);
}

std::string Qualifiers(const ir::Module& module, const ir::Instruction& instruction) {
  constexpr std::array<const char*, ir::kSpaceCount> kSpaces = {".global", ".param", ".global",
                                                                ".shared", ".local", ".global"};
  constexpr std::array kOrders = {".relaxed", ".acquire", ".release", ".acq_rel"};
  const ir::Access& access = instruction.access;
  const char* space = kSpaces[static_cast<size_t>(module.ObjectOf(instruction).space)];
  if (access.scope == ir::Scope::kNone) return space;
  return absl::StrCat(kOrders[static_cast<size_t>(access.order)], ScopeSuffix(access.scope), space);
}

void EmitLoad(Writer& writer, Addressing& addressing, const ir::Instruction& load, bool read_only) {
  const ir::Type type = writer.module().AccessType(load);
  const bool is_bool = type == ir::Type::kBool;
  const ir::Type held = is_bool ? ir::Type::kI8 : type;
  const std::string guard = addressing.Guard(load);
  std::vector<std::string> targets;
  for (const ir::Value result : load.results) {
    targets.push_back(is_bool ? writer.NewRegister(held) : writer.Register(result));
    if (!guard.empty()) Clear(writer, targets.back(), held);
  }
  const std::string opcode = absl::StrCat("ld", Qualifiers(writer.module(), load),
                                          read_only ? ".nc" : "", Shape(type, targets.size()));
  writer.WriteIf(guard, opcode, {List(targets), addressing.Address(load)});
  for (size_t i = 0; is_bool && i < targets.size(); ++i) {
    writer.Write("setp.ne.u32", {writer.Register(load.results[i]), targets[i], 0});
  }
}

void EmitStore(Writer& writer, Addressing& addressing, const ir::Instruction& store) {
  ir::Type type = writer.module().AccessType(store);
  std::vector<std::string> sources;
  for (size_t i = 1; i < store.operands.size(); ++i) {
    const std::string source = writer.Register(store.operands[i]);
    sources.push_back(type == ir::Type::kBool
                          ? writer.Compute(ir::Type::kI8, "selp.u32", {1, 0, source})
                          : source);
  }
  if (type == ir::Type::kF16 && sources.size() > 4) {
    type = ir::Type::kI32;
    for (size_t i = 0; i < sources.size(); i += 2) {
      sources[i / 2] = writer.Compute(type, "mov.b32", {List({sources[i], sources[i + 1]})});
    }
    sources.resize(sources.size() / 2);
  }
  const std::string guard = addressing.Guard(store);
  writer.WriteIf(
      guard, absl::StrCat("st", Qualifiers(writer.module(), store), Shape(type, sources.size())),
      {addressing.Address(store), List(sources)});
}

void EmitAtomic(Writer& writer, Addressing& addressing, const ir::Instruction& atomic,
                bool result_is_used) {
  const ir::Module& module = writer.module();
  const ir::Type type = module.AccessType(atomic);
  const std::string guard = addressing.Guard(atomic);
  const std::string address = addressing.Address(atomic);
  if (!guard.empty() && result_is_used) Clear(writer, writer.Register(atomic.result()), type);
  if (ir::BitsOf(type) == 16 || atomic.op == ir::Op::kAtomicFMin ||
      atomic.op == ir::Op::kAtomicFMax) {
    EmitRetriedAtomic(writer, atomic, guard, address);
  } else if (type == ir::Type::kF32 && !module.fast_math &&
             ir::IsDeviceMemory(module.ObjectOf(atomic).space)) {
    EmitExactFloatSum(writer, atomic, guard, address, result_is_used);
  } else {
    EmitNativeAtomic(writer, atomic, guard, address, result_is_used);
  }
}

void EmitFence(Writer& writer, const ir::Instruction& fence) {
  writer.Write(absl::StrCat("fence.acq_rel", ScopeSuffix(fence.access.scope)));
}

}  // namespace davit::ptx
