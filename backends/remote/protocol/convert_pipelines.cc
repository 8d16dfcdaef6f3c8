#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/fields.h"
#include "backends/remote/protocol/secrets.h"

namespace davit::remote {
namespace {

void EncodeBinding(const DavitBinding& binding, wire::Binding& message) {
  message.set_role(binding.role);
  message.set_name(TextOrEmpty(binding.name));
  message.set_set(binding.set);
  message.set_binding(binding.binding);
  message.set_array_index(binding.array_index);
  message.set_access(binding.access);
  message.set_input_index(binding.input_index);
  message.set_output_index(binding.output_index);
  message.set_scalar_type(binding.scalar_type);
  message.set_alignment(binding.alignment);
  message.set_element_size(binding.element_size);
  message.set_fixed_bytes(binding.fixed_bytes);
  message.set_element_count(binding.element_count);
  message.set_aliases(TextOrEmpty(binding.aliases));
  message.set_origin(TextOrEmpty(binding.origin));
}

DavitBinding DecodeBinding(const wire::Binding& message) {
  return {.size = sizeof(DavitBinding),
          .role = message.role(),
          .name = message.name().c_str(),
          .set = message.set(),
          .binding = message.binding(),
          .array_index = message.array_index(),
          .access = message.access(),
          .input_index = message.input_index(),
          .output_index = message.output_index(),
          .scalar_type = message.scalar_type(),
          .alignment = message.alignment(),
          .element_size = message.element_size(),
          .fixed_bytes = message.fixed_bytes(),
          .element_count = message.element_count(),
          .aliases = message.aliases().c_str(),
          .origin = message.origin().c_str()};
}

void EncodeParameter(const DavitParameter& parameter, wire::Parameter& message) {
  message.set_scalar_type(parameter.scalar_type);
  message.set_name(TextOrEmpty(parameter.name));
  message.set_offset(parameter.offset);
  message.set_count(parameter.count);
  message.set_stride(parameter.stride);
  message.set_position(parameter.position);
}

DavitParameter DecodeParameter(const wire::Parameter& message) {
  return {.size = sizeof(DavitParameter),
          .scalar_type = message.scalar_type(),
          .name = message.name().c_str(),
          .offset = message.offset(),
          .count = message.count(),
          .stride = message.stride(),
          .position = message.position()};
}

void EncodePlan(const DavitBindingPlan& plan, wire::BindingPlan& message) {
  message.set_parameter_bytes(plan.parameter_bytes);
  for (uint32_t index = 0; index < plan.binding_count; ++index) {
    EncodeBinding(ElementAt(plan.bindings, plan.binding_stride, index), *message.add_bindings());
  }
  for (uint32_t index = 0; index < plan.parameter_count; ++index) {
    EncodeParameter(ElementAt(plan.parameters, plan.parameter_stride, index),
                    *message.add_parameters());
  }
  EncodeTriple(plan.workgroup_size, message.mutable_workgroup_size());
}

DavitBindingPlan DecodePlan(const wire::BindingPlan& message, Arena& arena) {
  DavitBindingPlan plan = {.size = sizeof(DavitBindingPlan),
                           .parameter_bytes = message.parameter_bytes(),
                           .bindings = DecodeArray(message.bindings(), arena, DecodeBinding),
                           .binding_count = CountOf(message.bindings()),
                           .binding_stride = sizeof(DavitBinding),
                           .parameters = DecodeArray(message.parameters(), arena, DecodeParameter),
                           .parameter_count = CountOf(message.parameters()),
                           .parameter_stride = sizeof(DavitParameter),
                           .workgroup_size_ids = {DAVIT_NONE, DAVIT_NONE, DAVIT_NONE}};
  DecodeTriple(message.workgroup_size(), plan.workgroup_size);
  return plan;
}

void EncodeModule(const DavitModule& module, wire::Module& message, Programs& programs) {
  message.set_format(module.format);
  message.set_name(TextOrEmpty(module.name));
  if (module.code.size == 0) return;
  wire::Program& program = *message.mutable_program();
  program.set_sha256(Sha256(module.code));
  program.set_bytes(module.code.size);
  programs.emplace(program.sha256(), module.code);
}

DavitModule DecodeModule(const wire::Module& message, const Programs& programs) {
  DavitModule module = {.format = message.format(), .name = message.name().c_str()};
  if (message.program().bytes() == 0) return module;
  const auto found = programs.find(message.program().sha256());
  if (found == programs.end() || found->second.size != message.program().bytes()) {
    throw Error(Code::kInvalidArgument, message.name() + ": no program has that hash and size");
  }
  module.code = found->second;
  return module;
}

DavitKernel DecodeKernel(const wire::PipelineDesc& message, const Programs& programs,
                         Arena& arena) {
  const auto decode_value = [](const wire::Specialization& value) {
    return DavitSpecialization{.id = value.id(), .bits = value.bits()};
  };
  const auto decode_link = [&](const wire::Module& link) { return DecodeModule(link, programs); };
  const auto decode_source = [&](const wire::Module& source) {
    return DavitSourceFile{source.name().c_str(), DecodeModule(source, programs).code};
  };
  const auto decode_argument = [](const wire::Argument& argument) {
    return DavitArgument{argument.kind(), argument.source(), argument.offset(), argument.bytes()};
  };
  const DavitModule code = DecodeModule(message.code(), programs);
  return {.size = sizeof(DavitKernel),
          .format = code.format,
          .code = code.code,
          .name = code.name,
          .entry_point = message.entry_point().c_str(),
          .specializations = DecodeArray(message.specializations(), arena, decode_value),
          .specialization_count = CountOf(message.specializations()),
          .links = DecodeArray(message.links(), arena, decode_link),
          .arguments = DecodeArray(message.arguments(), arena, decode_argument),
          .link_count = CountOf(message.links()),
          .argument_count = CountOf(message.arguments()),
          .sources = DecodeArray(message.sources(), arena, decode_source),
          .source_count = CountOf(message.sources())};
}

void EncodeLintFinding(const DavitFinding& finding, wire::Finding& message) {
  message.set_level(finding.level);
  message.set_lint(TextOrEmpty(finding.lint));
  message.set_origin(TextOrEmpty(finding.origin));
  message.set_message(TextOrEmpty(finding.message));
}

DavitFinding DecodeLintFinding(const wire::Finding& message) {
  return {.size = sizeof(DavitFinding),
          .level = message.level(),
          .lint = message.lint().c_str(),
          .origin = message.origin().c_str(),
          .message = message.message().c_str()};
}

}  // namespace

void Encode(const DavitPipelineDesc& desc, wire::PipelineDesc& message, Programs& programs) {
  const DavitKernel& kernel = *desc.kernel;
  EncodeModule({.format = kernel.format, .code = kernel.code, .name = kernel.name},
               *message.mutable_code(), programs);
  message.set_entry_point(TextOrEmpty(kernel.entry_point));
  for (const auto& value : std::span(kernel.specializations, kernel.specialization_count)) {
    wire::Specialization& added = *message.add_specializations();
    added.set_id(value.id);
    added.set_bits(value.bits);
  }
  for (const DavitModule& link : std::span(kernel.links, kernel.link_count)) {
    EncodeModule(link, *message.add_links(), programs);
  }
  for (const DavitArgument& argument : std::span(kernel.arguments, kernel.argument_count)) {
    wire::Argument& added = *message.add_arguments();
    added.set_kind(argument.kind);
    added.set_source(argument.source);
    added.set_offset(argument.offset);
    added.set_bytes(argument.bytes);
  }
  for (const DavitSourceFile& source : std::span(kernel.sources, kernel.source_count)) {
    EncodeModule({.code = source.text, .name = source.path}, *message.add_sources(), programs);
  }
  if (desc.plan != nullptr) EncodePlan(*desc.plan, *message.mutable_plan());
  message.set_flags(desc.flags);
  message.set_output_cache_mode(desc.output_cache_mode);
  message.set_output_cache_entries(desc.output_cache_entries);
  message.set_output_cache_bytes(desc.output_cache_bytes);
}

std::vector<const wire::Program*> ProgramsOf(const wire::PipelineDesc& message) {
  std::vector<const wire::Program*> named;
  const auto add = [&](const wire::Module& module) {
    if (module.program().bytes() != 0) named.push_back(&module.program());
  };
  add(message.code());
  for (const wire::Module& link : message.links()) add(link);
  for (const wire::Module& source : message.sources()) add(source);
  return named;
}

DavitPipelineDesc Decode(const wire::PipelineDesc& message, const Programs& programs,
                         Arena& arena) {
  return {.size = sizeof(DavitPipelineDesc),
          .flags = message.flags(),
          .kernel = arena.Keep(DecodeKernel(message, programs, arena)),
          .plan = message.has_plan() ? arena.Keep(DecodePlan(message.plan(), arena)) : nullptr,
          .output_cache_mode = message.output_cache_mode(),
          .output_cache_entries = message.output_cache_entries(),
          .output_cache_bytes = message.output_cache_bytes()};
}

void Encode(const DavitPipelineInfo& info, wire::PipelineInfo& message) {
  message.set_caches_outputs(info.caches_outputs != 0);
  message.set_static_shared_bytes(info.static_shared_bytes);
  message.set_max_workgroup_invocations(info.max_workgroup_invocations);
}

DavitPipelineInfo Decode(const wire::PipelineInfo& message) {
  return {.size = sizeof(DavitPipelineInfo),
          .caches_outputs = message.caches_outputs() ? 1U : 0U,
          .static_shared_bytes = message.static_shared_bytes(),
          .max_workgroup_invocations = message.max_workgroup_invocations()};
}

void Encode(const DavitCompileDesc& desc, wire::Compile& message, Programs& programs) {
  Encode(*desc.pipeline, *message.mutable_pipeline(), programs);
  message.set_architecture(TextOrEmpty(desc.architecture));
  message.set_emit(TextOrEmpty(desc.emit));
}

void Encode(const DavitReportDesc& desc, wire::Compile& message, Programs& programs) {
  Encode(*desc.pipeline, *message.mutable_pipeline(), programs);
  message.set_architecture(TextOrEmpty(desc.architecture));
  message.set_shared_bytes(desc.shared_bytes);
  message.set_workgroup_invocations(desc.workgroup_invocations);
  for (const DavitLint& lint : std::span(desc.lints, desc.lint_count)) {
    wire::Lint& added = *message.add_lints();
    added.set_name(TextOrEmpty(lint.name));
    added.set_level(lint.level);
  }
}

DavitCompileDesc DecodeCompileDesc(const wire::Compile& message, const Programs& programs,
                                   Arena& arena) {
  return {.size = sizeof(DavitCompileDesc),
          .pipeline = arena.Keep(Decode(message.pipeline(), programs, arena)),
          .architecture = message.architecture().c_str(),
          .emit = message.emit().c_str()};
}

DavitReportDesc DecodeReportDesc(const wire::Compile& message, const Programs& programs,
                                 Arena& arena) {
  const auto decode_lint = [](const wire::Lint& lint) {
    return DavitLint{.name = lint.name().c_str(), .level = lint.level()};
  };
  return {.size = sizeof(DavitReportDesc),
          .lint_count = CountOf(message.lints()),
          .pipeline = arena.Keep(Decode(message.pipeline(), programs, arena)),
          .architecture = message.architecture().c_str(),
          .lints = DecodeArray(message.lints(), arena, decode_lint),
          .shared_bytes = message.shared_bytes(),
          .workgroup_invocations = message.workgroup_invocations()};
}

void Encode(const DavitReport& report, wire::Report& message) {
  message.set_registers(report.registers);
  message.set_architecture(TextOrEmpty(report.architecture));
  message.set_static_shared_bytes(report.static_shared_bytes);
  message.set_local_bytes(report.local_bytes);
  message.set_spill_store_bytes(report.spill_store_bytes);
  message.set_spill_load_bytes(report.spill_load_bytes);
  message.set_occupancy(report.occupancy);
  message.set_workgroup_invocations(report.workgroup_invocations);
  message.set_workgroups_per_compute_unit(report.workgroups_per_compute_unit);
  message.set_occupancy_limit(TextOrEmpty(report.occupancy_limit));
  for (uint32_t index = 0; index < report.finding_count; ++index) {
    EncodeLintFinding(ElementAt(report.findings, report.finding_stride, index),
                      *message.add_findings());
  }
}

DavitReport Decode(const wire::Report& message, Arena& arena) {
  return {.size = sizeof(DavitReport),
          .registers = message.registers(),
          .architecture = message.architecture().c_str(),
          .static_shared_bytes = message.static_shared_bytes(),
          .local_bytes = message.local_bytes(),
          .spill_store_bytes = message.spill_store_bytes(),
          .spill_load_bytes = message.spill_load_bytes(),
          .occupancy = message.occupancy(),
          .workgroup_invocations = message.workgroup_invocations(),
          .workgroups_per_compute_unit = message.workgroups_per_compute_unit(),
          .occupancy_limit = message.occupancy_limit().c_str(),
          .findings = DecodeArray(message.findings(), arena, DecodeLintFinding),
          .finding_count = CountOf(message.findings()),
          .finding_stride = sizeof(DavitFinding)};
}

}  // namespace davit::remote
