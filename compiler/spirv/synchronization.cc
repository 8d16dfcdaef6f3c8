// Atomics, barriers and fences.

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/spirv/checks.h"
#include "compiler/spirv/memory.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

using Semantics = spv::MemorySemanticsMask;

constexpr std::array kAtomics = std::to_array<std::pair<spv::Op, ir::Op>>({
    {spv::Op::OpAtomicLoad, ir::Op::kLoad},
    {spv::Op::OpAtomicStore, ir::Op::kStore},
    {spv::Op::OpAtomicExchange, ir::Op::kAtomicExchange},
    {spv::Op::OpAtomicCompareExchange, ir::Op::kAtomicCompareExchange},
    {spv::Op::OpAtomicIIncrement, ir::Op::kAtomicAdd},
    {spv::Op::OpAtomicIDecrement, ir::Op::kAtomicAdd},
    {spv::Op::OpAtomicIAdd, ir::Op::kAtomicAdd},
    {spv::Op::OpAtomicISub, ir::Op::kAtomicAdd},
    {spv::Op::OpAtomicSMin, ir::Op::kAtomicSMin},
    {spv::Op::OpAtomicUMin, ir::Op::kAtomicUMin},
    {spv::Op::OpAtomicSMax, ir::Op::kAtomicSMax},
    {spv::Op::OpAtomicUMax, ir::Op::kAtomicUMax},
    {spv::Op::OpAtomicAnd, ir::Op::kAtomicAnd},
    {spv::Op::OpAtomicOr, ir::Op::kAtomicOr},
    {spv::Op::OpAtomicXor, ir::Op::kAtomicXor},
    {spv::Op::OpAtomicFAddEXT, ir::Op::kAtomicFAdd},
    {spv::Op::OpAtomicFMinEXT, ir::Op::kAtomicFMin},
    {spv::Op::OpAtomicFMaxEXT, ir::Op::kAtomicFMax},
});

bool HasAny(uint64_t semantics, Semantics bits) {
  return (semantics & static_cast<uint32_t>(bits)) != 0;
}

// Vulkan takes sequential consistency as acquire and release.
bool OrdersBothWays(uint64_t semantics) {
  return HasAny(semantics, Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
}

// Ordering workgroup memory alone concerns no other workgroup, whatever scope is named. GLSL's
// memoryBarrierShared() names the device.
ir::Scope OrderedScope(ir::Scope named, uint64_t semantics) {
  return OrdersBuffers(semantics) ? named : ir::Scope::kWorkgroup;
}

// The operands after the index, as scalars of type `type`.
ir::Values AtomicOperands(Context& context, const Instruction& instruction, ir::Type type) {
  ir::Builder& builder = context.builder();
  const auto bits = [&](size_t word) {
    return builder.Convert(ir::Op::kBitcast, type, context.Scalar(instruction[word]));
  };
  switch (instruction.op()) {
    case spv::Op::OpAtomicLoad:
      return {};
    case spv::Op::OpAtomicStore:
      return {bits(4)};
    case spv::Op::OpAtomicCompareExchange:
      return {bits(7), bits(8)};
    case spv::Op::OpAtomicIIncrement:
      return {builder.Constant(type, 1)};
    case spv::Op::OpAtomicIDecrement:
      return {builder.Constant(type, UINT64_MAX)};
    case spv::Op::OpAtomicISub:
      return {builder.Emit(ir::Op::kSub, builder.Constant(type, 0), bits(6))};
    default:
      return {bits(6)};
  }
}

void TranslateAtomic(Context& context, const Instruction& instruction, ir::Op op) {
  ir::Builder& builder = context.builder();
  const size_t first = op == ir::Op::kStore ? 1 : 3;
  const Pointer& pointer = context.PointerAt(instruction[first]);
  const ir::Scope scope = ScopeAt(context, instruction[first + 1]);
  uint64_t semantics = context.ConstantAt(instruction[first + 2]);
  // One instruction serves a comparison that succeeds and one that fails.
  if (op == ir::Op::kAtomicCompareExchange) semantics |= context.ConstantAt(instruction[6]);
  const ir::Type declared = pointer.view.type->scalar;
  if (!pointer.view.type->is(DataType::Kind::kScalar)) RefuseUnsupported("an atomic on a vector");
  if (ir::BitsOf(declared) < 32 && !ir::IsFloat(declared)) {
    RefuseUnsupported("an atomic on an integer of fewer than 32 bits");
  }
  const ir::Type type = ir::IsFloatAtomic(op) ? declared : ir::IntegerType(ir::BitsOf(declared));
  const ir::Values operands = AtomicOperands(context, instruction, type);
  Checks* checks = context.checks();
  if (checks != nullptr) checks->ReachAtomically(pointer, op, instruction[first + 1]);

  ir::Values results = AtAddress(context, pointer, [&](ir::Value index, const ir::Access& access) {
    const ir::Space space = context.module().objects[access.object].space;
    if (!ir::IsDeviceMemory(space) && space != ir::Space::kWorkgroup) {
      RefuseInvalid("an atomic must be on a buffer or on workgroup memory");
    }
    ir::Instruction atomic = builder.Make(op, {index});
    atomic.operands.insert(atomic.operands.end(), operands.begin(), operands.end());
    if (op != ir::Op::kStore) atomic.results = {context.module().NewValue(type)};
    atomic.access = access;
    atomic.access.scope = ir::IsDeviceMemory(space) ? scope : OrderedScope(scope, semantics);
    atomic.access.order = OrderOf(op != ir::Op::kStore && Acquires(semantics),
                                  op != ir::Op::kLoad && Releases(semantics));
    if (checks != nullptr) return checks->Atomic(std::move(atomic));
    ir::Values defined = atomic.results;
    builder.Append(std::move(atomic));
    return defined;
  });
  if (op == ir::Op::kStore) return;
  results[0] = builder.Convert(ir::Op::kBitcast, declared, results[0]);
  context.Define(instruction, std::move(results));
}

void AppendFence(ir::Builder& builder, ir::Scope scope, ir::Order order) {
  if (order == ir::Order::kRelaxed) return;
  ir::Instruction fence = builder.Make(ir::Op::kFence);
  fence.access.scope = scope;
  fence.access.order = order;
  builder.Append(std::move(fence));
}

void TranslateControlBarrier(Context& context, const Instruction& instruction) {
  ir::Builder& builder = context.builder();
  ir::Instruction barrier = builder.Make(ir::Op::kBarrier);
  if (static_cast<spv::Scope>(context.ConstantAt(instruction[1])) == spv::Scope::Subgroup) {
    barrier.op = ir::Op::kSubgroupBarrier;
    barrier.access.scope = ir::Scope::kWorkgroup;
  }
  const uint64_t semantics = context.ConstantAt(instruction[3]);
  const ir::Scope scope = OrderedScope(ScopeAt(context, instruction[2]), semantics);
  // The barrier itself orders those who meet at it.
  const auto named = static_cast<spv::Scope>(context.ConstantAt(instruction[2]));
  const bool beyond_subgroup = named != spv::Scope::Subgroup && named != spv::Scope::Invocation;
  const bool beyond =
      barrier.op == ir::Op::kBarrier ? scope == ir::Scope::kDevice : beyond_subgroup;
  AppendFence(builder, scope, OrderOf(false, beyond && Releases(semantics)));
  builder.Append(std::move(barrier));
  AppendFence(builder, scope, OrderOf(beyond && Acquires(semantics), false));
}

}  // namespace

bool Acquires(uint64_t semantics) {
  return HasAny(semantics, Semantics::Acquire) || OrdersBothWays(semantics);
}
bool Releases(uint64_t semantics) {
  return HasAny(semantics, Semantics::Release) || OrdersBothWays(semantics);
}

ir::Order OrderOf(bool acquires, bool releases) {
  if (acquires) return releases ? ir::Order::kAcquireRelease : ir::Order::kAcquire;
  return releases ? ir::Order::kRelease : ir::Order::kRelaxed;
}

bool OrdersBuffers(uint64_t semantics) { return HasAny(semantics, Semantics::UniformMemory); }

ir::Scope ScopeAt(Context& context, Id id) {
  const auto scope = static_cast<spv::Scope>(context.ConstantAt(id));
  const bool is_local = scope == spv::Scope::Workgroup || scope == spv::Scope::Subgroup ||
                        scope == spv::Scope::Invocation;
  return is_local ? ir::Scope::kWorkgroup : ir::Scope::kDevice;
}

bool TranslateSynchronization(Context& context, const Instruction& instruction) {
  if (instruction.op() == spv::Op::OpControlBarrier) {
    TranslateControlBarrier(context, instruction);
    return true;
  }
  if (instruction.op() == spv::Op::OpMemoryBarrier) {
    const uint64_t semantics = context.ConstantAt(instruction[2]);
    AppendFence(context.builder(), OrderedScope(ScopeAt(context, instruction[1]), semantics),
                OrderOf(Acquires(semantics), Releases(semantics)));
    return true;
  }
  const auto* row =
      std::ranges::find(kAtomics, instruction.op(), &std::pair<spv::Op, ir::Op>::first);
  if (row != kAtomics.end()) TranslateAtomic(context, instruction, row->second);
  return row != kAtomics.end();
}

}  // namespace davit::spirv
