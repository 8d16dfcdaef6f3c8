#include "backends/cuda/executable.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "backends/cuda/ptx/emitter.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

// The loss of the device reads the same from every call, and need not be this kernel's doing.
absl::Status AboutKernel(const backend::Pipeline& pipeline, const absl::Status& status) {
  return absl::IsAborted(status) ? status : At(pipeline.name(), status);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Executable>> Executable::Create(Context& context, ir::Module module,
                                                               backend::Counter& extra_compiles) {
  auto executable = std::make_shared<Executable>(context, std::move(module), extra_compiles);
  DAVIT_RETURN_IF_ERROR(executable->CompileVariant(ptx::kAllAssumptions).status());
  return executable;
}

Executable::Executable(Context& context, ir::Module module, backend::Counter& extra_compiles)
    : context_(context), module_(std::move(module)), extra_compiles_(extra_compiles) {
  const ir::Effects effects = ir::FindEffects(module_);
  deterministic_ = effects.deterministic;
  for (size_t index = 0; index < module_.objects.size(); ++index) {
    const ir::Object& object = module_.objects[index];
    if (object.space != ir::Space::kBuffer || !effects.objects[index].accessed()) continue;
    uses_.resize(std::max<size_t>(uses_.size(), object.slot + 1));
    uses_[object.slot] = effects.objects[index];
  }
}

const ir::ObjectUse& Executable::UseOf(size_t slot) const {
  static constexpr ir::ObjectUse kUnused;
  return slot < uses_.size() ? uses_[slot] : kUnused;
}

absl::StatusOr<const Variant*> Executable::VariantFor(absl::Span<const ptx::BoundRange> bindings) {
  const Variant* usual = by_assumptions_[ptx::kAllAssumptions].load(std::memory_order_acquire);
  const uint32_t assumptions = usual->signature.VariantFor(bindings);
  if (const Variant* variant = by_assumptions_[assumptions].load(std::memory_order_acquire)) {
    return variant;
  }
  return CompileVariant(assumptions);
}

absl::StatusOr<const Variant*> Executable::CompileVariant(uint32_t assumptions) {
  const absl::MutexLock lock(&compiling_);
  if (const Variant* variant = by_assumptions_[assumptions].load()) return variant;
  DAVIT_ASSIGN_OR_RETURN(ptx::Kernel kernel,
                         ptx::Emit(module_, context_.properties().architecture, assumptions));
  DAVIT_ASSIGN_OR_RETURN(Function function, Function::Load(context_, kernel.text, kernel.entry));
  variants_.push_front({.function = std::move(function),
                        .signature = std::move(kernel.signature),
                        .dynamic_shared_bytes = kernel.dynamic_shared_bytes});
  by_assumptions_[assumptions].store(&variants_.front(), std::memory_order_release);
  if (assumptions != ptx::kAllAssumptions) extra_compiles_.Add();
  return &variants_.front();
}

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
