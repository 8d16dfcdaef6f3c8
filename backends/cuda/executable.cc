#include "backends/cuda/executable.h"

#include <algorithm>
#include <utility>

#include "backends/cuda/ptx/emitter.h"
#include "base/status.h"

namespace davit::cuda {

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

absl::StatusOr<const Variant*> Executable::VariantFor(absl::Span<const ptx::BoundRange> bindings,
                                                      uint32_t broken) {
  const Variant* usual = by_assumptions_[ptx::kAllAssumptions].load(std::memory_order_acquire);
  const uint32_t assumptions = usual->signature.VariantFor(bindings, broken);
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

}  // namespace davit::cuda
