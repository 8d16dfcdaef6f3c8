#include "compiler/spirv/builtins.h"

#include "base/checked.h"
#include "compiler/ir/lanes.h"

namespace davit::spirv {
namespace {

// `outer * the workgroup's size along the axis + the invocation's place along it`.
ir::Value WithinGroup(ir::Builder& builder, ir::Value outer, uint32_t axis) {
  const ir::Value size = builder.Word(builder.module().workgroup_size[axis]);
  const ir::Value start = builder.Emit(ir::Op::kMul, outer, size);
  return builder.Emit(ir::Op::kAdd, start, builder.Position(ir::Op::kLocalId, axis));
}

ir::Values SubgroupBuiltIn(ir::Builder& builder, spv::BuiltIn builtin) {
  const auto [width, height, depth] = builder.module().workgroup_size;
  const auto ballot = [&](ir::Value lanes) {
    return ir::Values{lanes, builder.Word(0), builder.Word(0), builder.Word(0)};
  };
  switch (builtin) {
    case spv::BuiltIn::SubgroupSize:
      return {builder.Word(ir::kSubgroupLanes)};
    case spv::BuiltIn::NumSubgroups: {
      const uint32_t invocations = width * height * depth;
      return {builder.Constant(ir::Type::kI32, DivideRoundingUp(invocations, ir::kSubgroupLanes))};
    }
    case spv::BuiltIn::SubgroupId:
      return {builder.Emit(ir::Op::kUDiv, ir::InvocationIndex(builder),
                           builder.Word(ir::kSubgroupLanes))};
    case spv::BuiltIn::SubgroupLocalInvocationId:
      return {ir::LaneIndex(builder)};
    case spv::BuiltIn::SubgroupEqMask:
      return ballot(builder.Emit(ir::Op::kShl, builder.Word(1), ir::LaneIndex(builder)));
    case spv::BuiltIn::SubgroupLtMask:
      return ballot(ir::LanesBelow(builder));
    case spv::BuiltIn::SubgroupLeMask:
      return ballot(ir::LanesBelow(builder, /*and_own=*/true));
    case spv::BuiltIn::SubgroupGeMask:
      return ballot(builder.Not(ir::LanesBelow(builder)));
    case spv::BuiltIn::SubgroupGtMask:
      return ballot(builder.Not(ir::LanesBelow(builder, /*and_own=*/true)));
    default:
      return {};
  }
}

}  // namespace

ir::Values BuiltInValue(ir::Builder& builder, spv::BuiltIn builtin) {
  const auto by_axis = [](auto value) { return ir::Values{value(0), value(1), value(2)}; };
  const auto position = [&](ir::Op op) {
    return by_axis([&](uint32_t axis) { return builder.Position(op, axis); });
  };
  switch (builtin) {
    case spv::BuiltIn::LocalInvocationId:
      return position(ir::Op::kLocalId);
    case spv::BuiltIn::WorkgroupId:
      return position(ir::Op::kGroupId);
    case spv::BuiltIn::NumWorkgroups:
      return position(ir::Op::kGroupCount);
    case spv::BuiltIn::WorkgroupSize:
      return by_axis(
          [&](uint32_t axis) { return builder.Word(builder.module().workgroup_size[axis]); });
    case spv::BuiltIn::GlobalInvocationId:
      return by_axis([&](uint32_t axis) {
        return WithinGroup(builder, builder.Position(ir::Op::kGroupId, axis), axis);
      });
    case spv::BuiltIn::LocalInvocationIndex:
      return {ir::InvocationIndex(builder)};
    case spv::BuiltIn::DeviceIndex:
      return {builder.Word(0)};
    case spv::BuiltIn::SMIDNV:
      return {builder.Position(ir::Op::kUnitId, 0)};
    case spv::BuiltIn::SMCountNV:
      return {builder.Position(ir::Op::kUnitCount, 0)};
    case spv::BuiltIn::WarpIDNV:
      return {builder.Position(ir::Op::kUnitSeat, 0)};
    case spv::BuiltIn::WarpsPerSMNV:
      return {builder.Word(ir::kUnitSeats)};
    default:
      return SubgroupBuiltIn(builder, builtin);
  }
}

}  // namespace davit::spirv
