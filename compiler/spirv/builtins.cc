#include "compiler/spirv/builtins.h"

namespace davit::spirv {
namespace {

// `outer * the workgroup's size along the axis + the invocation's place along it`.
ir::Value WithinGroup(ir::Builder& builder, ir::Value outer, uint32_t axis) {
  const ir::Value size = builder.Word(builder.module().workgroup_size[axis]);
  const ir::Value start = builder.Emit(ir::Op::kMul, outer, size);
  return builder.Emit(ir::Op::kAdd, start, builder.Position(ir::Op::kLocalId, axis));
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
    case spv::BuiltIn::LocalInvocationIndex: {
      const ir::Value row = WithinGroup(builder, builder.Position(ir::Op::kLocalId, 2), 1);
      return {WithinGroup(builder, row, 0)};
    }
    case spv::BuiltIn::DeviceIndex:
      return {builder.Word(0)};
    default:
      return {};
  }
}

}  // namespace davit::spirv
