#include "backends/common/pipeline_cache.h"

#include "absl/types/span.h"
#include "base/abi_bridge.h"

namespace davit::backend {
namespace {

void AddKernel(const DavitKernel& kernel, Fingerprinter& key) {
  key.Add(kernel.format);
  key.Add({static_cast<const char*>(kernel.code.data), kernel.code.size});
  key.Add(OrEmpty(kernel.entry_point));
  key.Add(kernel.specialization_count);
  for (const DavitSpecialization& value :
       absl::MakeConstSpan(kernel.specializations, kernel.specialization_count)) {
    key.Add(value.id).Add(value.bits);
  }
}

void AddPlan(const DavitBindingPlan& plan, Fingerprinter& key) {
  key.Add(plan.binding_count);
  for (uint32_t index = 0; index < plan.binding_count; ++index) {
    const DavitBinding binding =
        ReadDescriptor(ElementAt(plan.bindings, plan.binding_stride, index));
    key.Add(OrEmpty(binding.name)).Add(binding.role).Add(binding.access);
    key.Add(binding.set).Add(binding.binding).Add(binding.array_index);
    key.Add(binding.scalar_type).Add(binding.alignment);
    key.Add(binding.element_size).Add(binding.fixed_bytes).Add(binding.element_count);
  }
  key.Add(plan.parameter_bytes).Add(plan.parameter_count);
  for (uint32_t index = 0; index < plan.parameter_count; ++index) {
    const DavitParameter parameter =
        ReadDescriptor(ElementAt(plan.parameters, plan.parameter_stride, index));
    key.Add(parameter.scalar_type).Add(parameter.offset).Add(parameter.count).Add(parameter.stride);
  }
  for (const uint32_t extent : plan.workgroup_size) key.Add(extent);
}

}  // namespace

Fingerprint PipelineKey(const Program& program, absl::string_view target) {
  Fingerprinter key;
  key.Add(target).Add(program.flags);
  AddKernel(program.kernel, key);
  AddPlan(program.plan, key);
  return key.Finish();
}

PipelineCache::Result PipelineCache::GetOrCompile(const Program& program,
                                                  absl::FunctionRef<Result()> compile) {
  bool compiled = false;
  Result result = executables_.GetOrCompute(PipelineKey(program, target_), [&] {
    compiled = true;
    return compile();
  });
  if (result.ok()) (compiled ? compiles_ : hits_).Add();
  return result;
}

}  // namespace davit::backend
