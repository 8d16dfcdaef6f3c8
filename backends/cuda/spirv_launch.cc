// How a SPIR-V kernel is launched: in which variant, and in how many parts.

#include <algorithm>
#include <array>
#include <cstddef>

#include "absl/strings/str_format.h"
#include "backends/common/work.h"
#include "backends/cuda/block_shape.h"
#include "backends/cuda/ptx/steering.h"
#include "backends/cuda/spirv_executable.h"
#include "base/status.h"
#include "compiler/program_limits.h"

namespace davit::cuda {
namespace {

bool IsResident(const Launch& launch) {
  return launch.indirect_grid != 0 || launch.plan.fixpoint_iterations > 1 ||
         backend::HasChangedWord(launch.plan);
}

// It wraps only for a launch that would never end.
uint64_t InvocationsOf(const DavitLaunchPlan& plan) {
  const uint32_t* size = plan.workgroup_size;
  return plan.grid[0] * plan.grid[1] * plan.grid[2] * size[0] * size[1] * size[2];
}

bool WritesItsGrid(const Executable& executable, const Launch& launch) {
  for (size_t slot = 0; slot < launch.bindings.size(); ++slot) {
    const auto [address, size] = launch.bindings[slot];
    if (executable.UseOf(slot).written && launch.indirect_grid < address + size &&
        address < launch.indirect_grid + sizeof(ptx::Rendezvous::grid)) {
      return true;
    }
  }
  return false;
}

ptx::Steering SteeringFor(const Launch& launch, uint64_t rendezvous) {
  const auto& [plan, bindings, indirect_grid, in_list] = launch;
  ptx::Steering steering = {
      .rendezvous = rendezvous, .indirect_grid = indirect_grid, .rounds = plan.fixpoint_iterations};
  CopyAxes(plan.grid, steering.grid);
  if (backend::HasChangedWord(plan)) {
    steering.changed_word = bindings[plan.changed_slot].address + plan.changed_offset;
  }
  for (const DavitFeedback& pair : backend::FeedbackBetweenRounds(plan)) {
    steering.feedback[steering.feedback_count++] = {.source = bindings[pair.source_slot].address,
                                                    .target = bindings[pair.target_slot].address,
                                                    .bytes = bindings[pair.target_slot].size};
  }
  return steering;
}

absl::StatusOr<uint64_t> ResidencyOf(const Variant& variant, const DavitLaunchPlan& plan) {
  return variant.function.Residency(plan, variant.dynamic_shared_bytes + plan.shared_bytes);
}

}  // namespace

inline absl::Status SpirvExecutable::FindVariant(const Launch& launch, const Variant*& variant) {
  uint32_t broken = 0;
  if (IsResident(launch)) broken |= ptx::kPlainLaunch;
  // Feedback writes bindings that the kernel only reads, so they may not be loaded as constants.
  if (!backend::FeedbackBetweenRounds(launch.plan).empty()) broken |= ptx::kDisjoint;
  const Variant* usual = by_assumptions_[ptx::kAllAssumptions].load(std::memory_order_acquire);
  if (!usual->signature.root_addends.empty() && launch.plan.parameters.size != 0) {
    broken |= usual->signature.BrokenBy(launch.plan.parameters.data);
  }
  const uint32_t assumptions = usual->signature.VariantFor(launch.bindings, broken);
  while ((variant = by_assumptions_[assumptions].load(std::memory_order_acquire)) == nullptr) {
    DAVIT_RETURN_IF_ERROR(AddVariant(assumptions));
  }
  return variant->CheckSharedFits(launch.plan);
}

absl::Status SpirvExecutable::Choose(const Launch& launch, Choice& choice) {
  DAVIT_RETURN_IF_ERROR(FindVariant(launch, choice.variant));
  if (!IsResident(launch) && !backend::IsCooperative(launch.plan)) [[likely]] {
    // On its own, a small launch takes the host longer than the GPU.
    const uint64_t general_up_to = launch.in_list && shapes_ != nullptr ? 0 : general_up_to_;
    if (InvocationsOf(launch.plan) > general_up_to) [[unlikely]] {
      shapes_->Improve(launch, choice);
    }
    return absl::OkStatus();
  }
  return FitToDevice(launch, choice);
}

absl::Status SpirvExecutable::Encode(const Launch& launch, const Choice& choice,
                                     uint64_t rendezvous, Sink& sink) const {
  const DavitLaunchPlan& plan = launch.plan;
  const Variant& variant = *choice.variant;
  ptx::Launch part = {.bindings = launch.bindings,
                      .parameters = plan.parameters.data,
                      .shared_bytes = plan.shared_bytes};
  CopyAxes(plan.grid, part.grid);
  alignas(16) std::array<std::byte, ptx::kMaxArgumentBytes> block;
  std::array<void*, 2> arguments = {block.data(), nullptr};
  KernelCall call = {.function = variant.function.handle(),
                     .shape = {.dynamic_shared_bytes = static_cast<uint32_t>(
                                   variant.dynamic_shared_bytes + plan.shared_bytes)},
                     .cooperative = backend::IsCooperative(plan) || choice.needs_rendezvous,
                     .arguments = arguments.data()};
  call.may_start_early = variant.signature.may_start_early && !call.cooperative;
  CopyAxes(plan.grid, call.shape.grid);
  CopyAxes(plan.workgroup_size, call.shape.workgroup_size);

  if (choice.resident_blocks != 0) [[unlikely]] {
    ptx::Steering steering = SteeringFor(launch, choice.needs_rendezvous ? rendezvous : 0);
    arguments[variant.signature.argument_bytes == 0 ? 0 : 1] = &steering;
    call.shape.grid = {choice.resident_blocks, 1, 1};
    variant.signature.Pack(part, block.data());
    return sink.Launch(call);
  }
  if (const ir::Coarsening& coarsening = variant.signature.coarsening;
      coarsening.invocations != 0) {
    // The limit on a cooperative launch was worked out for the workgroups as they are.
    const BlockShape blocks =
        call.cooperative ? BlocksAsWritten(coarsening, part.grid[0])
                         : FitBlocks(coarsening, part.grid, context_.properties().coarsen_from);
    part.block_groups = blocks.groups;
    part.thread_share = blocks.share;
    call.shape.grid[0] = blocks.blocks;
    call.shape.workgroup_size = {blocks.threads, 1, 1};
  }
  if (variant.signature.argument_bytes == 0) call.arguments = nullptr;
  const std::array<uint32_t, 3>& largest = context_.properties().max_grid;
  for (uint32_t z = 0; z < part.grid[2]; z += call.shape.grid[2]) {
    call.shape.grid[2] = std::min(part.grid[2] - z, largest[2]);
    for (uint32_t y = 0; y < part.grid[1]; y += call.shape.grid[1]) {
      call.shape.grid[1] = std::min(part.grid[1] - y, largest[1]);
      part.first_group = {0, y, z};
      variant.signature.Pack(part, block.data());
      DAVIT_RETURN_IF_ERROR(sink.Launch(call));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> SpirvExecutable::Residency(const DavitLaunchPlan& plan) {
  static constexpr std::array<ptx::BoundRange, compiler::kMaxBindings> kUsualBindings = {};
  const Variant* variant = nullptr;
  DAVIT_RETURN_IF_ERROR(FindVariant({.plan = plan, .bindings = kUsualBindings}, variant));
  return ResidencyOf(*variant, plan);
}

absl::Status SpirvExecutable::FitToDevice(const Launch& launch, Choice& choice) const {
  const DavitLaunchPlan& plan = launch.plan;
  DAVIT_ASSIGN_OR_RETURN(const uint64_t limit, ResidencyOf(*choice.variant, plan));
  const uint64_t workgroups =
      launch.indirect_grid != 0 ? limit : plan.grid[0] * plan.grid[1] * plan.grid[2];
  if (limit == 0) return absl::ResourceExhaustedError("not one workgroup fits a multiprocessor");
  // libdavit has checked this of the usual variant, which may need fewer registers.
  if (backend::IsCooperative(plan) && workgroups > limit) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "a cooperative launch of %d workgroups is past the limit of %d that can be resident at "
        "once with these bindings; launch fewer, or align the bindings and keep them apart",
        workgroups, limit));
  }
  if (!IsResident(launch)) return absl::OkStatus();
  choice.resident_blocks = static_cast<uint32_t>(std::min(workgroups, limit));
  choice.needs_rendezvous =
      plan.fixpoint_iterations > 1 || backend::HasChangedWord(plan) || WritesItsGrid(*this, launch);
  return absl::OkStatus();
}

}  // namespace davit::cuda
