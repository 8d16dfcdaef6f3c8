#include "backends/cuda/launch.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// The loss of the device reads the same from every call, and need not be this kernel's doing.
absl::Status AboutKernel(const backend::Pipeline& pipeline, const absl::Status& status) {
  return absl::IsAborted(status) ? status : At(pipeline.name(), status);
}

}  // namespace

absl::StatusOr<const Variant*> KernelLaunch::Prepare() const {
  absl::StatusOr<const Variant*> found = ExecutableOf(pipeline).VariantFor(bindings);
  if (!found.ok()) return AboutKernel(pipeline, found.status());
  const Variant& variant = **found;
  const uint64_t wanted = variant.dynamic_shared_bytes + plan.shared_bytes;
  if (wanted <= variant.function.max_dynamic_shared_bytes()) return found;
  return absl::ResourceExhaustedError(
      absl::StrFormat("%s: once its variables are aligned, the launch needs %d bytes more "
                      "workgroup memory than the "
                      "device has. Use less.",
                      pipeline.name(), wanted - variant.function.max_dynamic_shared_bytes()));
}

absl::Status KernelLaunch::Enqueue(const Variant& variant, Stream& stream) const {
  ptx::Launch launch = {
      .bindings = bindings,
      .parameters = plan.parameters.data,
      .shared_bytes = plan.shared_bytes,
      .grid = {static_cast<uint32_t>(plan.grid[0]), static_cast<uint32_t>(plan.grid[1]),
               static_cast<uint32_t>(plan.grid[2])}};
  Function::Shape shape = {.grid = launch.grid,
                           .workgroup_size = std::to_array(plan.workgroup_size),
                           .dynamic_shared_bytes = static_cast<uint32_t>(
                               variant.dynamic_shared_bytes + plan.shared_bytes)};
  alignas(16) std::array<std::byte, ptx::kMaxArgumentBytes> block;
  void* argument = block.data();
  void** arguments = variant.signature.argument_bytes == 0 ? nullptr : &argument;

  stream.log().Add(pipeline.name());
  const std::array<uint32_t, 3>& largest = stream.context().properties().max_grid;
  for (uint32_t z = 0; z < launch.grid[2]; z += shape.grid[2]) {
    shape.grid[2] = std::min(launch.grid[2] - z, largest[2]);
    for (uint32_t y = 0; y < launch.grid[1]; y += shape.grid[1]) {
      shape.grid[1] = std::min(launch.grid[1] - y, largest[1]);
      launch.first_group = {0, y, z};
      variant.signature.Pack(launch, block.data());
      const absl::Status status = variant.function.Launch(stream, shape, arguments);
      if (!status.ok()) return AboutKernel(pipeline, status);
    }
  }
  return absl::OkStatus();
}

}  // namespace davit::cuda
