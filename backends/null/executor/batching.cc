#include "backends/null/executor/batching.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/ir.h"

namespace davit::null {
namespace {

// In a larger workgroup, what is uniform saves more than a batch would.
constexpr uint32_t kLargestSeat = 64;
// The workgroup and private memory of a batch.
constexpr uint64_t kMostBatchedBytes = 64 << 10;
constexpr uint64_t kCopyAlignment = 16;

// Whether a loop in the region reads anything that another workgroup might change.
bool MightSpin(const ir::Module& module, const ir::Effects& effects, const ir::Region& region,
               bool in_loop) {
  return std::ranges::any_of(region.body, [&](const ir::Instruction& each) {
    if (in_loop && ir::IsAccess(each.op) && ir::IsDeviceMemory(module.ObjectOf(each).space)) {
      if (each.op == ir::Op::kStore) return false;
      if (each.op != ir::Op::kLoad) return !effects.deterministic;
      return each.access.scope != ir::Scope::kNone || effects.writes_addresses ||
             effects.objects[each.access.object].written;
    }
    return std::ranges::any_of(each.regions, [&](const ir::Region& inner) {
      return MightSpin(module, effects, inner, in_loop || each.op == ir::Op::kLoop);
    });
  });
}

bool CanCopyWorkgroupMemory(const ir::Module& module, const ir::Effects& effects) {
  for (size_t i = 0; i < module.objects.size(); ++i) {
    const ir::Object& object = module.objects[i];
    if (object.space == ir::Space::kWorkgroup && (!object.size || effects.objects[i].measured)) {
      return false;
    }
  }
  return true;
}

class Batcher {
 public:
  Batcher(ir::Module& module, Batching batching, uint32_t axis)
      : module_(module), builder_(module), batching_(batching), axis_(axis) {}

  void Run() {
    ir::Region start;
    builder_.Fill(start, [&] { TakeSeats(); });
    builder_.Rewrite([&](ir::Instruction& instruction) { Edit(instruction); });
    std::vector<ir::Instruction>& body = module_.body.body;
    body.insert(body.begin(), std::make_move_iterator(start.body.begin()),
                std::make_move_iterator(start.body.end()));
    for (ir::Object& object : module_.objects) {
      if (object.space == ir::Space::kWorkgroup) object.size = CopyBytes(object) * batching_.groups;
    }
  }

 private:
  static uint64_t CopyBytes(const ir::Object& object) {
    return RoundUp(object.size.value_or(0), kCopyAlignment);
  }

  ir::Value With(ir::Op op, ir::Value left, uint64_t right) {
    return builder_.Emit(op, left, builder_.Constant(module_.TypeOf(left), right));
  }

  // Finds each lane's positions, and ends those that have no invocation.
  void TakeSeats() {
    using ir::Op;
    const std::array<uint32_t, 3> size =
        std::exchange(module_.workgroup_size, {batching_.groups * batching_.seat, 1, 1});
    const ir::Value lane = builder_.Position(Op::kLocalId, 0);
    const ir::Value own = With(Op::kURem, lane, batching_.seat);
    seat_ = With(Op::kUDiv, lane, batching_.seat);
    local_ids_ = {With(Op::kURem, own, size[0]),
                  With(Op::kURem, With(Op::kUDiv, own, size[0]), size[1]),
                  With(Op::kURem, With(Op::kUDiv, own, uint64_t{size[0]} * size[1]), size[2])};
    group_id_ = builder_.Emit(
        Op::kAdd, With(Op::kMul, builder_.Position(Op::kGroupId, axis_), batching_.groups), seat_);
    ir::Value exists =
        builder_.Emit(Op::kULt, group_id_, builder_.Position(Op::kGroupCount, axis_));
    if (const uint32_t lanes = size[0] * size[1] * size[2]; lanes < batching_.seat) {
      exists = builder_.Emit(Op::kAnd, exists, With(Op::kULt, own, lanes));
    }
    builder_.ExitUnless(exists, ir::kKernelLabel);
  }

  void Edit(ir::Instruction& instruction) {
    const ir::Op op = instruction.op;
    if (ir::IsAccess(op) && module_.ObjectOf(instruction).space == ir::Space::kWorkgroup) {
      return MoveToOwnCopy(instruction);
    }
    if (op != ir::Op::kLocalId && op != ir::Op::kGroupId) return;
    const uint64_t axis = module_.ConstantOf(instruction.operands[0]).value_or(0);
    if (op == ir::Op::kGroupId && axis != axis_) return;
    instruction.op = ir::Op::kOr;
    instruction.operands = {op == ir::Op::kLocalId ? local_ids_[axis] : group_id_,
                            builder_.Word(0)};
  }

  // An index outside the copy becomes one outside them all.
  void MoveToOwnCopy(ir::Instruction& instruction) {
    using ir::Op;
    const ir::Object& object = module_.ObjectOf(instruction);
    ir::Access& access = instruction.access;
    const ir::Value index = instruction.operands[0];
    const ir::Type type = module_.TypeOf(index);
    const uint64_t unit = std::gcd(access.stride, kCopyAlignment);
    const ir::Value copy = builder_.Resize(type, seat_, /*is_signed=*/false);
    ir::Value moved = builder_.Emit(Op::kAdd, With(Op::kMul, index, access.stride / unit),
                                    With(Op::kMul, copy, CopyBytes(object) / unit));
    if (access.checked) {
      const uint64_t limit = ir::IndexLimit(object.size.value_or(0), access.stride, access.extent);
      moved = builder_.Emit(Op::kSelect, With(Op::kULt, index, limit), moved,
                            builder_.Constant(type, UINT64_MAX));
    }
    instruction.operands[0] = moved;
    access.stride = unit;
  }

  ir::Module& module_;
  ir::Builder builder_;
  Batching batching_;
  uint32_t axis_;
  ir::Value seat_;  // Its number.
  ir::Value group_id_;
  std::array<ir::Value, 3> local_ids_;
};

}  // namespace

Batching ChooseBatching(const ir::Module& module, uint32_t most_lanes) {
  const auto [x, y, z] = module.workgroup_size;
  uint32_t seat = std::bit_ceil(x * y * z);
  if (seat > kLargestSeat) return {};
  bool is_observed = false;
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& each) {
    is_observed = is_observed || each.op == ir::Op::kPrint || each.op == ir::Op::kCheck ||
                  ir::IsOfUnit(each.op);
    if (ir::FormOf(each.op) == ir::Form::kSubgroup && each.op != ir::Op::kSubgroupBarrier) {
      seat = std::max(seat, kSubgroupSize);
    }
  });
  const ir::Effects effects = ir::FindEffects(module);
  if (is_observed || !CanCopyWorkgroupMemory(module, effects) ||
      MightSpin(module, effects, module.body, /*in_loop=*/false)) {
    return {};
  }
  const uint64_t bytes = SaturatingAdd(
      ir::LayOut(module, effects, ir::Space::kWorkgroup).static_bytes,
      SaturatingMultiply(ir::LayOut(module, effects, ir::Space::kPrivate).static_bytes, seat));
  const uint64_t room = kMostBatchedBytes / std::max<uint64_t>(bytes, 1);
  const auto groups = static_cast<uint32_t>(std::clamp<uint64_t>(room, 1, most_lanes / seat));
  return {.groups = std::bit_floor(groups), .seat = seat};
}

void BatchWorkgroups(ir::Module& module, Batching batching, uint32_t axis) {
  Batcher(module, batching, axis).Run();
}

}  // namespace davit::null
