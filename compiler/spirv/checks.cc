#include "compiler/spirv/checks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "compiler/ir/checks.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/tiling.h"

namespace davit::spirv {

Checks::Checks(Context& context, compiler::CheckSites& sites)
    : context_(context),
      builder_(context.builder()),
      sites_(sites),
      lifetimes_{.object = static_cast<uint32_t>(context.module().objects.size()),
                 .extent = ir::kOriginBytes} {
  context.module().objects.push_back({.name = "lifetimes", .size = ir::kOriginBytes});
}

void Checks::Begin(const Instruction& instruction) {
  instruction_ = &instruction;
  description_.reset();
}

uint32_t Checks::Number(Site site) {
  if (description_ == nullptr) {
    description_ = std::make_shared<const std::string>(
        instruction_ != nullptr ? context_.binary().Describe(*instruction_) : "");
  }
  site.space = context_.module().objects[site.access.object].space;
  site.location = builder_.location();
  site.instruction = description_;
  sites_.push_back(std::move(site));
  return static_cast<uint32_t>(sites_.size() - 1);
}

void Checks::Add(Site site) { ir::Check(builder_, Number(std::move(site)), builder_.Bool(true)); }

void Checks::CheckUse(ir::Value value, Site::Use use) {
  if (context_.module().IsConstant(value)) return;
  const ir::Value origin = ir::OriginOf(builder_, value);
  ir::Check(builder_, Number({.kind = Site::Kind::kUse, .use = use}),
            builder_.Emit(ir::Op::kNe, origin, builder_.Word(0)), {origin});
}

ir::Values Checks::Undefined(ir::Values scalars) {
  const ir::Value origin =
      ir::CheckForOrigin(builder_, Number({.kind = Site::Kind::kUnwritten, .access = lifetimes_}),
                         builder_.Bool(true), {builder_.Word(0)});
  for (ir::Value& scalar : scalars) scalar = ir::Taint(builder_, scalar, origin);
  return scalars;
}

void Checks::NoteLoop(Id header) { loops_[header] = Number({.kind = Site::Kind::kRepeat}); }

void Checks::CheckRepeat(Id header) { ir::Check(builder_, loops_.at(header), builder_.Bool(true)); }

void Checks::CheckDivisor(Id divisor) {
  const DataType& type = *context_.Get(divisor).type;
  const bool is_matrix = type.is(DataType::Kind::kCooperativeMatrix);
  ir::Values scalars = context_.Scalars(divisor);
  if (is_matrix) scalars = UnpackElements(builder_, type.tiling, scalars);
  ir::Value any = builder_.Bool(false);
  for (uint32_t i = 0; i < scalars.size(); ++i) {
    const ir::Value zero = builder_.Constant(builder_.TypeOf(scalars[i]), 0);
    ir::Value is_zero = builder_.Emit(ir::Op::kEq, scalars[i], zero);
    // What is uninitialised reads as zero, and is reported where the quotient is used.
    const ir::Value origin = ir::OriginOf(builder_, scalars[i], ir::Op::kWholeOrigin);
    is_zero =
        builder_.Emit(ir::Op::kAnd, is_zero, builder_.Emit(ir::Op::kEq, origin, builder_.Word(0)));
    if (is_matrix) {
      is_zero = builder_.Emit(ir::Op::kAnd, is_zero, IsWithinMatrix(builder_, type.tiling, i));
    }
    any = builder_.Emit(ir::Op::kOr, any, is_zero);
  }
  ir::Check(builder_, Number({.kind = Site::Kind::kDivision}), any);
}

Checks::Site::Scope Checks::ScopeOf(Id scope) const {
  switch (static_cast<spv::Scope>(context_.ConstantAt(scope))) {
    case spv::Scope::Invocation:
      return Site::Scope::kNone;
    case spv::Scope::Subgroup:
      return Site::Scope::kSubgroup;
    case spv::Scope::Workgroup:
      return Site::Scope::kWorkgroup;
    default:
      return Site::Scope::kDevice;
  }
}

// A barrier orders all memory among those who meet at it, whatever its semantics name. Davit's
// backends promise that, and much GLSL counts on it for buffers.
void Checks::CheckOrder(const Instruction& instruction) {
  const bool is_barrier = instruction.op() == spv::Op::OpControlBarrier;
  const uint64_t semantics = context_.ConstantAt(instruction[is_barrier ? 3 : 2]);
  // Ordering workgroup memory alone concerns no other workgroup, whatever scope is named.
  const Site::Scope scope =
      std::min(ScopeOf(instruction[is_barrier ? 2 : 1]),
               OrdersBuffers(semantics) ? Site::Scope::kDevice : Site::Scope::kWorkgroup);
  const auto fence = [&](bool acquires, bool releases) {
    const ir::Order order =
        OrderOf(acquires && Acquires(semantics), releases && Releases(semantics));
    if (order == ir::Order::kRelaxed || scope == Site::Scope::kNone) return;
    Add({.kind = Site::Kind::kFence, .scope = scope, .order = order});
  };
  if (!is_barrier) return fence(/*acquires=*/true, /*releases=*/true);
  const bool in_subgroup = ScopeOf(instruction[1]) <= Site::Scope::kSubgroup;
  // In this order, what one invocation acquires reaches the others, and what they wrote is in what
  // it releases.
  fence(/*acquires=*/true, /*releases=*/false);
  Add({.kind = in_subgroup ? Site::Kind::kSubgroupBarrier : Site::Kind::kBarrier});
  fence(/*acquires=*/false, /*releases=*/true);
}

void Checks::CheckOperands() {
  const Instruction& instruction = *instruction_;
  switch (instruction.op()) {
    case spv::Op::OpUDiv:
    case spv::Op::OpSDiv:
    case spv::Op::OpUMod:
    case spv::Op::OpSRem:
    case spv::Op::OpSMod:
      return CheckDivisor(instruction[4]);
    case spv::Op::OpBranchConditional:
    case spv::Op::OpSwitch:
      return CheckUse(context_.Scalar(instruction[1]), Site::Use::kBranch);
    case spv::Op::OpControlBarrier:
    case spv::Op::OpMemoryBarrier:
      return CheckOrder(instruction);
    case spv::Op::OpVectorExtractDynamic:
      return CheckComponent(instruction[3], instruction[4], Site::Action::kRead);
    case spv::Op::OpVectorInsertDynamic:
      return CheckComponent(instruction[3], instruction[5], Site::Action::kWrite);
    default:
      return;
  }
}

}  // namespace davit::spirv
