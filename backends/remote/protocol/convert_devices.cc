#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/fields.h"

namespace davit::remote {
namespace {

void EncodeShape(const DavitMatrixShape& shape, wire::MatrixShape& message) {
  message.set_m(shape.m);
  message.set_n(shape.n);
  message.set_k(shape.k);
  message.set_a_type(shape.a_type);
  message.set_b_type(shape.b_type);
  message.set_c_type(shape.c_type);
  message.set_result_type(shape.result_type);
  message.set_saturating(shape.saturating);
}

DavitMatrixShape DecodeShape(const wire::MatrixShape& message) {
  return {.m = message.m(),
          .n = message.n(),
          .k = message.k(),
          .a_type = message.a_type(),
          .b_type = message.b_type(),
          .c_type = message.c_type(),
          .result_type = message.result_type(),
          .saturating = message.saturating()};
}

void EncodeSite(const DavitCheckSite& site, wire::CheckSite& message) {
  message.set_line(site.line);
  message.set_file(TextOrEmpty(site.file));
  message.set_source(TextOrEmpty(site.source));
  message.set_instruction(TextOrEmpty(site.instruction));
  message.set_action(TextOrEmpty(site.action));
  EncodeTriple(site.workgroup, message.mutable_workgroup());
  EncodeTriple(site.invocation, message.mutable_invocation());
}

DavitCheckSite DecodeSite(const wire::CheckSite& message) {
  DavitCheckSite site = {.size = sizeof(DavitCheckSite),
                         .line = message.line(),
                         .file = message.file().c_str(),
                         .source = message.source().c_str(),
                         .instruction = message.instruction().c_str(),
                         .action = message.action().c_str()};
  DecodeTriple(message.workgroup(), site.workgroup);
  DecodeTriple(message.invocation(), site.invocation);
  return site;
}

}  // namespace

void Encode(const Error& error, wire::Failure& message) {
  message.set_code(static_cast<uint32_t>(error.code()));
  message.set_message(error.what());
}

Error Decode(const wire::Failure& message) {
  const bool is_known = message.code() != DAVIT_OK && message.code() <= DAVIT_UNAUTHENTICATED;
  return {is_known ? static_cast<Code>(message.code()) : Code::kUnknown, message.message()};
}

void Encode(const DavitDeviceInfo& info, wire::DeviceInfo& message) {
  message.set_kind(info.kind);
  message.set_name(TextOrEmpty(info.name));
  message.set_architecture(TextOrEmpty(info.architecture));
  message.set_driver(TextOrEmpty(info.driver));
  message.set_compute_units(info.compute_units);
  message.set_memory_bytes(info.memory_bytes);
  message.set_timestamp_period_ns(info.timestamp_period_ns);
  message.set_max_buffer_bytes(info.max_buffer_bytes);
  message.set_max_shared_bytes(info.max_shared_bytes);
  message.set_max_workgroup_invocations(info.max_workgroup_invocations);
  message.set_max_parameter_bytes(info.max_parameter_bytes);
  message.set_max_bindings(info.max_bindings);
  message.set_subgroup_size(info.subgroup_size);
  message.set_min_binding_alignment(info.min_binding_alignment);
  message.set_max_queue_priority(info.max_queue_priority);
  message.set_uuid(TextOrEmpty(info.uuid));
  message.set_pci_address(TextOrEmpty(info.pci_address));
  message.set_ptx_target(info.ptx_target);
  EncodeTriple(info.max_grid, message.mutable_max_grid());
  EncodeTriple(info.max_workgroup_size, message.mutable_max_workgroup_size());
  for (const char* name : std::span(info.capabilities, info.capability_count)) {
    message.add_capabilities(TextOrEmpty(name));
  }
  for (const DavitCounter& attribute : std::span(info.attributes, info.attribute_count)) {
    Encode(attribute, *message.add_attributes());
  }
  for (const DavitMatrixShape& shape : std::span(info.matrix_shapes, info.matrix_shape_count)) {
    EncodeShape(shape, *message.add_matrix_shapes());
  }
}

DavitDeviceInfo Decode(const wire::DeviceInfo& message, Arena& arena) {
  const auto decode_counter = [](const wire::Counter& counter) { return Decode(counter); };
  DavitDeviceInfo info = {.size = sizeof(DavitDeviceInfo),
                          .kind = message.kind(),
                          .name = message.name().c_str(),
                          .architecture = message.architecture().c_str(),
                          .driver = message.driver().c_str(),
                          .capabilities = DecodeTexts(message.capabilities(), arena),
                          .capability_count = CountOf(message.capabilities()),
                          .compute_units = message.compute_units(),
                          .memory_bytes = message.memory_bytes(),
                          .timestamp_period_ns = message.timestamp_period_ns(),
                          .max_buffer_bytes = message.max_buffer_bytes(),
                          .max_shared_bytes = message.max_shared_bytes(),
                          .max_workgroup_invocations = message.max_workgroup_invocations(),
                          .max_parameter_bytes = message.max_parameter_bytes(),
                          .max_bindings = message.max_bindings(),
                          .subgroup_size = message.subgroup_size(),
                          .min_binding_alignment = message.min_binding_alignment(),
                          .max_queue_priority = message.max_queue_priority(),
                          .attribute_count = CountOf(message.attributes()),
                          .attributes = DecodeArray(message.attributes(), arena, decode_counter),
                          .uuid = message.uuid().c_str(),
                          .pci_address = message.pci_address().c_str(),
                          .ptx_target = message.ptx_target(),
                          .matrix_shapes = DecodeArray(message.matrix_shapes(), arena, DecodeShape),
                          .matrix_shape_count = CountOf(message.matrix_shapes())};
  DecodeTriple(message.max_grid(), info.max_grid);
  DecodeTriple(message.max_workgroup_size(), info.max_workgroup_size);
  return info;
}

void Encode(const DavitDeviceDesc& desc, wire::OpenDevice& message) {
  message.set_ordinal(desc.ordinal);
  message.set_pipeline_cache_entries(desc.pipeline_cache_entries);
  message.set_output_cache_bytes(desc.output_cache_bytes);
  if (desc.check == nullptr) return;
  message.set_check(true);
  message.set_step_budget(desc.check->step_budget);
  for (const char* kind : std::span(desc.check->ignored, desc.check->ignored_count)) {
    message.add_ignored(TextOrEmpty(kind));
  }
}

DavitDeviceDesc Decode(const wire::OpenDevice& message, Arena& arena) {
  DavitDeviceDesc desc = {.size = sizeof(DavitDeviceDesc),
                          .ordinal = message.ordinal(),
                          .pipeline_cache_entries = message.pipeline_cache_entries(),
                          .output_cache_bytes = message.output_cache_bytes()};
  if (message.check()) {
    desc.check = arena.Keep<DavitCheckDesc>({.size = sizeof(DavitCheckDesc),
                                             .ignored_count = CountOf(message.ignored()),
                                             .ignored = DecodeTexts(message.ignored(), arena),
                                             .step_budget = message.step_budget()});
  }
  return desc;
}

void Encode(const DavitCounter& counter, wire::Counter& message) {
  message.set_name(TextOrEmpty(counter.name));
  message.set_value(counter.value);
}

DavitCounter Decode(const wire::Counter& message) {
  return {.name = message.name().c_str(), .value = message.value()};
}

void Encode(const DavitMemoryBudget& budget, wire::MemoryBudget& message) {
  message.set_total_bytes(budget.total_bytes);
  message.set_available_bytes(budget.available_bytes);
  message.set_used_bytes(budget.used_bytes);
  message.set_idle_bytes(budget.idle_bytes);
}

DavitMemoryBudget Decode(const wire::MemoryBudget& message) {
  return {.size = sizeof(DavitMemoryBudget),
          .total_bytes = message.total_bytes(),
          .available_bytes = message.available_bytes(),
          .used_bytes = message.used_bytes(),
          .idle_bytes = message.idle_bytes()};
}

void Encode(const DavitCheckFinding& finding, wire::CheckFinding& message) {
  message.set_kind(TextOrEmpty(finding.kind));
  message.set_kernel(TextOrEmpty(finding.kernel));
  message.set_message(TextOrEmpty(finding.message));
  message.set_text(TextOrEmpty(finding.text));
  message.set_space(TextOrEmpty(finding.space));
  message.set_variable(TextOrEmpty(finding.variable));
  message.set_index(finding.index);
  message.set_count(finding.count);
  message.set_has_index(finding.has_index != 0);
  for (uint32_t index = 0; index < finding.site_count; ++index) {
    EncodeSite(ElementAt(finding.sites, finding.site_stride, index), *message.add_sites());
  }
}

DavitCheckFinding Decode(const wire::CheckFinding& message, Arena& arena) {
  return {.size = sizeof(DavitCheckFinding),
          .has_index = message.has_index() ? 1U : 0U,
          .kind = message.kind().c_str(),
          .kernel = message.kernel().c_str(),
          .message = message.message().c_str(),
          .text = message.text().c_str(),
          .space = message.space().c_str(),
          .variable = message.variable().c_str(),
          .index = message.index(),
          .count = message.count(),
          .sites = DecodeArray(message.sites(), arena, DecodeSite),
          .site_count = CountOf(message.sites()),
          .site_stride = sizeof(DavitCheckSite),
          .json = ""};
}

}  // namespace davit::remote
