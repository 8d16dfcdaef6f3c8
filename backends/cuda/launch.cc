#include "backends/cuda/launch.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "absl/strings/str_format.h"
#include "backends/common/work.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// Axis by axis, because reading two fields at once just after they were written stalls the
// processor.
template <typename T>
void CopyAxes(const T* from, std::array<uint32_t, 3>& to) {
  for (size_t axis = 0; axis < to.size(); ++axis) to[axis] = static_cast<uint32_t>(from[axis]);
}

}  // namespace

absl::StatusOr<KernelLaunch::Choice> KernelLaunch::Prepare() const {
  const absl::StatusOr<const Variant*> variant = FindVariant();
  if (!variant.ok()) return AboutKernel(variant.status());
  if (!IsResident() && !backend::IsCooperative(plan_)) [[likely]] {
    return absl::StatusOr<Choice>(absl::in_place, *variant);
  }
  Choice choice = {.variant = *variant};
  DAVIT_RETURN_IF_ERROR(AboutKernel(FitToDevice(choice)));
  return choice;
}

absl::Status KernelLaunch::Encode(const Choice& choice, uint64_t rendezvous, Sink& sink) const {
  const Variant& variant = *choice.variant;
  ptx::Launch launch = {.bindings = bindings_,
                        .parameters = plan_.parameters.data,
                        .shared_bytes = plan_.shared_bytes};
  CopyAxes(plan_.grid, launch.grid);
  alignas(16) std::array<std::byte, ptx::kMaxArgumentBytes> block;
  std::array<void*, 2> arguments = {block.data(), nullptr};
  KernelCall call = {.function = variant.function.handle(),
                     .shape = {.dynamic_shared_bytes = static_cast<uint32_t>(
                                   variant.dynamic_shared_bytes + plan_.shared_bytes)},
                     .cooperative = backend::IsCooperative(plan_) || choice.needs_rendezvous,
                     .arguments = arguments.data()};
  CopyAxes(plan_.grid, call.shape.grid);
  CopyAxes(plan_.workgroup_size, call.shape.workgroup_size);

  if (choice.resident_blocks != 0) [[unlikely]] {
    ptx::Steering steering = SteeringFor(choice.needs_rendezvous ? rendezvous : 0);
    arguments[variant.signature.argument_bytes == 0 ? 0 : 1] = &steering;
    call.shape.grid = {choice.resident_blocks, 1, 1};
    variant.signature.Pack(launch, block.data());
    return AboutKernel(sink.Launch(call));
  }
  if (variant.signature.argument_bytes == 0) call.arguments = nullptr;
  const std::array<uint32_t, 3>& largest = context_.properties().max_grid;
  for (uint32_t z = 0; z < launch.grid[2]; z += call.shape.grid[2]) {
    call.shape.grid[2] = std::min(launch.grid[2] - z, largest[2]);
    for (uint32_t y = 0; y < launch.grid[1]; y += call.shape.grid[1]) {
      call.shape.grid[1] = std::min(launch.grid[1] - y, largest[1]);
      launch.first_group = {0, y, z};
      variant.signature.Pack(launch, block.data());
      if (const absl::Status status = sink.Launch(call); !status.ok()) return AboutKernel(status);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> KernelLaunch::Residency() const {
  DAVIT_ASSIGN_OR_RETURN(const Variant* variant, FindVariant());
  return ResidencyOf(*variant);
}

bool KernelLaunch::IsResident() const {
  return indirect_grid_ != 0 || plan_.fixpoint_iterations > 1 || backend::HasChangedWord(plan_);
}

bool KernelLaunch::WritesItsGrid() const {
  const Executable& executable = ExecutableOf(pipeline_);
  for (size_t slot = 0; slot < bindings_.size(); ++slot) {
    const auto [address, size] = bindings_[slot];
    if (executable.UseOf(slot).written && indirect_grid_ < address + size &&
        address < indirect_grid_ + sizeof(ptx::Rendezvous::grid)) {
      return true;
    }
  }
  return false;
}

inline absl::StatusOr<const Variant*> KernelLaunch::FindVariant() const {
  uint32_t broken = 0;
  if (IsResident()) broken |= ptx::kPlainLaunch;
  // Feedback writes bindings that the kernel only reads, so they may not be loaded as constants.
  if (!backend::FeedbackBetweenRounds(plan_).empty()) broken |= ptx::kDisjoint;
  DAVIT_ASSIGN_OR_RETURN(const Variant* variant,
                         ExecutableOf(pipeline_).VariantFor(bindings_, broken));
  const uint64_t wanted = variant->dynamic_shared_bytes + plan_.shared_bytes;
  if (wanted <= variant->function.max_dynamic_shared_bytes()) return variant;
  return TooLittleShared(wanted - variant->function.max_dynamic_shared_bytes());
}

absl::Status KernelLaunch::TooLittleShared(uint64_t missing_bytes) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "once its variables are aligned, the launch needs %d bytes more workgroup memory than the "
      "device has. Use less.",
      missing_bytes));
}

absl::StatusOr<uint64_t> KernelLaunch::ResidencyOf(const Variant& variant) const {
  const uint32_t* size = plan_.workgroup_size;
  int blocks = 0;
  DAVIT_RETURN_IF_ERROR(context_.Check(
      context_.driver().OccupancyMaxActiveBlocksPerMultiprocessor(
          &blocks, variant.function.handle(), static_cast<int>(size[0] * size[1] * size[2]),
          variant.dynamic_shared_bytes + plan_.shared_bytes),
      "work out the kernel's occupancy"));
  return static_cast<uint64_t>(blocks) * context_.properties().multiprocessors;
}

absl::Status KernelLaunch::FitToDevice(Choice& choice) const {
  DAVIT_ASSIGN_OR_RETURN(const uint64_t limit, ResidencyOf(*choice.variant));
  const uint64_t workgroups =
      indirect_grid_ != 0 ? limit : plan_.grid[0] * plan_.grid[1] * plan_.grid[2];
  if (limit == 0) return absl::ResourceExhaustedError("not one workgroup fits a multiprocessor");
  // libdavit has checked this of the usual variant, which may need fewer registers.
  if (backend::IsCooperative(plan_) && workgroups > limit) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "a cooperative launch of %d workgroups is past the limit of %d that can be resident at "
        "once with these bindings; launch fewer, or align the bindings and keep them apart",
        workgroups, limit));
  }
  if (!IsResident()) return absl::OkStatus();
  choice.resident_blocks = static_cast<uint32_t>(std::min(workgroups, limit));
  choice.needs_rendezvous =
      plan_.fixpoint_iterations > 1 || backend::HasChangedWord(plan_) || WritesItsGrid();
  return absl::OkStatus();
}

ptx::Steering KernelLaunch::SteeringFor(uint64_t rendezvous) const {
  ptx::Steering steering = {.rendezvous = rendezvous,
                            .indirect_grid = indirect_grid_,
                            .rounds = plan_.fixpoint_iterations};
  CopyAxes(plan_.grid, steering.grid);
  if (backend::HasChangedWord(plan_)) {
    steering.changed_word = bindings_[plan_.changed_slot].address + plan_.changed_offset;
  }
  for (const DavitFeedback& pair : backend::FeedbackBetweenRounds(plan_)) {
    steering.feedback[steering.feedback_count++] = {.source = bindings_[pair.source_slot].address,
                                                    .target = bindings_[pair.target_slot].address,
                                                    .bytes = bindings_[pair.target_slot].size};
  }
  return steering;
}

// The loss of the device reads the same from every call, and need not be this kernel's doing.
absl::Status KernelLaunch::AboutKernel(const absl::Status& status) const {
  return absl::IsAborted(status) ? status : At(pipeline_.name(), status);
}

}  // namespace davit::cuda
