#include "backends/common/pipeline_cache.h"

#include <cstddef>
#include <vector>

#include "absl/types/span.h"
#include "backends/common/source_names.h"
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
  key.Add(kernel.link_count);
  for (const DavitModule& link : absl::MakeConstSpan(kernel.links, kernel.link_count)) {
    key.Add(link.format).Add({static_cast<const char*>(link.code.data), link.code.size});
  }
  key.Add(kernel.argument_count);
  for (const DavitArgument& argument :
       absl::MakeConstSpan(kernel.arguments, kernel.argument_count)) {
    key.Add(argument.kind).Add(argument.source).Add(argument.offset).Add(argument.bytes);
  }
}

// PTX need not name its own file, so the code that reports its faults does.
void AddModuleNames(const Program& program, Fingerprinter& key) {
  key.Add(program.name());
  const DavitKernel& kernel = program.kernel;
  for (const DavitModule& link : absl::MakeConstSpan(kernel.links, kernel.link_count)) {
    key.Add(OrEmpty(link.name));
  }
}

void AddSourceFiles(const DavitKernel& kernel, Fingerprinter& key) {
  key.Add(kernel.source_count);
  for (const DavitSourceFile& file : absl::MakeConstSpan(kernel.sources, kernel.source_count)) {
    key.Add(OrEmpty(file.path)).Add({static_cast<const char*>(file.text.data), file.text.size});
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
  if (program.is_native() || program.checked) AddModuleNames(program, key);
  if (program.checked) AddSourceFiles(program.kernel, key);
  AddPlan(program.plan, key);
  return key.Finish();
}

StoredCode PlaceOnDisk(const Program& program, std::shared_ptr<CodeStore> disk) {
  const Fingerprint code = SeparateSourceNames(program.kernel).rest;
  Program anywhere = program;
  anywhere.kernel.code = {.data = &code, .size = sizeof(code)};
  // Code is the same whatever `dispatch` does with a buffer. So a kernel that was warmed with its
  // reflected plan also serves a host that changes roles.
  std::vector<DavitBinding> bindings(program.plan.binding_count);
  for (size_t index = 0; index < bindings.size(); ++index) {
    DavitBinding& binding = bindings[index];
    binding = ReadDescriptor(ElementAt(program.plan.bindings, program.plan.binding_stride, index));
    if (binding.role != DAVIT_ROLE_SHARED) binding.role = DAVIT_ROLE_PERSISTENT;
  }
  anywhere.plan.bindings = bindings.data();
  anywhere.plan.binding_stride = sizeof(DavitBinding);
  return {std::move(disk), PipelineKey(anywhere, /*target=*/"")};
}

PipelineCache::Result PipelineCache::GetOrCompile(const Program& program, Restorer restore,
                                                  Compiler compile) {
  bool in_memory = true;
  Result result = executables_.GetOrCompute(PipelineKey(program, target_), [&]() -> Result {
    in_memory = false;
    Program placed = program;
    placed.stored = PlaceOnDisk(program, disk_);
    if (std::shared_ptr<Executable> restored = restore(placed)) return restored;
    Result compiled = compile(placed);
    if (compiled.ok()) compiles_.Add();
    return compiled;
  });
  if (in_memory) hits_.Add();
  return result;
}

}  // namespace davit::backend
